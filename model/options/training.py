"""Options for training a model."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.options.adversarial import AdversarialOptions
from tggan.model.options.fields import Options, option
from tggan.model.options.likelihood import LikelihoodOptions

EngineName = Literal["likelihood", "adversarial"]
EngineOptions = LikelihoodOptions | AdversarialOptions

ENGINE_OPTIONS: dict[EngineName, type[EngineOptions]] = {
    "likelihood": LikelihoodOptions,
    "adversarial": AdversarialOptions,
}
MAX_SEED = 2**53 - 1  # the largest whole number that every JSON reader keeps exact


@dataclass(frozen=True)
class TrainingOptions(Options):
    """What every engine takes. Its own settings are in `ENGINE_OPTIONS`."""

    engine: EngineName = option(
        "likelihood",
        "likelihood is fast and closest to the data; adversarial is TG-GAN as published.",
    )
    max_seconds: float | None = option(
        None, "Stop after this long, and keep the best weights so far.", gt=0, le=30 * 86_400
    )
    seed: int | None = option(
        None, "Makes training repeatable. It never reaches privacy's noise.", ge=0, le=MAX_SEED
    )
