"""Options for training a model."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.options.adversarial import AdversarialOptions
from tggan.model.options.fields import Options, option
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.ties import TiesOptions

EngineName = Literal["marginals", "likelihood", "ties", "adversarial"]
EngineChoice = Literal["auto", EngineName]
EngineOptions = LikelihoodOptions | TiesOptions | AdversarialOptions | MarginalsOptions

ENGINE_OPTIONS: dict[str, type[EngineOptions]] = {
    "auto": LikelihoodOptions,
    "marginals": MarginalsOptions,
    "likelihood": LikelihoodOptions,
    "ties": TiesOptions,
    "adversarial": AdversarialOptions,
}
MAX_SEED = 2**53 - 1  # the largest whole number that every JSON reader keeps exact


@dataclass(frozen=True)
class TrainingOptions(Options):
    """What every engine takes. Its own settings are in `ENGINE_OPTIONS`."""

    engine: EngineChoice = option(
        "auto",
        "marginals fits count tables of trips and people; likelihood is a network for any graph; "
        "ties holds one long graph together across its windows; adversarial is TG-GAN as "
        "published. auto takes marginals for a private model or the days of many people, ties "
        "for a graph whose windows depend on one another, and otherwise likelihood.",
    )
    max_seconds: float | None = option(
        None, "Stop after this long, and keep the best weights so far.", gt=0, le=30 * 86_400
    )
    seed: int | None = option(
        None, "Makes training repeatable. It never reaches privacy's noise.", ge=0, le=MAX_SEED
    )


@dataclass(frozen=True)
class TrainingDates(Options):
    """The dates to learn from. Rows outside them are left out before anything is measured."""

    start: str | None = option(
        None, "The first date to learn from, such as 2024-05-01.", max_length=40
    )
    end: str | None = option(None, "The last date to learn from, which is included.", max_length=40)
