"""Options for a table of counts."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.options.fields import Options, option

CountsFormat = Literal["csv", "json", "parquet", "geojson"]


@dataclass(frozen=True)
class CountsOptions(Options):
    """With none given, the answer is the total over the period that the model learned."""

    by: str | None = option(
        None,
        "Any of source, target, date, weekday, hour and the attributes, with commas.",
        max_length=2000,
    )
    start: str | None = option(None, "The first date, such as 2024-05-01.", max_length=40)
    end: str | None = option(None, "The last date, which is included.", max_length=40)
    where: tuple[str, ...] = option(
        (), "Counts only one value of an attribute, as column:value. It can be repeated."
    )
    top: int | None = option(None, "Only this many of the largest groups.", ge=1, le=10**9)
