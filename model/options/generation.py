"""Options for generating edges."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.options.fields import Options, option
from tggan.model.options.training import MAX_SEED

EdgeFormat = Literal["csv", "json", "ndjson", "parquet"]


@dataclass(frozen=True)
class GenerationOptions(Options):
    """With no size given, the output is about as large as the training data."""

    seed: int | None = option(None, "The same seed gives the same bytes.", ge=0, le=MAX_SEED)
    samples: int | None = option(None, "Exactly this many samples, none empty.", ge=1, le=10**10)
    start: str | None = option(None, "The first date, such as 2024-05-01.", max_length=40)
    end: str | None = option(None, "The last date, which is included.", max_length=40)
    scale: float | None = option(None, "Multiplies the number of samples.", gt=0, le=10**6)
    where: tuple[str, ...] = option((), "Fixes an attribute, as column:value. It can be repeated.")
    plausible: bool = option(
        False, "Draws the seed's own plausible version of the data. Their spread is an error bar."
    )
    node_count: int | None = option(
        None, "Grows or shrinks one long graph to this many nodes.", ge=2, le=10**9
    )
