"""Detect columns that follow from a node, such as its name, district or position."""

import polars as pl

from tggan.model.core.layout import Layout, Role
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import (
    COORDINATE,
    FREE_TEXT,
    ID,
    PERSONAL,
    PLACE,
    SOMEONE,
    ColumnName,
)
from tggan.model.reading.roles.person_column import looks_personal
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import TEMPORAL, determined_by
from tggan.model.reading.values.numbers import sample_numbers

_NEAR = 0.0005  # degrees, or about 50 metres
_FEWEST_TELLING = 5  # rows without the commonest value


def named_end(name: ColumnName, taps: bool) -> str | None:
    """The node that a column of this name would describe, if the name says so."""
    if name.side == "start" or (taps and (name.is_place or name.has(COORDINATE))):
        return "source"
    return "target" if name.side == "end" and not taps else None


def may_describe_node(name: ColumnName) -> bool:
    """Whether a name that says nothing of a node leaves it open."""
    of_edge = name.is_time or name.is_list or (name.has(ID) and not name.has(PLACE))
    return not (name.has(PERSONAL - {"name"} | FREE_TEXT | SOMEONE) or of_edge)


def label_role(table: Table, column: int, roles: Roles) -> Role | None:
    name, cells, taps = table.name(column), table.sample[column], roles.place is not None
    nodes = dict(zip(("source", "target"), roles.ends[: 1 if taps else 2], strict=False))
    fitting = [
        end
        for end, node in nodes.items()
        if (end == named_end(name, taps) or _can_tell(table, column, node))
        and _follows(name, cells, table.sample[node])
    ]
    if not fitting:
        return None
    end = named_end(name, taps) if len(fitting) > 1 else fitting[0]
    return "target_label" if end == "target" else "source_label"


def label_slots(layout: Layout) -> list[dict[str, str]]:
    """For sources and for targets, each label's slot. Two share one if their names are twins."""
    slots: dict[object, str] = {}
    sides: list[dict[str, str]] = []
    for labels in (layout.having("source_label"), layout.having("target_label")):
        sides.append({})
        for label in labels:
            name = ColumnName.of(label.name)
            twin = name.sideless if name.side else label.name
            twin = label.name if slots.get(twin) in sides[-1].values() else twin
            sides[-1][label.key] = slots.setdefault(twin, f"label_{len(slots)}")
    return sides


def _can_tell(table: Table, column: int, node: int) -> bool:
    """By values alone, which takes nodes that recur and a column that varies."""
    cells = table.sample[column]
    if table.kinds[column] in TEMPORAL or not may_describe_node(table.name(column)):
        return False
    nodes, counts = (
        table.sample[node].filter(cells.is_not_null()),
        cells.drop_nulls().unique_counts(),
    )
    telling = int(counts.sum()) - int(counts.top_k(1).sum()) >= _FEWEST_TELLING
    return telling and 3 * nodes.n_unique() <= len(nodes) and not looks_personal(table, column)


def _follows(name: ColumnName, cells: pl.Series, nodes: pl.Series) -> bool:
    if determined_by(cells, nodes):
        return True
    if not name.has(COORDINATE):
        return False
    spots = pl.DataFrame({"node": nodes, "degrees": sample_numbers(cells)}).drop_nulls()
    off = spots.select(pl.col("degrees") - pl.col("degrees").median().over("node")).to_series()
    return (off.abs() <= _NEAR).sum() > 0.9 * len(off)
