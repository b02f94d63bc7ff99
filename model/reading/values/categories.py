"""Parse categorical columns: nodes, attributes, and the ids of people and samples."""

import polars as pl

from tggan.model.reading.errors import ReadError, call, listed
from tggan.model.reading.prefetch import map_ahead
from tggan.model.reading.roles import Roles
from tggan.model.reading.table import Table
from tggan.model.reading.values.column_types import is_missing

_WHOLE = r"^-?(0|[1-9]\d*)$"
_WHOLE_WITH_POINT = r"^-?(0|[1-9]\d*)\.0+$"
_SCIENTIFIC = r"^-?\d(\.\d+)?[eE]\+\d+$"
_CUT_SHORT = r"^\d\.\d{1,5}E\+[1-9]\d$"
_EXACT = 2**53
_OTHER_SIDE = "target_"


def read_nodes_of(table: Table, roles: Roles) -> list[pl.Series]:
    """The source and target columns in one vocabulary, with names as they were written."""
    read = [table.distinct(column) for column in roles.ends]
    texts = [whole_numbers(_without_missing(each)) for each, _ in read]
    if any(_all(each, _WHOLE) for each in texts):
        # A program that holds a column with gaps as floats writes 7.0 there, and 7 in the other.
        texts = [_without_point(each) for each in texts]
    shared = texts[1].is_in(texts[0].implode()).any()
    if roles.bipartite and shared:
        texts[1] = _OTHER_SIDE + texts[1]
        table.notes.append(
            "The graph is bipartite, and both sides use the same names. To keep them apart, the "
            f'names of targets start with "{_OTHER_SIDE}".'
        )
    elif not (shared or table.has_header or roles.bipartite) and roles.person is None:
        person, place = map(table.option, roles.ends)
        table.notes.append(
            "No source is ever a target. If the rows are people's check-ins, give "
            f"{call(person=person, place=place)} and no source or target."
        )
    names = _merged(pl.concat(texts))
    if _all(names, _WHOLE_WITH_POINT):
        example = listed(names.drop_nulls().sort()[:1])
        table.notes.append(f"Nodes keep their decimal point, as in {example}.")
    _note_lookalikes(table, "The nodes", names)
    if marks := sorted(set(names.filter(is_missing(names)).drop_nulls())):
        table.notes.append(f"{listed(marks)} is read as a node's name, not as an empty cell.")
    coded = _enum(names)
    parts = (coded[: len(texts[0])], coded[len(texts[0]) :])
    return [part.gather(places) for part, (_, places) in zip(parts, read, strict=True)]


def read_categories(table: Table, column: int) -> pl.Series:
    texts, places = table.distinct(column)
    texts = _merged(texts)
    _note_lookalikes(table, f"In {table.title(column).replace('C', 'c', 1)}, the values", texts)
    return _enum(texts).gather(places)


def read_ids(table: Table, column: int) -> pl.Series:
    """Codes from 0, in the order of each id's first row. Only hashes of the ids are ever held."""
    numeric = table.kinds[column] == "number"
    if len(cut := table.sample[column].filter(table.sample[column].str.contains(_CUT_SHORT))):
        raise ReadError(
            f"{table.title(column)} has ids such as {listed(cut[:1])}, whose last digits a "
            "spreadsheet has cut off, so that several have become one. Export the column as text."
        )
    hashes = pl.concat(map_ahead(lambda cells: _hashes(cells, numeric), table.batches(column)))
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


def _hashes(cells: pl.Series, numeric: bool) -> pl.Series:
    """One person must not become two, so 7 and 7.0 are the same id here."""
    if not numeric:
        cells = cells.str.normalize("NFC")
    elif cells.str.contains(".", literal=True).any():
        cells = cells.str.replace(r"^(\d+)\.0+$", "$1")
    return cells.hash().set(is_missing(cells), None)


def _all(texts: pl.Series, pattern: str) -> bool:
    return texts.count() > 0 and texts.str.contains(pattern).all()


def _without_point(texts: pl.Series) -> pl.Series:
    return texts.str.replace(r"\.0+$", "") if _all(texts, _WHOLE_WITH_POINT) else texts


def _without_missing(texts: pl.Series) -> pl.Series:
    """Among numbers, NA is an empty cell. Among names, it may be Namibia."""
    kept = texts.set(is_missing(texts), None)
    return kept if kept.cast(pl.Float64, strict=False).count() == kept.count() > 0 else texts


def _merged(texts: pl.Series) -> pl.Series:
    """Accents in their composed form, and a plain space where the same text also has one."""
    texts = texts.str.normalize("NFC")
    spaced = texts.str.replace_all("\u00a0", " ", literal=True)
    return texts if spaced.equals(texts) else spaced.zip_with(spaced.is_in(texts.implode()), texts)


def _note_lookalikes(table: Table, subject: str, texts: pl.Series) -> None:
    key = pl.col("text").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    key = key.str.replace(r"^0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$", "${1}${2}")  # 007, 7 and 7.0
    distinct = texts.drop_nulls().unique().to_frame("text").with_columns(key=key)
    alike = distinct.filter(pl.col("key").is_duplicated()).sort("key", "text")
    if alike.height:
        table.notes.append(f"{subject} {listed(alike['text'][:2])} look alike, but are kept apart.")


def _enum(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))


def without_unused(cells: pl.Series, *others: pl.Series) -> list[pl.Series]:
    """Columns of one Enum, with only the values that their rows hold."""
    columns = [cells, *others]
    used = pl.concat([column.unique() for column in columns]).drop_nulls().cast(pl.String)
    kind = pl.Enum(used.unique().sort())
    return [column if column.dtype == kind else column.cast(kind) for column in columns]
