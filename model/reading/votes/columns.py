"""Vote on what a further column is: an attribute, a label, a duration or a part of a time.

A ballot follows from one of the unit's own rows, but for those of `labels.py`.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.dataset import ENDS, Undecided
from tggan.model.core.layout import Column, Layout, Role, TimeForm
from tggan.model.reading.roles.column_names import (
    CATEGORY,
    COORDINATE,
    DURATION,
    ID,
    QUANTITY,
    SECONDS,
    SOMEONE,
    TIME,
    ColumnName,
)
from tggan.model.reading.roles.derived_columns import UNITS, part_patterns, stated_unit
from tggan.model.reading.roles.label_columns import may_describe_node, named_end
from tggan.model.reading.roles.other_columns import is_id, most_categories
from tggan.model.reading.times.clocks import split_clock
from tggan.model.reading.values.numbers import parse_numbers
from tggan.model.reading.votes import labels, own_cells
from tggan.model.reading.votes.own_cells import own, own_offset
from tggan.model.reading.votes.poll import (
    FAINT,
    STRAYS,
    Ballots,
    Compared,
    Questions,
    Tally,
    Voters,
)
from tggan.model.time.formatting import format_times

_KINDS_OF_PEOPLE = 5  # under a name such as "member", more values may be people
_LABELS: dict[str, Role] = {"source": "source_label", "target": "target_label"}
_DURATIONS = [
    *(TimeForm("number", seconds=seconds, per_second=per_second) for seconds, per_second in UNITS),
    *(TimeForm("text", pattern, 0) for pattern in ("%q:%M", "%q:%M:%S")),
]


class _Kind(IntEnum):
    WITHHELD = 0
    TIME = 1
    CODE = 2  # such as 007
    WHOLE = 3
    EITHER = 4  # such as 1,234
    POINT = 5
    COMMA = 6
    TEXT = 7


_FRACTIONS = (_Kind.EITHER, _Kind.POINT, _Kind.COMMA)


@dataclass(frozen=True)
class ColumnVote:
    """Of `column`, only the name and the key are read: the rest came from exact counts."""

    column: Column
    voters: Voters
    layout: Layout  # with only the columns whose roles are settled
    undecided: Undecided

    @cached_property
    def name(self) -> ColumnName:
        return ColumnName.of(self.column.name)

    @property
    def chosen(self) -> bool:
        return self.column.name in (self.undecided.attributes or ())

    @property
    def by_default(self) -> bool:
        return self.undecided.attributes is None and own_cells.may_be_attribute(self.name)

    @property
    def rows(self) -> Ints:
        """The row with which each unit votes."""
        return self.voters.one_filled_each(self.column.key)

    @cached_property
    def cells(self) -> pl.Series:
        return self.voters.rows[own(self.column.key)].gather(self.rows).cast(pl.String)

    @cached_property
    def _compares(self) -> Mask:
        return self.voters.compares(self.rows)

    def ballots(self) -> Questions:
        name, layout, ballots = self.name, self.layout, Questions()
        if self.chosen or self.by_default or stated_unit(name):
            ballots["kind"] = Ballots(self.voters.unit[self.rows], _kinds(self.cells), len(_Kind))
        if self.chosen:
            return ballots
        if self.by_default:
            ballots["spread"] = self._spread()
        if layout.having("end_time") and layout.axis != "months":
            ballots |= {"duration": self._duration()} if own_cells.may_be_duration(name) else {}
        if parts := self._parts():
            fits = [self._is_part(role, form) for role, form in parts]
            ballots["part"] = self.voters.first_fitting(self.rows, fits)
        if self._end and not layout.has_points:
            ballots["label"] = self._label(self._end, self.cells)
            if name.has(COORDINATE):
                ballots["rounded label"] = self._label(self._end, labels.rounded(self.cells))
        return ballots

    def result(self, tallies: dict[str, Tally], may_imply_end: bool, comma: bool | None) -> Column:
        """`comma` is the owner's word on the decimal mark."""
        column = Column(self.column.name, "ignored", self.column.key)
        if "duration" in tallies and (unit := tallies["duration"].last_fitting()) is not None:
            return replace(column, role="duration", form=_DURATIONS[unit])
        if "part" in tallies and (part := tallies["part"].last_fitting()) is not None:
            return replace(column, role=self._parts()[part][0], form=self._parts()[part][1])
        name = self.name
        named = name.is_node or name.is_sided_place or name.is_place or name.has(COORDINATE)
        for question in ("label", "rounded label"):
            if self._end and question in tallies and labels.agrees(tallies[question], named):
                return replace(column, role=_LABELS[self._end], rounded=question != "label")
        if (kinds := tallies.get("kind")) is None:
            return column
        numeric = self._is_numeric(kinds)
        comma = numeric and (self._has_comma(kinds) if comma is None else comma)
        if numeric and may_imply_end and not self.chosen and (seconds := stated_unit(self.name)):
            form = TimeForm("number", seconds=seconds)
            return replace(column, role="duration", form=form, decimal_comma=comma)
        if self.chosen or (
            self.by_default and self._is_modelled(kinds, tallies["spread"], numeric)
        ):
            return replace(column, role="attribute", numeric=numeric, decimal_comma=comma)
        return column

    def _is_numeric(self, kinds: Tally) -> bool:
        numbers = sum(kinds.of(kind) for kind in (_Kind.WHOLE, *_FRACTIONS) if kinds.clear(kind))
        quantity = self.name.has(QUANTITY)
        if self.name.has(ID) or kinds.clear(_Kind.CODE):
            return False
        if kinds.clear(_Kind.TEXT):
            return numbers > kinds.of(_Kind.TEXT) * (1 if quantity else 1 / STRAYS)
        return numbers > 0 or quantity

    def _has_comma(self, kinds: Tally) -> bool:
        if kinds.clear(_Kind.POINT) or kinds.clear(_Kind.COMMA):
            return kinds.of(_Kind.COMMA) > kinds.of(_Kind.POINT)
        return self.undecided.separator == ";" and kinds.clear(_Kind.EITHER)

    def _is_modelled(self, kinds: Tally, spread: Tally, numeric: bool) -> bool:
        clear = kinds.clear_choices()
        if not clear or max(clear, key=kinds.of) in (_Kind.WITHHELD, _Kind.TIME):
            return False
        if numeric and (self.name.has(QUANTITY) or any(map(kinds.clear, _FRACTIONS))):
            return True
        covered, rest = spread.votes
        few = rest < max(STRAYS / 2 * covered, FAINT * spread.sigma) and covered > rest
        return bool(few) and not is_id(self.name)

    def _spread(self) -> Compared:
        someone = self.name.has(SOMEONE) and not self.name.has(CATEGORY | QUANTITY)
        most = _KINDS_OF_PEOPLE if someone else most_categories(self.name)
        return labels.among_commonest(self.cells.filter(self._compares), most)

    @property
    def _end(self) -> str | None:
        return named_end(self.name, self.undecided.taps)

    def _label(self, end: str, cells: pl.Series) -> Compared:
        nodes = self.voters.own(end).gather(self.rows)
        return labels.agreement(nodes.filter(self._compares), cells.filter(self._compares))

    def label_ballots(self) -> Questions:
        """For a column that is still an attribute or ignored, and whose name has no side."""
        if self.chosen or self._end or not may_describe_node(self.name):
            return {}
        ends = ENDS[: 1 if self.undecided.taps else 2]
        commonest = labels.among_commonest(self.cells.filter(self._compares), 1)
        return {**{end: self._label(end, self.cells) for end in ends}, "commonest": commonest}

    def as_label(self, tallies: dict[str, Tally]) -> Column | None:
        for end in ENDS:
            if end in tallies and labels.beats_chance(tallies[end], tallies["commonest"]):
                return Column(self.column.name, _LABELS[end], self.column.key)
        return None

    def _instants(self, key: str) -> Floats:
        offset = self.voters.rows.get_column(own_offset(key), default=None)
        times = self.voters.own(key).gather(self.rows)
        return (
            times if offset is None else times - offset.gather(self.rows).fill_null(0)
        ).to_numpy()

    def _duration(self) -> Ballots:
        cells, lengths = self.cells, self._instants("end_time") - self._instants("time")
        numbers = parse_numbers(cells, False).fill_null(parse_numbers(cells, True)).to_numpy()
        decimals = cells.str.extract(r"[.,](\d+)$").str.len_bytes().fill_null(0).to_numpy()
        # Times may be cut to the minute where durations are not.
        tolerance = 60.0 if self.layout.axis == "calendar" else 0.0
        named = self.name.has(DURATION | TIME | frozenset(SECONDS))
        fits = []
        for seconds, per_second in UNITS:
            unit = seconds / per_second
            slack = np.maximum(tolerance, unit * 0.1**decimals)
            telling = lengths > (slack if named else 3 * slack)
            close = abs(numbers * unit - lengths) <= slack
            fits.append(close & (telling | (named & (slack <= tolerance))))
        clocks = split_clock(cells)
        close = abs(clocks["seconds"].to_numpy() - lengths) <= tolerance
        width = clocks["width"].fill_null(0).to_numpy()
        fits += [close & (width == len("MM")), close & (width > len("MM"))]
        known = np.isfinite(lengths)
        return self.voters.first_fitting(self.rows[known], [each[known] for each in fits])

    def _parts(self) -> list[tuple[Role, TimeForm]]:
        sides: list[Role] = ["time_part", "end_time_part"]
        sides = sides if self.layout.having("end_time") else sides[:1]
        patterns = part_patterns(self.name) if self.layout.axis == "calendar" else []
        sides = sides[::-1] if self.name.side == "end" else sides
        return [(side, TimeForm("text", pattern, 0)) for side in sides for pattern in patterns]

    def _is_part(self, role: Role, form: TimeForm) -> Mask:
        times = self.voters.own(role.removesuffix("_part")).gather(self.rows)
        spelled = format_times(times.fill_null(0).to_numpy(), form)
        return ((spelled == self.cells) & times.is_not_null()).to_numpy()


def _kinds(cells: pl.Series) -> Ints:
    point, comma = (parse_numbers(cells, mark) for mark in (False, True))
    tests = {
        _Kind.WITHHELD: own_cells.is_withheld(cells),
        _Kind.TIME: cells.str.contains(r"\d:\d\d|^\d+[-/]\w+[-/]\d\d|^\d\d?\.\d\d?\.\d\d"),
        _Kind.CODE: cells.str.contains(r"^0\d") | (point.abs() >= 2**53),
        _Kind.WHOLE: (point % 1 == 0) & ((point == comma) | cells.str.contains(r"\.00?$")),
        _Kind.EITHER: point.is_not_null() & comma.is_not_null(),
        _Kind.POINT: point.is_not_null(),
        _Kind.COMMA: comma.is_not_null(),
        _Kind.TEXT: cells.is_not_null(),
    }
    passed = [tests[kind].fill_null(False).to_numpy() for kind in _Kind]
    return np.asarray(np.argmax(passed, axis=0))
