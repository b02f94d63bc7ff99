"""Read errors that propose the options to fix them, and helpers for their messages."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote, urlencode

from tggan.model.errors import InputError


class ReadError(InputError):
    """A file that cannot be read as it is.

    `options` is the likeliest fix, and `proposals` lists it with the alternatives.
    `meanings` may say what each proposal reads, such as 1 March 2016.
    `columns` are the file's, and `lines` are where the fault is.
    """

    def __init__(
        self,
        message: str,
        field: str | None = None,
        *,
        options: dict[str, str] | None = None,
        others: Sequence[dict[str, str]] = (),
        meanings: Sequence[str] = (),
        columns: Sequence[str] = (),
        lines: Sequence[int] = (),
    ) -> None:
        super().__init__(message, field or next(iter(options or ()), None))
        self.options = options or {}
        self.proposals = [each for each in (self.options, *others) if each]
        self.meanings = list(meanings)
        self.columns = list(columns)
        self.lines = list(lines)


def which_sheet_error(several: str, names: list[str]) -> ReadError:
    """`names` are the tables in one file, the likeliest first."""
    return ReadError(
        f"{several}: {listed(names)}. Say which to read, as in {call(sheet=names[0])}",
        options={"sheet": names[0]},
        others=[{"sheet": name} for name in names[1:20]],
    )


def call(**options: str) -> str:
    """Options as they go into a query string."""
    return urlencode(options, safe=",/:", quote_via=quote)


def quoted(text: str | None, most: int = 60) -> str:
    """A user's text, shortened, escaped and quoted for a message."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in (text or "")[:most])
    return f'"{shown}{"…" * (len(text or "") > most)}"'


def listed(texts: Iterable[str], most: int = 30) -> str:
    shown = [quoted(text) for text in texts]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" * (len(shown) > most))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
