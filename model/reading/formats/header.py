"""Find the header, if there is one, among the titles and comments at the top of a table."""

import re
from collections import Counter
from dataclasses import dataclass

from tggan.model.reading.formats.raw_cells import is_comment
from tggan.model.reading.roles.column_names import Name
from tggan.model.reading.values.patterns import kind_of_cell

Row = list[str | None]

_LATEST = 50  # rows above a header


@dataclass(frozen=True)
class Top:
    names: Row | None
    first: int  # the first row of data


@dataclass(frozen=True)
class _Look:
    cells: Row  # without a leading comment mark
    comment: bool
    filled: int
    values: int  # numbers and times, which every edge has and a header has not
    known: int  # usual names of columns


def find_top(rows: list[Row], header: bool | None, spaced: bool, nodes: set[str]) -> Top:
    """`rows` are the first that are not blank."""
    looks = [_look(row, spaced, nodes) for row in rows]
    plain = [look for look in looks if not look.comment] or looks
    counts = Counter(look.filled for look in plain if look.values or header)
    usual = max(counts, key=lambda filled: (counts[filled], filled), default=plain[0].filled)
    wide = [i for i, look in enumerate(looks) if look.filled >= max(usual / 2, min(usual, 2))]
    data = [i for i in wide if looks[i].values and not looks[i].comment]
    if header is not False:
        # Details of an export can look like a row or two of data.
        latest = min([_LATEST, *[i for i in data if looks[i].filled >= usual][2:3]])
        above = [i for i in wide if i < latest and _may_name(looks[i], usual, spaced)]
        above = [i for i in above if looks[i].known >= 2 or not data or i < data[0]]
        if header and not above:
            above = [i for i in wide if not looks[i].comment][:1]
        if above:
            best = max(above, key=lambda i: (looks[i].known, looks[i].filled, -i))
            return Top(looks[best].cells, best + 1)
    starts = (i for i, look in enumerate(looks) if _starts_data(look, rows[i], usual))
    return Top(None, next(starts, 0))


def _look(row: Row, spaced: bool, nodes: set[str]) -> _Look:
    comment = is_comment(row[0])
    if comment and (rest := re.sub(r"^[#%]+\s*", "", row[0] or "")):
        row = [rest, *row[1:]]
    elif comment and spaced:
        row = [*row[1:], None]
    filled = [cell for cell in row if cell is not None]
    values = sum(cell in nodes or kind_of_cell(cell) != "text" for cell in filled)
    return _Look(row, comment, len(filled), values, sum(Name.of(c).is_known for c in filled))


def _may_name(look: _Look, usual: int, spaced: bool) -> bool:
    if look.comment:
        return not look.values and look.filled >= usual and _is_terse(look, spaced)
    return not look.values or (look.known >= 3 and look.values * 3 < look.filled)


def _is_terse(look: _Look, spaced: bool) -> bool:
    """A list of names, and not a sentence such as "edges from one user to another"."""
    if not spaced:
        return look.known > 0 and all((cell or "").count(" ") < 3 for cell in look.cells)
    bare = {(cell or "").lower() for cell in look.cells}
    return look.known >= min(look.filled, 3) and not bare & {"the", "a", "an", "of", "and", "is"}


def _starts_data(look: _Look, row: Row, usual: int) -> bool:
    full = look.filled >= min(usual, 3) or look.values == look.filled
    return bool(look.values and full and (not look.comment or re.match(r"[#%]\w", row[0] or "")))
