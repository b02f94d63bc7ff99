"""Unpack gzip and zip, and detect a file's format from its first bytes."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from tggan.model.reading import limits
from tggan.model.reading.errors import ReadError, which_sheet_error

FileKind = Literal["text", "parquet", "workbook"]

BLOCK = 2**20
_MOST_NESTING = 2  # a gzip file in a zip, or a workbook in a zip

_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old Excel file, or a workbook with a password",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"\xfd7zXZ": "packed with xz",
    b"BZh91AY": "packed with bzip2",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
    b"SQLite format 3": "a SQLite database",
    b"%%MatrixMarket": "a Matrix Market matrix, which has no times",
    b"ARROW1": "an Arrow file",
    b"\x93NUMPY": "a NumPy array",
}


def unpack(path: Path, scratch: Path, member: str | None) -> tuple[Path, FileKind]:
    packed = path.stat().st_size
    limits.check_unpacked(packed, packed)
    for depth in range(_MOST_NESTING + 1):
        with path.open("rb") as file:
            start = file.read(512)
        target = scratch / f"unpacked-{depth}"
        with _damage_refused():
            if start.startswith(b"\x1f\x8b"):
                with gzip.open(path) as stream:
                    _copy(stream, target, packed)
            elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                with zipfile.ZipFile(path) as archive:
                    if "[Content_Types].xml" in archive.namelist():
                        return path, "workbook"
                    with archive.open(_member(archive, member)) as entry:
                        _copy(entry, target, packed)
            else:
                return path, _kind(start)
        path = target
    raise ReadError("The file is an archive within archives. Unpack it, and upload the table.")


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise ReadError(
            "The packed file is damaged or cut short. Upload it again; with curl, send it with "
            "--data-binary @FILE, since -d changes it."
        ) from error
    except RuntimeError as error:  # how zipfile reports a password or an unknown method
        raise ReadError(
            "The zip has a password, or is packed in an unusual way. Unpack it first."
        ) from error


def _kind(start: bytes) -> FileKind:
    found = next((what for magic, what in _UNSUPPORTED.items() if start.startswith(magic)), None)
    if start[257:262] == b"ustar":
        found = "a tar archive"
    if found:
        raise ReadError(
            f"The file is {found}. Upload CSV, JSON, Parquet or xlsx, plain or in gzip or zip."
        )
    return "parquet" if start.startswith(b"PAR1") else "text"


def tables_in_zip(path: Path, wanted: str | None) -> list[str]:
    """The largest first. There are none where the file is no zip, or is a workbook."""
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return []
    with _damage_refused(), zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" in archive.namelist():
            return []
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.check_unpacked(unpacked, path.stat().st_size, limit=unpacked)
        return _tables(archive, wanted)


def extract(path: Path, member: str, target: Path) -> None:
    with _damage_refused(), zipfile.ZipFile(path) as archive, archive.open(member) as entry:
        _copy(entry, target, path.stat().st_size)


def _member(archive: zipfile.ZipFile, wanted: str | None) -> str:
    tables = _tables(archive, wanted)
    if len(tables) > 1:
        raise which_sheet_error("The zip holds several files", tables)
    return tables[0]


def _tables(archive: zipfile.ZipFile, wanted: str | None) -> list[str]:
    """The tables in a zip, among the folders, notes and hidden files that travel with them."""
    files = [
        entry.filename
        for entry in sorted(archive.infolist(), key=lambda entry: -entry.file_size)
        if not entry.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in entry.filename.split("/"))
    ]
    named = [name for name in files if wanted in (name, PurePosixPath(name).name)]
    tables = named or [
        name
        for name in files
        if not PurePosixPath(name).name.lower().startswith(("readme", "licen"))
    ]
    if not tables:
        raise ReadError("The zip holds no table.")
    return tables


def _copy(stream: IO[bytes] | BufferedIOBase, target: Path, packed: int) -> None:
    with target.open("wb") as file:
        while block := stream.read(BLOCK):
            limits.check_unpacked(file.tell() + len(block), packed)
            file.write(block)
