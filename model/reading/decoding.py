"""Bytes as text: UTF-8 with plain line ends, whatever was uploaded."""

import re
from pathlib import Path

import chardet

from tggan.model.reading import limits
from tggan.model.reading.refusal import ReadError, quoted
from tggan.model.reading.unpacking import BLOCK

# What Windows and spreadsheets write.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp874", "cp932", "cp949", "gb18030", "big5"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
# One name such as Genève fits several code pages, of which this is much the most common.
_ODDS: dict[str | None, int] = {"Windows-1252": 2}


def decode(path: Path, target: Path, encoding: str | None) -> tuple[str, int]:
    """Write the text to `target`. Gives the encoding that it had, and its number of lines."""
    if not encoding:
        found = chardet.detect_all(_beyond_ascii(path), True, include_encodings=_ENCODINGS)
        best = max(found, key=lambda each: each["confidence"] * _ODDS.get(each["encoding"], 1))
        encoding = str(best["encoding"])
    lines = 0
    try:
        with (
            path.open(encoding=encoding.replace("\0", "?")) as text,
            target.open("w", encoding="utf-8", newline="") as file,
        ):
            while block := text.read(BLOCK):
                file.write(block if file.tell() else block.removeprefix("\ufeff"))
                lines += block.count("\n")
                limits.check_rows(lines - 1)
    except (LookupError, UnicodeError) as error:
        raise ReadError(
            f"The file is not text in the encoding {quoted(encoding)}. Save it as UTF-8, or name "
            "its encoding, as in encoding=cp1252.",
            "encoding",
        ) from error
    return encoding, lines


def _beyond_ascii(path: Path) -> bytes:
    """The first cells that say anything about the encoding. Most of an edge list is digits."""
    with path.open("rb") as file:
        while block := file.read(BLOCK) + file.readline(BLOCK):
            if not block.isascii():
                cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", block))
                return b"\n".join(cell for cell in cells if not cell.isascii())
    return b""
