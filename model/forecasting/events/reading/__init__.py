"""Read a file that is sent to a forecaster as its dataset was read, however few its rows."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import polars as pl

from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.layout import OTHER_SIDE, Layout
from tggan.model.forecasting import limits
from tggan.model.forecasting.events.reading.columns import as_written, open_edges, place_column
from tggan.model.forecasting.events.reading.times import instants, read_times, settled
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import ReadError, read
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.counts import read_counts, repeated
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import same_name
from tggan.model.reading.table import Table
from tggan.model.reading.values.categories import read_nodes_of
from tggan.model.time.strays import strays


def edges_of(dataset: Dataset) -> pl.DataFrame:
    """`source` and `target` as text, and `time`. A `Reader` gives the same."""
    rows = dataset.rows.filter(~strays(dataset))
    time = instants(rows["time"].to_numpy(), dataset.layout)
    return rows.select(pl.col(ENDS).cast(pl.String), time=time)


@dataclass(frozen=True)
class Reader:
    layout: Layout
    options: ReadOptions
    whole_nodes: bool  # all are whole numbers, so 7.0 is the node 7
    marked_targets: bool  # the graph is bipartite, and the names of its targets have a prefix

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        sources, targets = (dataset.rows[end].unique().cast(pl.String) for end in ENDS)
        marked = targets.str.starts_with(OTHER_SIDE).all()
        marked &= not sources.str.starts_with(OTHER_SIDE).any()
        names = pl.concat([sources, targets.str.strip_prefix(OTHER_SIDE * marked)])
        return cls(dataset.layout, dataset.options, names.str.contains(r"^-?\d+$").all(), marked)

    def edges(self, path: Path) -> pl.DataFrame:
        """Faulty rows are skipped or refused, as at the upload."""
        with TemporaryDirectory(prefix="tggan-") as scratch:
            try:
                table, roles = open_edges(path, self.layout, self.options, Path(scratch))
            except ReadError as refusal:
                return self._trips_of_taps(path, refusal)
            edges, bad_rows = self._read(table, roles)
            counts = np.ones(table.height, np.int64)
            for count, column in product(self.layout.having("count"), table.columns):
                if same_name(table.names[column], count.name):
                    counted = replace(roles, count=column)
                    counts = read_counts(table, counted, self.options, bad_rows).to_numpy()
            return repeated(edges, counts * bad_rows.usable(self.options.skip_bad_rows))

    def triples(self, path: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Every row, and all its cells as they were written. No row may be left out."""
        with TemporaryDirectory(prefix="tggan-") as scratch:
            table, roles = open_edges(path, self.layout, self.options, Path(scratch))
            limits.check_triples(table.height, len(table.names))
            triples, bad_rows = self._read(table, roles)
            if faults := bad_rows.skipped():
                raise ReadError(
                    f"On {table.row_noun} {faults[0].line}: {faults[0].reason} Each row gets a "
                    "score, so mend that one or remove it.",
                    lines=[fault.line for fault in faults],
                )
            return triples, as_written(table, roles)

    def _read(self, table: Table, roles: Roles) -> tuple[pl.DataFrame, BadRows]:
        bad_rows = BadRows(table)
        bad_rows.short_rows()
        ends = [each.cast(pl.String) for each in read_nodes_of(table, roles)[0]]
        for column, names in zip(roles.ends, ends, strict=True):
            bad_rows.empty(column, names.is_null().to_numpy())
        if self.whole_nodes:
            ends = [names.str.replace(r"^(-?\d+)\.0+$", "$1") for names in ends]
        if self.marked_targets:
            ends[1] = OTHER_SIDE + ends[1].str.strip_prefix(OTHER_SIDE)
        times = read_times(table, roles, self.layout, self.options, bad_rows)
        return pl.DataFrame({"source": ends[0], "target": ends[1], "time": times}), bad_rows

    def _trips_of_taps(self, path: Path, refusal: ReadError) -> pl.DataFrame:
        """Raises `refusal` unless both the dataset and the file are taps."""
        if (place := place_column(self.layout)) is None:
            raise refusal
        options = settled(self.layout, self.options)
        options = replace(options, place=options.place or place, start=None, end=None)
        try:
            return edges_of(read(path, options)[0])
        except ReadError as error:
            raise (refusal if error.field == "place" else error) from None
