"""Detect the separator of a text file."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from tggan.model.reading.errors import ReadError, quoted
from tggan.model.reading.formats.raw_cells import is_comment
from tggan.model.reading.values.column_types import is_number

_WORD = r'"[^"]*"|\S+'
_WORD_OR_TIMESTAMP = r"\d+[-/.]\d+[-/.]\d+ \d+:\d\S*(?: [AP]M\b)?|" + _WORD
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of white space
    word: str = _WORD  # what a cell is, between white space

    def split(self, lines: list[str]) -> list[list[str]]:
        if self.separator == " ":
            return [re.findall(self.word, line) for line in lines]
        return list(csv.reader(lines, delimiter=self.separator, skipinitialspace=True))


def find_dialect(lines: list[str], given: str | None, least: int) -> Dialect:
    """The usual separators come first, since names and timestamps hold spaces.

    `least` is the fewest columns that the table should have.
    """
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0].rstrip("\n")):
        given = given or stated[1]
    given = _NAMED.get(given or "", given)
    if given is not None and (len(given) != 1 or not given.isascii() or given in '"\n\r\0'):
        raise ReadError(
            f"{quoted(given)} is no separator. Give one character, tab or space.", "separator"
        )
    rows = [line for line in lines if line.strip() and not is_comment(line)] or lines
    spaced = max(
        Dialect(" "), Dialect(" ", _WORD_OR_TIMESTAMP), key=lambda each: _shape(each, rows)[1]
    )
    if given:
        return spaced if given == " " else Dialect(given)
    if _has_tabs_and_spaces(rows):
        return spaced
    shapes = {each: _shape(each, rows) for each in map(Dialect, "\t;|,")}
    widths = {each: shapes[each][0] for each in sorted(shapes, key=lambda each: -shapes[each][1])}
    usual = [each for each, width in widths.items() if width >= least]
    # Two columns are too few for edges. Between spaces, a comma among digits is a decimal one.
    if not usual and not re.search(r"\s-?\d+,\d+(\s|$)", rows[-1]):
        usual = [each for each, width in widths.items() if width == 2]
    return next(iter(usual), spaced)


def _shape(dialect: Dialect, lines: list[str]) -> tuple[int, int]:
    """The most common number of cells, and how many rows have it."""
    widths = Counter(map(len, dialect.split(lines)))
    return max(widths.items(), key=lambda item: (item[1], item[0]))


def _has_tabs_and_spaces(lines: list[str]) -> bool:
    """Numbers set apart by both, or aligned with runs of tabs, as in some network collections."""
    rows = [line.split() for line in lines]
    return (
        len({len(row) for row in rows}) == 1
        and all(is_number(cell) for row in rows for cell in row)
        and "\t" in lines[0].strip()
        and lines[0].strip().split("\t") != rows[0]
    )
