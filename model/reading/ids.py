"""Turn ids into pseudonyms, which are the same in every file that is read with the same secret."""

import numpy as np
import polars as pl

from tggan.model.core.hashing import Keys
from tggan.model.core.pseudonyms import NO_ONE, text_keys
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.anonymous_rows import placeholder_spellings
from tggan.model.reading.roles import Roles
from tggan.model.reading.table import Table
from tggan.model.reading.values.categories import plain_ids
from tggan.model.reading.values.column_types import is_missing
from tggan.model.reading.values.typed import as_text

_MOST_RESPELLED = 2000
_WIDTHS = range(1, 21)  # to which numbers are padded with zeros


def pseudonyms_of(ids: pl.Series, secret: bytes) -> Keys:
    return text_keys(plain_ids(ids).fill_null(""), secret)


def read_pseudonyms(
    table: Table, roles: Roles, codes: dict[str, pl.Series], options: ReadOptions, secret: bytes
) -> dict[str, Keys]:
    """By role, the pseudonym of each code. Only a code's first row is hashed."""
    found = {}
    for role, column in roles.ids.items():
        firsts = codes[role].is_first_distinct() & codes[role].is_not_null()
        keys = np.zeros(codes[role].fill_null(0).to_numpy().max() + 1, np.uint64)
        no_one = placeholder_spellings(options) if role == "person" else []
        start = 0
        for cells in table.typed_batches(column):
            first = firsts.slice(start, len(cells))
            ids = as_text(cells.filter(first))
            places = codes[role].slice(start, len(cells)).filter(first)
            anonymous = (is_missing(ids) | ids.is_in(no_one)).fill_null(True).to_numpy()
            keys[places.to_numpy()] = np.where(anonymous, NO_ONE, pseudonyms_of(ids, secret))
            start += len(cells)
        found[role] = keys
    return found


def respelled_ids(cells: pl.Series, secret: bytes) -> pl.DataFrame:
    """For some ids, the pseudonyms `written` and `respelled`, in each `way` that changes the id."""
    ids = plain_ids(cells.filter(~is_missing(cells))).unique(maintain_order=True)
    ids = ids.gather_every(len(ids) // _MOST_RESPELLED + 1)
    digits = ids.filter(ids.str.contains(r"^\d+$"))
    ways = [(ids, ids.str.to_lowercase()), (ids, ids.str.to_uppercase())]
    ways += [(digits, digits.str.strip_chars_start("0").str.zfill(width)) for width in _WIDTHS]
    return pl.concat(
        pl.DataFrame(
            {
                "written": pseudonyms_of(written.filter(written != other), secret),
                "respelled": pseudonyms_of(other.filter(written != other), secret),
            }
        ).with_columns(way=way)
        for way, (written, other) in enumerate(ways)
    )
