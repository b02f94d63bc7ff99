"""Read a file that is sent to a forecaster as its dataset was read, however few its rows."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.layout import Column, Layout, Role, TimeForm
from tggan.model.errors import InputError, TooLargeError
from tggan.model.forecasting import limits
from tggan.model.options.reading import ReadOptions, TimeUnit
from tggan.model.reading import ReadError, read
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.errors import listed
from tggan.model.reading.formats.opening import open_table
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import same_name
from tggan.model.reading.summary import show_times
from tggan.model.reading.table import Table
from tggan.model.reading.times.edge_times import read_edge_times
from tggan.model.reading.times.format_vote import FormatVote
from tggan.model.reading.values.categories import OTHER_SIDE, read_nodes_of
from tggan.model.time.restyling import utc_offsets
from tggan.model.time.windows import strays
from tggan.model.time.zones import offsets_at_instant

PLAIN_COLUMNS = ("source", "target", "time")
_UNITS: dict[int, TimeUnit] = {1: "s", 10**3: "ms", 10**6: "us", 10**9: "ns"}
_KINDS = {"calendar": "dates", "months": "months", "plain": "plain numbers or clock times"}


@dataclass(frozen=True)
class Reader:
    """Gives frames of `source`, `target` and `time`.

    Dates become instants, so that the hour which a clock change repeats keeps its order.
    """

    layout: Layout
    options: ReadOptions
    whole_nodes: bool  # all are whole numbers, so 7.0 is the node 7
    marked_targets: bool  # the graph is bipartite, and the names of its targets have a prefix

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        sources, targets = (dataset.rows[end].unique().cast(pl.String) for end in ENDS)
        marked = (
            targets.str.starts_with(OTHER_SIDE).all() and not sources.is_in(targets.implode()).any()
        )
        names = pl.concat([sources, targets.str.strip_prefix(OTHER_SIDE * marked)])
        return cls(dataset.layout, dataset.options, names.str.contains(r"^-?\d+$").all(), marked)

    def edges_of(self, dataset: Dataset) -> pl.DataFrame:
        rows = dataset.rows.filter(~strays(dataset))
        local = rows["time"].to_numpy()
        time = local - utc_offsets(local, dataset.layout)
        return rows.select(pl.col(ENDS).cast(pl.String), time=time)

    def edges(self, path: Path) -> pl.DataFrame:
        """Faulty rows are skipped or refused, as at the upload."""
        with TemporaryDirectory(prefix="tggan-") as scratch:
            try:
                table, roles = self._open(path, Path(scratch))
            except ReadError:
                if not self._is_taps:
                    raise
                settings = replace(self._settings(), start=None, end=None)
                return self.edges_of(
                    read(path, replace(settings, timezone=self.layout.timezone))[0]
                )
            bad_rows = BadRows(table)
            return self._read(table, roles, bad_rows).filter(
                bad_rows.usable(self.options.skip_bad_rows)
            )

    def triples(self, path: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Every row, and all its cells as they were written. No row may be left out."""
        with TemporaryDirectory(prefix="tggan-") as scratch:
            table, roles = self._open(path, Path(scratch))
            limits.check_triples(table.height, len(table.names))
            bad_rows = BadRows(table)
            triples = self._read(table, roles, bad_rows)
            if faults := bad_rows.skipped():
                raise ReadError(
                    f"On {table.row_noun} {faults[0].line}: {faults[0].reason} Each row gets a "
                    "score, so mend that one or remove it.",
                    lines=[fault.line for fault in faults],
                )
            cells = [_cells(table, column, roles) for column in table.columns]
        return triples, pl.DataFrame(cells)

    def show(self, time: float) -> str:
        if self.layout.axis == "plain":
            return f"{time:.15g}"
        zone, instant = self.layout.timezone, np.array([time])
        in_zone = zone and self.layout.axis == "calendar"
        offset = offsets_at_instant(instant, zone) if zone and in_zone else self.layout.utc_offset
        return str(show_times(pl.Series(instant + offset), self.layout, self._is_absolute)[0])

    def _open(self, path: Path, scratch: Path) -> tuple[Table, Roles]:
        """With the dataset's separator, header and so on, or else as a plain table."""
        errors = []
        for attempt, options in enumerate(dict.fromkeys([self._file_settings(), ReadOptions()])):
            (folder := scratch / str(attempt)).mkdir()
            try:
                table = open_table(path, options, folder)
                return table, self._roles(table)
            except TooLargeError:
                raise
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _file_settings(self) -> ReadOptions:
        names = ("header", "separator", "encoding", "sheet")
        return ReadOptions(**{name: getattr(self.options, name) for name in names})

    def _roles(self, table: Table) -> Roles:
        roles: tuple[Role, ...] = ("source", "target", "time_part", "time")
        if "%" not in self._form.pattern or re.search("%-?[Yyd]", self._form.pattern):
            roles = ("source", "target", "time")  # any date column only repeats the time's date
        own = [next((c.name for c in self._columns(role)), "") for role in roles]
        own = [name for name in own if name]
        if table.has_header:
            choices = [[_find(table, name) for name in names] for names in (own, PLAIN_COLUMNS)]
        else:
            written = [column.name for column in self.layout.columns if column.written]
            alike = len(written) == len(table.names) and set(own) <= set(written)
            choices = [list(map(written.index, own))] if alike else []
            choices += [[0, 1, 2]] * (len(table.names) == 3)
        for source, target, *time in choices:
            if min(source, target, *time) >= 0 and (
                table.has_header or table.sample[time[-1]][0] != "time"
            ):
                return Roles(source, target, time=tuple(time))
        wanted = " or ".join(dict.fromkeys(map(listed, (own, PLAIN_COLUMNS))))
        raise table.refusal(f"The forecaster needs the columns {wanted}.")

    def _columns(self, role: Role) -> list[Column]:
        """Of the parts of a time, only a date."""
        columns = self.layout.having(role)
        if role != "time_part":
            return columns
        return [c for c in columns if c.form and (c.form.kind != "text" or "d" in c.form.pattern)]

    def _read(self, table: Table, roles: Roles, bad_rows: BadRows) -> pl.DataFrame:
        bad_rows.short_rows()
        ends = [each.cast(pl.String) for each in read_nodes_of(table, roles)[0]]
        for column, names in zip(roles.ends, ends, strict=True):
            bad_rows.empty(column, names.is_null().to_numpy())
        if self.whole_nodes:
            ends = [names.str.replace(r"^(-?\d+)\.0+$", "$1") for names in ends]
        if self.marked_targets:
            ends[1] = OTHER_SIDE + ends[1].str.strip_prefix(OTHER_SIDE)
        times = self._times(table, roles, bad_rows)
        return pl.DataFrame({"source": ends[0], "target": ends[1], "time": times})

    def _times(self, table: Table, roles: Roles, bad_rows: BadRows) -> Floats:
        def in_zone(zone: str | None, faults: BadRows) -> Floats:
            options, vote = (
                replace(self._settings(), timezone=zone),
                FormatVote.of(None, table.height),
            )
            times = read_edge_times(table, roles, options, faults, vote)
            if times.axis != self.layout.axis:
                raise ReadError(
                    f"{table.title(roles.time[-1])} holds {_KINDS[times.axis]}, but the "
                    f"forecaster's data has {_KINDS[self.layout.axis]}. Write times as it does."
                )
            return times.starts

        if not self._is_absolute:
            return in_zone(None, bad_rows)
        times = in_zone("UTC", bad_rows)
        if self.layout.timezone is None and not self.layout.utc_offset:
            return times
        # A cell that states no offset reads the same in any zone, and is in local time.
        is_local = times == in_zone("Etc/GMT-1", BadRows(table))
        return np.where(is_local, times - utc_offsets(times, self.layout), times)

    def _settings(self) -> ReadOptions:
        """What the whole dataset settled, which a few rows might leave open or settle otherwise."""
        form = next(iter(self._columns("time_part")), self._columns("time")[0]).form or self._form
        units: dict[str, TimeUnit] = {
            "number": "plain",
            "spreadsheet": "spreadsheet",
            "unix": _UNITS[form.per_second],
        }
        order = re.match(r"[^Y]*?%-?([dm])", form.pattern)
        day_first = order[1] == "d" if order else self.options.day_first
        return replace(self.options, time_unit=units.get(form.kind), day_first=day_first)

    @property
    def _form(self) -> TimeForm:
        return self.layout.having("time")[0].form or TimeForm("number")

    @property
    def _is_absolute(self) -> bool:
        stated = self._form.kind == "unix" or re.search("(?i)z|UTC|GMT", self._form.pattern)
        return self.layout.axis == "calendar" and bool(
            self.layout.timezone or self.layout.utc_offset or stated
        )

    @property
    def _is_taps(self) -> bool:
        source, target = (self.layout.having(end)[0].name for end in ("source", "target"))
        return (
            source.startswith("source_")
            and bool(self.layout.having("person"))
            and target.startswith("target_")
        )


def _find(table: Table, name: str) -> int:
    alike = (column for column in table.columns if same_name(table.names[column], name))
    return table.names.index(name) if name in table.names else next(alike, -1)


def _cells(table: Table, column: int, roles: Roles) -> pl.Series:
    """Text, but for numbers that name no node and would be written the same again."""
    name = table.names[column]
    if not table.has_header:
        name = dict(zip((*roles.ends, roles.time[-1]), PLAIN_COLUMNS, strict=True)).get(
            column, name
        )
    cells = pl.concat(table.batches(column)).alias(name)
    if table.kinds[column] == "number" and column not in roles.ends:
        for kind in (pl.Int64, pl.Float64):
            if (numbers := cells.cast(kind, strict=False)).cast(pl.String).equals(cells):
                return numbers
    return cells
