"""Find the column of a node table that holds the ids of the dataset's people, under any name."""

import math

import polars as pl

from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.pseudonyms import id_keys
from tggan.model.reading.ids import pseudonyms_of
from tggan.model.reading.table import Table
from tggan.model.reading.values.categories import plain_ids
from tggan.model.reading.values.column_types import is_missing

_STEPS = (-4, -3, -2, -1, 1, 2, 3, 4)  # to the numbers beside an id
_SHUFFLES = 8
_TEXT_CHANCE = 0.001  # that another text is spelled as an id is
_BEYOND_CHANCE = 9.0  # in logs


class ListedPeople:
    """A number such as a capacity may be someone's id by chance, so each test allows for that."""

    def __init__(self, table: Table, secret: bytes) -> None:
        self._table, self._secret = table, secret
        self._keys = [self._keys_of(cells) for cells in table.sample]
        self._beside = [self._keys_of(_numbers_beside(cells)) for cells in table.sample]
        self._wanted = pl.concat([*self._keys, *self._beside]).drop_nulls().unique().implode()
        self._visits = pl.DataFrame(schema={"person": pl.UInt64, "node": pl.String})

    def look_in(self, shard: Dataset) -> None:
        if "person" in shard.rows:
            rows = shard.rows.select(*ENDS, person=pl.Series(id_keys(shard, "person")))
            rows = rows.filter(pl.col("person").is_in(self._wanted))
            ends = (rows.select("person", node=end).unique() for end in ENDS)
            self._visits = pl.concat([self._visits, *(e.cast({"node": pl.String}) for e in ends)])

    def column(self, key: int, nodes: pl.Series) -> int | None:
        """`nodes` has that of each row of the table."""
        nodes = nodes.gather(self._table.sample_rows)
        others = (column for column in self._table.columns if column != key)
        return next((c for c in others if self._has_ids(c) or self._has_visitors(c, nodes)), None)

    def _has_ids(self, column: int) -> bool:
        people = self._visits["person"].implode()
        own, beside = (
            each[column].drop_nulls().unique().is_in(people) for each in (self._keys, self._beside)
        )
        chance = (int(beside.sum()) + 1) / (len(beside) + 2) if len(beside) else _TEXT_CHANCE
        return _is_beyond_chance(int(own.sum()), len(own), chance)

    def _has_visitors(self, column: int, nodes: pl.Series) -> bool:
        """Where people are numbered from 1, only the nodes that they use can tell."""
        listed = pl.DataFrame({"person": self._keys[column], "node": nodes}).drop_nulls().unique()
        listed = listed.sort("node", "person")
        shuffled = (
            listed.with_columns(pl.col("person").shuffle(seed)) for seed in range(_SHUFFLES)
        )
        own, *others = (
            len(each.join(self._visits, listed.columns, "semi")) for each in (listed, *shuffled)
        )
        chance = (sum(others) + 1) / (len(others) * len(listed) + 2)
        return _is_beyond_chance(own, len(listed), chance)

    def _keys_of(self, cells: pl.Series) -> pl.Series:
        return pl.Series(pseudonyms_of(cells, self._secret)).set(is_missing(cells), None)


def _numbers_beside(cells: pl.Series) -> pl.Series:
    numbers = plain_ids(cells).cast(pl.Int64, strict=False).drop_nulls().unique().sort()
    numbers = numbers.gather_every(len(numbers) // 500 + 1)
    return pl.concat([numbers + step for step in _STEPS]).cast(pl.String)


def _is_beyond_chance(hits: int, tries: int, chance: float) -> bool:
    """By the Chernoff bound."""
    if hits <= chance * tries:
        return False
    outcomes = (hits, chance), (tries - hits, 1 - chance)
    surprise = sum(count * math.log(count / tries / each) for count, each in outcomes if count)
    return surprise > _BEYOND_CHANCE
