"""Find the header, if there is one, among the titles and comments at the top of a table."""

import re
from collections import Counter
from dataclasses import dataclass

from tggan.model.options.reading import ReadOptions
from tggan.model.reading.formats.raw_cells import is_comment
from tggan.model.reading.roles.column_names import ColumnName, same_name
from tggan.model.reading.values.column_types import MISSING, kind_of_cell

Row = list[str | None]

_MOST_ROWS_ABOVE = 50  # rows above a header
_ROLES = ("source", "target", "place", "time", "end_time", "person", "sample", "count")


@dataclass(frozen=True)
class Header:
    names: Row | None
    first: int  # the first row of data
    doubted: bool = False  # whether the row before that may be a header, and may be someone's data


@dataclass(frozen=True)
class _RowProfile:
    cells: Row  # without a leading comment mark
    comment: bool
    filled: int
    values: int  # numbers and times, which every edge has and a header has not
    known: int  # usual names of columns


def find_header(rows: list[Row], options: ReadOptions, spaced: bool, nodes: set[str]) -> Header:
    """`rows` are the first that are not blank.

    A header is copied to the output, so a row is one only if it cannot be a person's data.
    """
    header = options.header
    profiles = [_profile(row, spaced, nodes) for row in rows]
    if header is not False:
        for place, profile in enumerate(profiles[:_MOST_ROWS_ABOVE]):
            if profile.known >= 2 and not profile.values and ends_in_list(profile.cells):
                return Header(profile.cells, place + 1)
            if profile.values and profile.filled >= 3:
                break
    plain = [profile for profile in profiles if not profile.comment] or profiles
    counts = Counter(profile.filled for profile in plain if profile.values or header)
    usual = max(counts, key=lambda filled: (counts[filled], filled), default=plain[0].filled)
    wide = [
        i for i, profile in enumerate(profiles) if profile.filled >= max(usual / 2, min(usual, 2))
    ]
    data = [i for i in wide if profiles[i].values and not profiles[i].comment]
    if header is not False:
        # Details of an export can look like a row or two of data.
        latest = min([_MOST_ROWS_ABOVE, *[i for i in data if profiles[i].filled >= usual][2:3]])
        above = [i for i in wide if i < latest and _may_be_header(profiles[i], usual, spaced)]
        above = [i for i in above if profiles[i].known >= 2 or not data or i < data[0]]
        if header and not above:
            above = [i for i in wide if not profiles[i].comment][:1]
        if above:
            best = _likeliest(profiles, above, usual)
            if header or nodes:
                return Header(profiles[best].cells, best + 1)
            if profiles[best].known < 2 and any(map(_is_marked_missing, profiles[best].cells)):
                return Header(None, best)
            if _bears_out(profiles[best].cells, options):
                return Header(profiles[best].cells, best + 1)
            return Header(None, best + 1, doubted=True)
    starts = (i for i, profile in enumerate(profiles) if _starts_data(profile, rows[i], usual))
    return Header(None, next(starts, 0))


def ends_in_list(names: Row) -> bool:
    """Whether the last name heads all further cells of a row."""
    return ColumnName.of(next(filter(None, reversed(names)), "")).is_list


def _likeliest(profiles: list[_RowProfile], above: list[int], usual: int) -> int:
    """Once a row names every column, those under it are data, whatever words they hold."""
    whole = (i for i in above if profiles[i].known >= 2 and profiles[i].filled >= usual)
    last = next(whole, above[-1])
    candidates = (i for i in above if i <= last)
    return max(candidates, key=lambda i: (profiles[i].known, profiles[i].filled, -i))


def _is_marked_missing(cell: str | None) -> bool:
    return cell is not None and cell.lower() in MISSING


def _bears_out(cells: Row, options: ReadOptions) -> bool:
    """Whether the cells name the roles. Where the nodes are given by position, they need not."""
    if not (options.source or options.place or "").strip().isdecimal():
        return True
    texts = [getattr(options, role) or "" for role in (*_ROLES, "attributes")]
    given = {part.strip() for text in texts for part in (text, *text.split(","))} - {"none"}
    if any(same_name(cell or "", text) for cell in cells for text in given if not text.isdecimal()):
        return True
    parts = (part.strip() for text in texts[:-1] for part in text.split(","))
    places = {int(part) for part in parts if part.isdecimal() and len(part) < 9}
    names = [cells[place] for place in places if place < len(cells)]
    if any(name is None or _is_marked_missing(name) for name in names):
        return False
    return 2 * sum(ColumnName.of(name or "").is_known for name in names) > len(names)


def _profile(row: Row, spaced: bool, nodes: set[str]) -> _RowProfile:
    comment = is_comment(row[0])
    if comment and (rest := re.sub(r"^[#%]+\s*", "", row[0] or "")):
        row = [rest, *row[1:]]
    elif comment and spaced:
        row = [*row[1:], None]
    filled = [cell for cell in row if cell is not None]
    values = sum(cell in nodes or kind_of_cell(cell) != "text" for cell in filled)
    return _RowProfile(
        row, comment, len(filled), values, sum(ColumnName.of(c).is_known for c in filled)
    )


def _may_be_header(profile: _RowProfile, usual: int, spaced: bool) -> bool:
    if profile.comment:
        return not profile.values and profile.filled >= usual and _is_name_list(profile, spaced)
    return not profile.values or (profile.known >= 3 and profile.values * 3 < profile.filled)


def _is_name_list(profile: _RowProfile, spaced: bool) -> bool:
    """A list of names, and not a sentence such as "edges from one user to another"."""
    if not spaced:
        return profile.known > 0 and all((cell or "").count(" ") < 3 for cell in profile.cells)
    bare = {(cell or "").lower() for cell in profile.cells}
    return profile.known >= min(profile.filled, 3) and not bare & {
        "the",
        "a",
        "an",
        "of",
        "and",
        "is",
    }


def _starts_data(profile: _RowProfile, row: Row, usual: int) -> bool:
    full = profile.filled >= min(usual, 3) or profile.values == profile.filled
    return bool(
        profile.values and full and (not profile.comment or re.match(r"[#%]\w", row[0] or ""))
    )
