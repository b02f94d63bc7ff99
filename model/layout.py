"""The columns of an upload, which synthetic output copies. Nothing here holds a row's value."""

from dataclasses import dataclass
from typing import Literal

Role = Literal[
    "source",
    "target",
    "time",
    "end_time",
    "person",
    "sample",
    "attribute",
    "source_label",
    "target_label",
    "duration",
    "ignored",
]

# What a time counts: local wall-clock seconds since 1970, months since 1970, or nothing stated.
Axis = Literal["calendar", "months", "plain"]


@dataclass(frozen=True)
class TimeForm:
    """How a column spells its times."""

    kind: Literal["text", "unix", "spreadsheet", "number"]
    pattern: str = ""  # strftime, with no fraction of a second
    decimals: int | None = None  # of a number, or of a text's seconds; None for as many as needed
    per_second: int = 1  # of a Unix time


@dataclass(frozen=True)
class Column:
    """One column of the upload.

    A label follows from a node (a station's name), and a duration from the two times.
    """

    name: str
    role: Role
    key: str  # its column in `Dataset.rows`: the role for the first six roles, else column_N
    form: TimeForm | None = None  # of a time
    numeric: bool = False  # of an attribute


@dataclass(frozen=True)
class Layout:
    columns: tuple[Column, ...]  # in the upload's order
    axis: Axis
    timezone: str | None = None
    directed: bool = True

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]
