"""Rows that belong to no known person: their id is empty, or a placeholder such as 0."""

import numpy as np
import polars as pl

from tggan.model.options.reading import ReadOptions
from tggan.model.reading.errors import ReadError, call, counted, quoted
from tggan.model.reading.roles import Roles
from tggan.model.reading.table import Table

# One id is taken for a placeholder if it passes all of these.
_HEAVY_ROWS, _HEAVY_SHARE, _HEAVY_MEDIANS = 50, 0.05, 20


def settle_anonymous_rows(
    table: Table, roles: Roles, people: pl.Series | None, options: ReadOptions
) -> tuple[pl.Series | None, list[dict[str, str]]]:
    """The people's codes with the options applied, and the options that the owner may choose from.

    A row that is to be skipped has a null code. One that is protected alone has a code of its own.
    """
    if roles.person is None or people is None:
        if options.anonymous_ids or options.anonymous_rows:
            field = "anonymous_ids" if options.anonymous_ids else "anonymous_rows"
            raise table.refusal(f"{field} needs a person column. Name it.", "person")
        return None, []
    taps = roles.place is not None
    if taps and options.anonymous_rows == "separate":
        raise ReadError("A tap with no id is part of no trip. Skip them.", "anonymous_rows")
    placeholders = _placeholders(options)
    if spellings := placeholder_spellings(options):
        listed = pl.concat(cells.is_in(spellings) for cells in table.batches(roles.person))
        people = people.set(listed.fill_null(False), None)

    title, choices = table.title(roles.person), []
    ways = [{"anonymous_rows": way} for way in ("skip", "separate")[: 1 if taps else 2]]
    if people.has_nulls() and options.anonymous_rows is None:
        keep = " To keep them, with each row protected alone, add anonymous_rows=separate."
        table.notes.append(
            f"{title} has no id in {_share(people.null_count(), people)}, which are left out."
            + keep * (not taps)
        )
        choices += ways
    if heavy := _heavy_id(table, roles.person, people):
        text, rows = heavy
        named = {"anonymous_ids": ",".join([*placeholders, text])}
        keep = ", and anonymous_rows=separate too to keep them, with each row protected alone"
        table.notes.append(
            f"{title} has the one id {quoted(text)} in {_share(rows, people)}. A private model "
            "counts them as one person's, so nearly all of them are lost. If that id stands for "
            f"no one, add {call(**named)} to leave them out{keep * (not taps)}."
        )
        choices += [named | way for way in ways]
    if options.anonymous_rows == "separate" and people.has_nulls():
        own = people.is_null().cum_sum().cast(people.dtype) + people.fill_null(0).max()
        people = people.fill_null(own)
    return people, choices


def placeholder_spellings(options: ReadOptions) -> list[str]:
    placeholders = _placeholders(options)
    return [*placeholders, *(f"{text}.0" for text in placeholders if text.isdecimal())]


def _placeholders(options: ReadOptions) -> list[str]:
    return [text.strip() for text in (options.anonymous_ids or "").split(",") if text.strip()]


def _heavy_id(table: Table, column: int, people: pl.Series) -> tuple[str, int] | None:
    counts = people.drop_nulls().rename("id").value_counts()
    if counts.is_empty():
        return None
    rows = counts["count"].to_numpy()
    least = max(_HEAVY_ROWS, _HEAVY_SHARE * len(people), _HEAVY_MEDIANS * float(np.median(rows)))
    if rows.max() < least:
        return None
    first = people.index_of(counts["id"][int(rows.argmax())])
    return table.cells(column, np.array([first]))[0] or "", int(rows.max())


def _share(rows: int, people: pl.Series) -> str:
    return f"{counted(rows, 'row')} of {len(people):,}"
