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
