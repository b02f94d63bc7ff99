"""Options for reading an upload."""

from dataclasses import dataclass
from typing import Literal

from tggan.model.options.fields import Options, option

Unit = Literal["person", "vehicle", "sample", "row"]
TimeUnit = Literal["s", "ms", "us", "ns", "spreadsheet", "plain"]

# The options that a later file of a dataset may give anew.
SPELLING = (
    "day_first",
    "time_unit",
    "decimal_comma",
    "skip_bad_rows",
    "separator",
    "encoding",
    "sheet",
)


@dataclass(frozen=True)
class ReadOptions(Options):
    """Columns are given by name, or by position from 0."""

    source: str | None = option(
        None, "The column of the node where an edge starts, or of its coordinates, as LAT,LON."
    )
    target: str | None = option(None, "Likewise, where an edge ends.")
    time: str | None = option(
        None,
        "The column of the time at which an edge starts, or a date column and a clock column "
        "separated by a comma.",
    )
    end_time: str | None = option(None, "Likewise, the time at which an edge ends, or 'none'.")
    person: str | None = option(
        None, "The column that says whose edge it is, such as a card id, or 'none'."
    )
    sample: str | None = option(
        None, "The column that groups edges into separate graphs, or 'none'."
    )
    place: str | None = option(
        None,
        "For taps and check-ins, the column of the place, or LAT,LON. A person's consecutive "
        "places become trips.",
    )
    cell_metres: float | None = option(
        None,
        "For coordinates, about how wide the grid's cells are: the nearest of 20, 50, 130, 350, "
        "920, 2400, 6500, 17000 and 45000. By default they are finer where many go.",
        ge=10,
        le=50_000,
    )
    count: str | None = option(
        None,
        "The column that says how many edges a row stands for, as in an origin-destination "
        "matrix, or 'none'.",
    )
    attributes: str | None = option(
        None,
        "Further columns to model, separated by commas, or 'none'. By default, categories and "
        "quantities, but no ids, free text or personal details.",
    )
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
    bipartite: bool | None = option(
        None,
        "Whether sources and targets are two kinds of node, so that user 3 is not item 3. By "
        "default, as the columns' names say.",
    )
    unit: Unit | None = option(
        None,
        "What privacy protects. By default, the person column's ids: a person, or a vehicle, which "
        "also stands for a driver or a device.",
    )
    anonymous_ids: str | None = option(
        None, "Ids in the person column that stand for no one, such as 0, separated by commas."
    )
    anonymous_rows: Literal["skip", "separate"] | None = option(
        None,
        "For rows with an empty or anonymous id: skip them, as by default, or keep them and "
        "protect each separately.",
    )
    day_first: bool | None = option(
        None, "Whether 03/04/2016 is in April. Needed only where no date in the file settles it."
    )
    time_unit: TimeUnit | None = option(
        None,
        "What numeric times count: Unix time in s, ms, us or ns, a spreadsheet's days, or nothing "
        "stated. By default, what their size implies.",
    )
    decimal_comma: bool | None = option(
        None, "Whether 1,234 is less than two. Needed only where no number settles it."
    )
    skip_bad_rows: bool = option(False, "Skip rows that cannot be read, and list them.")
    header: bool | None = option(None, "Whether the first row names the columns.")
    separator: str | None = option(
        None, "What separates cells: one character, 'tab' or 'space'.", max_length=5
    )
    encoding: str | None = option(None, "The text's encoding, such as cp1252.", max_length=40)
    sheet: str | None = option(None, "The sheet of a workbook, array in JSON or file in a zip.")


@dataclass(frozen=True)
class NodeColumns(Options):
    """The columns of a table of nodes, by name or by position from 0."""

    key: str | None = option(None, "The column that spells nodes as the edges do.")
    name: str | None = option(None, "The column of the names that reports show, or 'none'.")
    lat: str | None = option(None, "The column of latitudes.")
    lon: str | None = option(None, "The column of longitudes.")
