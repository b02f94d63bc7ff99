"""The names, roles and formats of an upload's columns. It holds no row's values."""

from dataclasses import dataclass
from typing import Literal

Role = Literal[
    "source",
    "target",
    "time",
    "end_time",
    "person",
    "sample",
    "count",
    "attribute",
    "source_label",
    "target_label",
    "duration",
    "time_part",
    "end_time_part",
    "source_point",
    "target_point",
    "source_station",
    "target_station",
    "distance",
    "ignored",
]
# Of a file whose places are coordinates. A key is the role's own, and never column_N.
POINTS: tuple[Role, ...] = ("source_point", "target_point")
OF_COORDINATES: tuple[Role, ...] = (*POINTS, "source_station", "target_station", "distance")

OTHER_SIDE = "target_"  # starts the name of each target of a bipartite graph

# What a time counts: local wall-clock seconds since 1970, months since 1970, or nothing stated.
Axis = Literal["calendar", "months", "plain"]


@dataclass(frozen=True)
class TimeForm:
    """The format of a column's times.

    In a pattern, `%S` carries the decimals, `%:z` and `%z` are the offset on that date, `%q` and
    `%-q` are hours that may pass 24, and `%-w` alone is the weekday with Monday as 0.
    """

    kind: Literal["text", "unix", "spreadsheet", "number"]
    pattern: str = ""  # strftime, with no fraction of a second
    decimals: int | None = None  # of a number, or of a text's seconds; None for as many as needed
    per_second: int = 1  # of a Unix time
    seconds: int = 1  # in one unit of a duration
    rollover: int = 0  # seconds after midnight until which a service date goes on


@dataclass(frozen=True)
class Column:
    """One column of the upload.

    A label follows from a node (a station's name), and a duration from the two times. A part
    follows from one time: its weekday, say, or the date that goes with a column of clock times.
    A count is in no row of a dataset, which has that many rows instead.
    """

    name: str
    role: Role
    key: str  # its column in `Dataset.rows`: the role for the first seven roles, else column_N
    form: TimeForm | None = None  # of a time, a part or a duration
    numeric: bool = False  # of an attribute
    written: bool = True  # False if the upload only implies it, as a duration implies an end
    decimal_comma: bool = False  # of a number, in a voted layout
    rounded: bool = False  # of a coordinate that follows from its node only to some metres
    spelling: str = ""  # of a point in one cell: a name in `core/spellings.py`


@dataclass(frozen=True)
class Layout:
    columns: tuple[Column, ...]  # in the upload's order
    axis: Axis
    timezone: str | None = None
    directed: bool = True
    utc_offset: int = 0  # of local time, in seconds, where there is no timezone
    person_is_vehicle: bool = False  # the person column's ids are those of bikes or drivers, say
    person_is_node: bool = False  # the person column is also the source or the target
    # What a few people's cells decided at upload, each with its fix. It bars private training.
    unsettled: tuple[str, ...] = ()
    voted: bool = False  # whether noisy votes chose all that the header and the options leave open
    whole_nodes: bool = False  # whether a vote found that 7.0 and 7e+00 stand for the node 7
    bipartite: bool = False  # whether the targets' names start with `OTHER_SIDE`, but in tables

    @property
    def has_points(self) -> bool:
        """Whether the places are coordinates. The nodes are then cells of a grid, or zones."""
        return bool(self.having(*POINTS))

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]
