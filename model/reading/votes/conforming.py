"""Read a dataset's rows as a voted layout says, each row by its own cells."""

from dataclasses import replace

import polars as pl

from tggan.model.core.dataset import ENDS, POINT_KEYS, Dataset, Undecided
from tggan.model.core.layout import OF_COORDINATES, Column, Layout
from tggan.model.reading.roles.column_names import ColumnName
from tggan.model.reading.roles.derived_columns import implied_ends
from tggan.model.reading.roles.label_columns import named_end
from tggan.model.reading.times.time_zone import LocalTime
from tggan.model.reading.values.categories import in_one_enum, is_respelled_whole
from tggan.model.reading.values.numbers import parse_numbers
from tggan.model.reading.votes.labels import rounded
from tggan.model.reading.votes.own_cells import by_text, is_withheld, own, own_offset


def conform(dataset: Dataset, layout: Layout) -> Dataset:
    """The same rows in the same order. A layout that was not voted changes nothing."""
    rows, undecided = dataset.rows, dataset.undecided
    if undecided is None or not layout.voted:
        return dataset
    columns = dict(zip(ENDS, _nodes(rows, layout), strict=True))
    for end in layout.having("time", "end_time"):
        if end.written or end.role == "time":
            columns[end.key] = _local(rows, end.key, layout)
    columns |= {key: rows[key] for key in dataset.ids}
    if layout.has_points:
        beside = (each.key for each in layout.having(*OF_COORDINATES) if not each.spelling)
        columns |= {key: rows[key] for key in (*POINT_KEYS, *beside)}
    keys = {column.name: own(column.key) for column in dataset.layout.columns if column.written}
    for column in layout.having("attribute", "source_label", "target_label", "duration"):
        cells = rows[keys[column.name]]
        if column.role == "duration":
            if column.form and "end_time" not in columns:
                lengths = _numbers(cells, column).to_numpy()
                ends = implied_ends(columns["time"].to_numpy(), lengths, column.form)
                columns["end_time"] = pl.Series(ends, nan_to_null=True)
        elif column.numeric:
            columns[column.key] = _numbers(cells, column)
        else:
            if _by_default(column, undecided):
                cells = cells.set(by_text(cells, is_withheld).fill_null(False), None)
            columns[column.key] = _categories(by_text(cells, rounded) if column.rounded else cells)
    if "end_time" in columns:
        early = (columns["end_time"] < columns["time"]).fill_null(False)
        columns["end_time"] = columns["end_time"].set(early, None)
    return replace(dataset, rows=pl.DataFrame(columns), layout=layout, undecided=None)


def _by_default(column: Column, undecided: Undecided) -> bool:
    """Whether neither the owner nor the column's name asked for its cells."""
    if column.role == "attribute":
        return undecided.attributes is None
    return named_end(ColumnName.of(column.name), undecided.taps) is None


def _nodes(rows: pl.DataFrame, layout: Layout) -> list[pl.Series]:
    written = [rows[own(end) if own(end) in rows else end] for end in ENDS]
    if not layout.whole_nodes and own(ENDS[0]) not in rows:
        return written
    texts = [pl.Enum(each.unique().cast(pl.String)).categories for each in written]
    places = [e.cast(pl.Enum(names)).to_physical() for e, names in zip(written, texts, strict=True)]
    return in_one_enum([_whole(each) if layout.whole_nodes else each for each in texts], places)


def _whole(texts: pl.Series) -> pl.Series:
    numbers = texts.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
    return numbers.cast(pl.String).zip_with(is_respelled_whole(texts), texts)


def _local(rows: pl.DataFrame, key: str, layout: Layout) -> pl.Series:
    if own_offset(key) not in rows:
        return rows[own(key) if own(key) in rows else key]
    clock, offsets = rows[own(key)].to_numpy(), rows[own_offset(key)].cast(pl.Float64).to_numpy()
    local = LocalTime(layout.timezone, layout.utc_offset).shifted(clock, offsets)
    return pl.Series(local, nan_to_null=True)


def _numbers(cells: pl.Series, column: Column) -> pl.Series:
    return by_text(cells, lambda texts: parse_numbers(texts, column.decimal_comma))


def _categories(cells: pl.Series) -> pl.Series:
    return cells if cells.dtype == pl.Enum else cells.cast(pl.Categorical(pl.Categories.random()))
