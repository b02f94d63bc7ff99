"""Detect a text file's encoding, and convert it to UTF-8 with plain line ends.

The first 16 MiB decide, as in a browser in Western Europe: a byte-order mark, then UTF-8, then
Windows' code page for the script, which for Latin letters is cp1252. Nothing in a file states its
code page, so text that is not Unicode gets a note that names the one used.
"""

import codecs
from pathlib import Path

from w3lib.encoding import html_encoding

from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError, quoted
from tggan.model.reading.formats.unpacking import BLOCK

_HEAD = 16 * 2**20  # bytes from which the encoding is detected
# Encoding detection breaks ties by URL country. Edges have few letters beyond ASCII, and without a
# country a lone £ reads as Polish. With this one, Latin text that is not Unicode is cp1252.
_WESTERN = "https://example.fr"


def is_settled(path: Path, guess: str) -> bool:
    """Whether the encoding would read the other rows alike if any one person's were left out.

    One stray byte makes UTF-8 look like a code page, and one name can tip the choice of page.
    """
    if guess.lower().startswith("utf"):
        return True
    if codecs.lookup(guess).name != "cp1252":
        return False
    with path.open("rb") as raw:
        while block := raw.read(BLOCK) + raw.readline(limits.LINE):
            if not block.decode(errors="ignore").isascii():
                return False
    return True


def decode(path: Path, target: Path, encoding: str | None) -> tuple[str, int]:
    """Write the text to `target`. Gives the encoding that it had, and its number of lines."""
    with path.open("rb") as raw:
        encoding = encoding or html_encoding(None, raw.read(_HEAD), url=_WESTERN)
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
            options={"encoding": "cp1252"},
        ) from error
    return encoding, lines
