"""Load a stored dataset, whole or a shard at a time."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa

from tggan.model.core.dataset import ENDS, POINT_KEYS, Dataset, NodeList
from tggan.model.core.hashing import Keys
from tggan.model.core.layout import Layout
from tggan.model.core.shards import Rounds, Shards
from tggan.model.parts import description as files
from tggan.model.parts.description import BUCKETS, Description, Part, layout_over
from tggan.model.reading.values.categories import without_unused
from tggan.model.reading.votes.own_cells import own, own_times
from tggan.model.time.period import Period

SHARD_ROWS = 1_000_000
EVERY_BUCKET = range(BUCKETS)

# Where a file lacks one of these columns, the other says the same.
_SAME_AS = {own(key): key for key in (*ENDS, "time", "end_time")}
_ONE_VOCABULARY = (ENDS, tuple(map(own, ENDS)))


@dataclass(frozen=True)
class StoredDataset:
    """The rows of `parts`, each counted once, that lie in `period`.

    In what `load` gives, the codes of people, samples and categories hold for that load alone.
    Pseudonyms and texts are the same in all.
    """

    open: Callable[[str], BinaryIO]  # a stored file, by its name
    folder: str  # of the description and the node table
    parts: Sequence[Part]
    period: Period | None = None

    @cached_property
    def description(self) -> Description:
        return Description.parse(self._read(f"{self.folder}/{files.DESCRIPTION}"))

    @property
    def layout(self) -> Layout:
        return layout_over(self.description.layout, self.parts)

    @cached_property
    def nodes(self) -> pl.DataFrame | None:
        if not self.description.has_nodes:
            return None
        return pl.read_parquet(self._read(f"{self.folder}/{files.NODES}"))

    @property
    def node_list(self) -> NodeList | None:
        if self.nodes is None:
            return None
        return NodeList(self.nodes, self.description.nodes_public, self.description.node_columns)

    @property
    def edges(self) -> int:
        """Exact for whole days. It is 0 for format 1, which has no parts."""
        return sum(part.edges_in(self.period or Period.always()) for part in self.parts)

    def shards(self, most_rows: int = SHARD_ROWS) -> list[range]:
        """Ranges of buckets with up to about `most_rows` each, unless one bucket has more."""
        sizes = np.zeros(BUCKETS)
        for part in self._needed:
            within = part.edges_in(self.period) if self.period else part.added.edges
            sizes += np.array(part.buckets) * (within + 1) / (part.added.edges + 1)
        return _ranges(sizes.tolist(), most_rows, EVERY_BUCKET)

    def sharded(
        self, most_rows: int, rounds: Rounds | None = None, scratch: Path | None = None
    ) -> Shards[Dataset]:
        shards = self.shards(most_rows)
        return Shards(
            len(shards),
            lambda at: self.load(shards[at]),
            lambda: self.load(range(0)),
            rounds,
            scratch,
        )

    def load(self, shard: range = EVERY_BUCKET) -> Dataset:
        """All the rows of the shard's units, in the order of the files and of their rows."""
        described = self.description
        if described.format == 1:  # has one shard
            rows = pl.read_parquet(self._read(f"{self.folder}/{files.ROWS_OF_FORMAT_1}"))
        else:
            rows = self._joined(shard)
        if self.period:
            rows = only_used(self._in_period(rows))
        pseudonyms = None
        if described.format > 1:
            ids = {role: _numbered(rows[role]) for role in ("sample", "person") if role in rows}
            rows = rows.with_columns(codes for codes, _ in ids.values())
            pseudonyms = {role: keys for role, (_, keys) in ids.items()}
        return Dataset(
            rows,
            self.layout,
            described.options,
            self.nodes,
            described.nodes_public,
            described.undecided,
            pseudonyms,
            described.node_columns,
            (self.period or Period.always()).half_open,
        )

    def sketch(self) -> Dataset:
        """Enough rows to have every node and every whole second, to check a node table against."""
        first = pl.any_horizontal(pl.col(*ENDS, "time").is_first_distinct())
        points = POINT_KEYS * self.layout.has_points
        dataset = None
        for shard in self.shards():
            loaded = self.load(shard)
            rows = loaded.rows.select(*ENDS, *points, pl.col("time").floor())
            rows = rows if dataset is None else pl.concat([dataset.rows, rows])
            dataset = replace(loaded, rows=rows.filter(first))
        assert dataset is not None
        return dataset

    def columns(
        self, part: Part, names: Iterable[str] | None = None, shard: range = EVERY_BUCKET
    ) -> pl.DataFrame:
        """Of one part, as they are stored. Those that it lacks are left out."""
        start, length = (
            sum(part.buckets[: shard.start]),
            sum(part.buckets[shard.start : shard.stop]),
        )
        batches = range(start // part.batch_rows, -(-(start + length) // part.batch_rows))
        with self.open(f"{part.folder}/{files.ROWS}") as file:
            stored = pa.ipc.open_file(file).schema.names
            fields = [at for at, name in enumerate(stored) if names is None or name in names]
            options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
            reader = pa.ipc.open_file(file, options=options)
            table = pa.Table.from_batches(map(reader.get_batch, batches), reader.schema)
        return pl.DataFrame(table.slice(start % part.batch_rows, length))

    def keys(self, part: Part, name: str) -> Keys:
        """A part's distinct `people`, `samples` or `nodes`, sorted."""
        with self.open(f"{part.folder}/{files.KEYS}") as file, np.load(file) as stored:
            return np.asarray(stored[name])

    def vocabularies(self, part: Part) -> dict[str, pl.Series]:
        stored = json.loads(self._read(f"{part.folder}/{files.VOCABULARIES}"))
        return {name: pl.Series(texts, dtype=pl.String) for name, texts in stored.items()}

    @cached_property
    def _needed(self) -> Sequence[Part]:
        """The first part stands in for none, so that there are columns."""
        period = self.period
        return [part for part in self.parts if not period or part.edges_in(period)] or self.parts[
            :1
        ]

    def _joined(self, shard: range) -> pl.DataFrame:
        frames = [self._decoded(part, shard) for part in self._needed]
        rows = _concatenated(frames) if len(frames) > 1 else frames[0]
        if any(part.added.edges < part.rows for part in self._needed[1:]):
            rows = rows.filter(pl.col("key").is_first_distinct())
        return rows.drop("key")

    def _decoded(self, part: Part, shard: range) -> pl.DataFrame:
        # Piece by piece, so that the rows outside the period are never all held.
        pieces = _ranges(part.buckets, SHARD_ROWS, shard) if self.period else [shard]
        stored = pl.concat(self._in_period(self.columns(part, shard=each)) for each in pieces)
        order, texts = stored.drop_in_place("row").arg_sort(), self.vocabularies(part)
        columns = []
        for name in stored.columns:  # one by one, so that the rows are never held twice
            cells = stored.drop_in_place(name).gather(order)
            if name in texts:
                cells = texts[name].cast(pl.Enum(texts[name])).gather(cells).alias(name)
            columns.append(cells)
        return pl.DataFrame(columns)

    def _in_period(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(self.period.contains(own_times(rows))) if self.period else rows

    def _read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()


def _ranges(sizes: Sequence[float], most: int, buckets: range) -> list[range]:
    starts, rows = [buckets.start], 0.0
    for bucket in buckets:
        if rows and sizes[bucket] and rows + sizes[bucket] > most:
            starts.append(bucket)
            rows = 0
        rows += sizes[bucket]
    return list(map(range, starts, [*starts[1:], buckets.stop]))


def only_used(rows: pl.DataFrame) -> pl.DataFrame:
    """No value of a row that was left out stays behind in a vocabulary."""
    groups = _sharing(name for name, kind in rows.schema.items() if kind == pl.Enum)
    return rows.with_columns(
        cells for names in groups for cells in without_unused(*rows.select(names))
    )


def _sharing(names: Iterable[str]) -> list[tuple[str, ...]]:
    """The columns, grouped by vocabulary."""
    groups = (next((each for each in _ONE_VOCABULARY if name in each), (name,)) for name in names)
    return list(dict.fromkeys(groups))


def _concatenated(frames: list[pl.DataFrame]) -> pl.DataFrame:
    names = list(dict.fromkeys(name for frame in frames for name in frame.columns))
    frames[:] = [
        frame.with_columns(
            pl.col(same).alias(name)
            for name, same in _SAME_AS.items()
            if name in names and name not in frame
        )
        for frame in frames
    ]
    for group in _sharing(names):
        kinds = [frame.schema[group[0]] for frame in frames if group[0] in frame]
        if any(kind != kinds[0] for kind in kinds):
            texts = [kind.categories for kind in kinds if isinstance(kind, pl.Enum)]
            one = pl.Enum(pl.concat(texts).unique().sort()) if len(texts) == len(kinds) else None
            for at, frame in enumerate(frames):
                frames[at] = frame.cast({name: one or pl.String for name in group if name in frame})
    return pl.concat(frames, how="diagonal")


def _numbered(pseudonyms: pl.Series) -> tuple[pl.Series, Keys]:
    """Codes from 0 in the order of first rows, so that no result depends on the secret."""
    found = pseudonyms.unique(maintain_order=True)
    codes = pl.int_range(len(found), dtype=pl.UInt32, eager=True)
    numbered = pseudonyms.replace_strict(found, codes, return_dtype=pl.UInt32)
    return numbered.cast(pl.UInt32), found.to_numpy()
