"""How to read an upload."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.options.fields import Options, option

Unit = Literal["person", "vehicle", "sample", "row"]


@dataclass(frozen=True)
class ReadOptions(Options):
    """Columns are given by name, or by position from 0."""

    source: str | None = option(None, "The column of the node where an edge starts.")
    target: str | None = option(None, "The column of the node where an edge ends.")
    time: str | None = option(None, "The column of the time at which an edge starts.")
    end_time: str | None = option(None, "The column of the time at which an edge ends.")
    person: str | None = option(None, "The column that says whose edge it is, such as a card id.")
    sample: str | None = option(None, "The column that groups edges into separate graphs.")
    attributes: str | None = option(None, "Further columns to model, separated by commas.")
    window: str | None = option(
        None,
        "How long a sample lasts: a duration such as 1d, 20min or 1w for calendar times, a number "
        "for plain ones, or 'all' for the whole period.",
    )
    day_starts: str | None = option(None, "The local time at which a day starts, such as 04:00.")
    timezone: str | None = option(None, "The zone of local time, such as Europe/Berlin.")
    start: str | None = option(None, "The first date of the period. Earlier rows are left out.")
    end: str | None = option(None, "The last date of the period. Later rows are left out.")
    directed: bool | None = option(None, "Whether A to B differs from B to A. By default it does.")
    unit: Unit | None = option(None, "What privacy protects. By default, the person column's ids.")
