"""Rows that stand for several edges, as those of an origin-destination matrix do."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import limits
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.errors import call, counted
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import PLACE
from tggan.model.reading.table import Table
from tggan.model.reading.values.numbers import read_numbers, sample_numbers

_FEWEST_ROWS = 20  # that can show the shape of a matrix
_LARGEST_PARTY = 9  # in one taxi


def read_counts(table: Table, roles: Roles, options: ReadOptions, bad_rows: BadRows) -> pl.Series:
    """Whole numbers, and 0 in a bad row."""
    assert roles.count is not None
    numbers = read_numbers(table, roles.count, options.decimal_comma)
    counts, wrong = numbers.values, numbers.unreadable | (numbers.values < 0)
    bad_rows.unreadable(roles.count, wrong, "a count (if it counts no edges, add count=none)")
    bad_rows.empty(roles.count, np.isnan(counts) & ~wrong)
    counts = np.nan_to_num(counts).clip(0, limits.ROWS + 1)
    if (counts % 1).any():
        # By a hash of the row's own cells, so that no other row has a say.
        own = dict.fromkeys([*roles.ends, *roles.time])
        cells = pl.DataFrame({str(column): pl.concat(table.batches(column)) for column in own})
        counts = np.floor(counts + (cells.hash_rows().to_numpy() >> 40) / 2**24)
        table.notes.append(
            f"{table.title(roles.count)} has fractions. Each is rounded up or down, so that "
            "totals are right on average."
        )
    return pl.Series(counts.astype(np.int64))


def one_row_for_each_edge(table: Table, column: int, dataset: Dataset) -> Dataset:
    """`dataset.rows` has the column `count`, which the result lacks."""
    rows = repeated(dataset.rows.drop("count"), dataset.rows["count"].to_numpy())
    table.notes.append(
        f"{table.title(column)} counts edges: {counted(len(dataset.rows), 'row')} stand for "
        f"{len(rows):,}. If it is only an attribute, add count=none."
    )
    return replace(dataset, rows=rows)


def repeated(rows: pl.DataFrame, counts: Ints) -> pl.DataFrame:
    limits.check(
        int(counts.sum()),
        limits.ROWS,
        "The counts add up to more than {} edges",
        "Upload a shorter period, or add count=none if they count no edges.",
    )
    return rows[np.repeat(np.arange(len(counts)), counts)]


def likely_count(table: Table, keys: list[int], others: list[int]) -> int | None:
    """Which of `others` may count, where few times have many rows and no key recurs."""
    cells = pl.DataFrame({str(column): table.sample[column] for column in keys})
    times = cells.drop(cells.columns[: len(ENDS)])
    if len(cells) < max(_FEWEST_ROWS, 4 * times.n_unique()) or cells.is_duplicated().any():
        return None
    numbers = {c: sample_numbers(table.sample[c]) for c in others if table.kinds[c] == "number"}
    found = [c for c, each in numbers.items() if ((each >= 0) & (each % 1 == 0)).all()]
    found = [column for column in found if 1 < numbers[column].n_unique() < len(cells) / 2]
    return found[0] if len(found) == 1 else None


def count_of_matrix(table: Table, roles: Roles) -> int | None:
    """A column such as "passengers" counts, if the rows are flows between places and no trips."""
    named = [c for c in table.columns if c not in roles.taken and table.name(c).may_count]
    if len(named) != 1 or table.kinds[named[0]] != "number":
        return None
    places = table.name(roles.ends[0]).has(PLACE - {"node", "vertex"} | {"origin"})
    if "volume" in table.name(named[0]).words and not places:  # of trade, or of data
        return None
    keys = pl.DataFrame({str(c): table.sample[c] for c in (*roles.ends, *roles.time)})
    if len(keys) < max(_FEWEST_ROWS, 2 * keys.select(map(str, roles.time)).n_unique()):
        return None
    large = (sample_numbers(table.sample[named[0]]) > _LARGEST_PARTY).sum() > len(keys) / 50
    of_trips = "passenger" in table.name(named[0]).words or roles.end_time
    return named[0] if large or not (of_trips or keys.is_duplicated().any()) else None


def offer_count(table: Table, roles: Roles, unexplained: list[int]) -> list[dict[str, str]]:
    """Note a column that looks like a count, and give the option that makes it one."""
    if roles.count is not None or "count" in roles.declined or roles.place is not None or roles.ids:
        return []
    column = likely_count(table, [*roles.ends, *roles.time], unexplained)
    if column is None:
        return []
    choice = {"count": table.option(column)}
    table.notes.append(
        f"Each pair has one row for each time, as in a matrix of counts. If a row stands for as "
        f"many edges as {table.title(column).replace('C', 'c', 1)} says, add {call(**choice)}."
    )
    return [choice]
