"""Infer the type of a cell or a column, and compare two columns' values."""

import re
from collections import Counter
from typing import Literal

import polars as pl

from tggan.model.reading.times.date_parts import looks_like_date

CellKind = Literal["empty", "number", "timestamp", "date", "clock", "text"]
TEMPORAL = ("timestamp", "date", "clock")

# How databases, spreadsheets and statistics programs write that there is no value.
MISSING = ["na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "<na>", "-"]

# Clock times without colons, by the mark that they have instead: 20240506T0815, 6.5.2024 8.15.
# The groups are the date, the hours, the minutes, the seconds and the rest.
CLOCK_MARKS = {
    "": r"^(\d{8}T?|[\d-]{8,10}[ T])(\d\d)(\d\d)?(\d\d(?:\.\d+)?)?(Z|[+-][\d:]+)?$",
    ".": r"^(\d+[-./]\w+[-./]\d+[ T])(\d\d?)\.(\d\d)(?:\.(\d\d(?:\.\d+)?))?( [AP]M)?$",
}

_NUMBER = re.compile(r"[-+]?(?:\d[\d.,'\u00a0\u202f]*|[.,]\d+)(?:[eE][-+]?\d+)?")
_CLOCK = re.compile(r"(.*?)(?<!\d)(\d{1,3}:\d\d(?::\d\d(?:[.,]\d+)?)?)(.*)")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_missing(cells: pl.Series) -> pl.Series:
    short = cells.str.len_bytes() <= max(map(len, MISSING))
    marked = cells.str.to_lowercase().is_in(MISSING) if short.any() else short
    return marked.fill_null(True)


def kind_of_cell(cell: str) -> CellKind:
    if len(cell) > 60:
        return "text"
    for pattern in CLOCK_MARKS.values() if "T" in cell or " " in cell else ():
        cell = re.sub(pattern, r"\1 \2:01", cell)
    if clock := _CLOCK.fullmatch(cell):
        if not looks_like_date(clock[1], clock[3]):
            return "text"
        if not clock[1] and not re.search(r"\d[-/.]\d", clock[3]):
            return "clock"
        return "timestamp" if clock[2].strip("0:.,") else "date"
    if is_number(cell) and cell.count(".") != 2:
        return "number"
    return "date" if looks_like_date(cell, "") else "number" if is_number(cell) else "text"


def kind_of(cells: pl.Series) -> CellKind:
    """What most of a sample of a column looks like."""
    filled = cells.filter(~is_missing(cells))
    kinds = Counter(map(kind_of_cell, filled.gather_every(len(filled) // 100 + 1).to_list()))
    if kinds["timestamp"]:  # the dates among timestamps are midnights
        kinds["timestamp"] += kinds.pop("date", 0)
    return kinds.most_common(1)[0][0] if kinds else "empty"


def overlap(first: pl.Series, second: pl.Series) -> float:
    """The share of values that two columns have in common, as sources and targets do."""
    one, other = set(first.drop_nulls().unique()), set(second.drop_nulls().unique())
    return len(one & other) / max(len(one | other), 1)


def determined_by(label: pl.Series, node: pl.Series) -> bool:
    """Whether `node` determines `label`, apart from a few errors or renamed nodes."""
    pairs = pl.DataFrame({"label": label, "node": node}).drop_nulls().group_by(pl.all()).len()
    if pairs.is_empty():
        return False
    total = int(pairs["len"].sum())
    misses = total - int(pairs.group_by("node").agg(pl.col("len").max())["len"].sum())
    blind = total - pairs.group_by("label").agg(pl.col("len").sum()).select(pl.max("len")).item()
    renamed = pairs["label"].n_unique() == pairs.height <= 1.5 * pairs["node"].n_unique()
    return bool(misses <= 0.1 * blind or renamed)
