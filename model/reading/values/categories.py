"""Parse categorical columns: nodes, attributes, and the ids of people and samples."""

import polars as pl

from tggan.model.core.layout import OTHER_SIDE
from tggan.model.reading.errors import ReadError, call, listed, quoted
from tggan.model.reading.prefetch import map_ahead
from tggan.model.reading.roles import Roles
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import is_missing
from tggan.model.reading.values.typed import as_text

_WHOLE = r"^-?(0|[1-9]\d*)$"
_WHOLE_WITH_POINT = r"^-?(0|[1-9]\d*)\.0+$"
_SCIENTIFIC = r"^-?\d(\.\d+)?[eE]\+\d+$"
_CUT_SHORT = r"^\d\.\d{1,5}E\+[1-9]\d$"
_EXACT = 2**53
_MOST_LISTED = 50


def read_nodes_of(table: Table, roles: Roles) -> tuple[list[pl.Series], list[pl.Series] | None]:
    """The source and target columns in one vocabulary, and as written if that is different."""
    read = [table.distinct(column) for column in roles.ends]
    written = [plain_text(each) for each, _ in read]
    places = _without_missing(written, [each for _, each in read])
    written = [
        each.set(is_missing(each) & ~_is_used(each, rows), None)
        for each, rows in zip(written, places, strict=True)
    ]
    texts = [whole_numbers(each) for each in written]
    if any(_all(each, _WHOLE) for each in texts):
        # A program that holds a column with gaps as floats writes 7.0 there, and 7 in the other.
        texts = [_without_point(each) for each in texts]
    shared = texts[1].is_in(texts[0].implode()).any()
    if roles.bipartite:
        texts[1], written[1] = OTHER_SIDE + texts[1], OTHER_SIDE + written[1]
        table.notes.append(
            "The graph is bipartite: a source and a target with the same id are two nodes. If "
            "they are one, add bipartite=false."
        )
    elif not (shared or table.has_header) and roles.person is None:
        person, place = map(table.option, roles.ends)
        table.notes.append(
            "No source is ever a target. If the rows are people's check-ins, give "
            f"{call(person=person, place=place)} and no source or target."
        )
    names = pl.concat(texts)
    if _all(names, _WHOLE_WITH_POINT):
        example = listed(names.drop_nulls().sort()[:1])
        table.notes.append(f"Nodes keep their decimal point, as in {example}.")
    _note_lookalikes(table, "The nodes", names)
    if marks := sorted(set(names.filter(is_missing(names)).drop_nulls())):
        table.notes.append(f"{listed(marks)} is read as a node's name, not as an empty cell.")
    respelled = not names.equals(pl.concat(written))
    return in_one_enum(texts, places), in_one_enum(written, places) if respelled else None


def in_one_enum(texts: list[pl.Series], places: list[pl.Series]) -> list[pl.Series]:
    """Columns with one vocabulary, from each one's distinct texts and each row's place in them."""
    kind = _enum(pl.concat(texts)).dtype
    return [each.cast(kind).gather(rows) for each, rows in zip(texts, places, strict=True)]


def is_respelled_whole(texts: pl.Series) -> pl.Series:
    """Such as 7.0 and 7.0e+00."""
    number = texts.cast(pl.Float64, strict=False)
    spelled = texts.str.contains(f"{_WHOLE_WITH_POINT}|{_SCIENTIFIC}")
    spelled &= ~texts.str.contains(_CUT_SHORT)
    return (spelled & (number % 1 == 0) & (number.abs() < _EXACT)).fill_null(False)


def needs_whole_numbers(source: pl.Series, target: pl.Series) -> pl.Series:
    """For each row, whether its nodes are written like 7.0e+00, or one like 7 and one like 7.0."""
    first, second = is_respelled_whole(source), is_respelled_whole(target)
    bare = source.str.contains(_WHOLE) | target.str.contains(_WHOLE)
    return (first | second) & (bare | source.str.contains(_SCIENTIFIC))


def plain_text(texts: pl.Series) -> pl.Series:
    """Accents in their composed form, and plain spaces."""
    return texts.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def read_categories(table: Table, column: int) -> pl.Series:
    texts, places = table.distinct(column)
    texts = plain_text(texts)
    _note_lookalikes(table, f"In {table.title(column).replace('C', 'c', 1)}, the values", texts)
    return _enum(texts).gather(places)


def read_ids(table: Table, column: int) -> pl.Series:
    """Codes from 0, in the order of each id's first row. Only hashes of the ids are ever held."""
    if len(cut := table.sample[column].filter(table.sample[column].str.contains(_CUT_SHORT))):
        raise ReadError(
            f"{table.title(column)} has ids such as {listed(cut[:1])}, whose last digits a "
            "spreadsheet has cut off, so that several have become one. Export the column as text."
        )
    hashes = pl.concat(map_ahead(hash_ids, table.typed_batches(column)))
    found = hashes.drop_nulls().unique(maintain_order=True)
    codes = pl.int_range(len(found), dtype=pl.UInt32, eager=True)
    return hashes.replace_strict(found, codes, default=None, return_dtype=pl.UInt32)


def whole_numbers(texts: pl.Series) -> pl.Series:
    """1 for 1.0e+00, in a column that is all written so."""
    if not _all(texts, _SCIENTIFIC) or texts.str.contains(_CUT_SHORT).any():
        return texts
    numbers = texts.cast(pl.Float64)
    if not ((numbers % 1 == 0) & (numbers.abs() < _EXACT)).all():
        return texts
    return numbers.cast(pl.Int64).cast(pl.String)


def hash_ids(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_integer():
        return cells.hash().set(cells.is_null(), None)
    cells = as_text(cells)
    return plain_ids(cells).hash().set(is_missing(cells), None)


def plain_ids(cells: pl.Series) -> pl.Series:
    """One person must not become two, so 7 and 7.0 are the same id here."""
    if (cells.str.len_bytes() != cells.str.len_chars()).any():
        cells = cells.str.normalize("NFC")
    if cells.str.contains(".", literal=True).any():
        cells = cells.str.replace(r"^(\d+)\.0+$", "$1")
    return cells


def _all(texts: pl.Series, pattern: str) -> bool:
    return texts.count() > 0 and texts.str.contains(pattern).all()


def _without_point(texts: pl.Series) -> pl.Series:
    return texts.str.replace(r"\.0+$", "") if _all(texts, _WHOLE_WITH_POINT) else texts


def _without_missing(texts: list[pl.Series], places: list[pl.Series]) -> list[pl.Series]:
    """Opposite a name, NA may be Namibia. In any other row, it is an empty cell."""
    marks = [is_missing(each) for each in texts]
    if not any(each.any() for each in marks):
        return places
    named = [
        (~mark & each.cast(pl.Float64, strict=False).is_null()).gather(rows).fill_null(False)
        for each, mark, rows in zip(texts, marks, places, strict=True)
    ]
    return [
        rows.set(mark.gather(rows).fill_null(True) & ~opposite, None)
        for mark, rows, opposite in zip(marks, places, reversed(named), strict=True)
    ]


def _is_used(texts: pl.Series, places: pl.Series) -> pl.Series:
    return pl.int_range(len(texts), eager=True).is_in(places.unique().cast(pl.Int64).implode())


def _note_lookalikes(table: Table, subject: str, texts: pl.Series) -> None:
    key = pl.col("text").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    key = key.str.replace(r"^0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$", "${1}${2}")  # 007, 7 and 7.0
    distinct = texts.drop_nulls().unique().to_frame("text").with_columns(key=key)
    alike = distinct.filter(pl.col("key").is_duplicated()).sort("key", "text")
    groups = alike.group_by("key", maintain_order=True).agg("text")["text"]
    if len(groups):
        shown = "; ".join(" and ".join(map(quoted, each[:5])) for each in groups[:_MOST_LISTED])
        more = f"; and {len(groups) - _MOST_LISTED:,} more" * (len(groups) > _MOST_LISTED)
        table.notes.append(f"{subject} {shown}{more} look alike, but are kept apart.")


def _enum(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))


def without_unused(cells: pl.Series, *others: pl.Series) -> list[pl.Series]:
    """Columns of one Enum, with only the values that their rows hold."""
    columns = [cells, *others]
    used = pl.concat([column.unique() for column in columns]).drop_nulls().cast(pl.String)
    kind = pl.Enum(used.unique().sort())
    return [column if column.dtype == kind else column.cast(kind) for column in columns]
