"""Admit a stored result only if it fits its key's quota, and the disk."""

from sqlalchemy import ColumnElement, Double, case, cast, func, select

from tggan.model.errors import TooLargeError
from tggan.model.writing.sizes import Sizes
from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database
from tggan.store.errors import DiskFullError
from tggan.store.tables import GenerationRow

DISK_SHARE = 0.75  # the most that one key may take of the room that the others leave it

_UNDER_WAY = GenerationRow.file.is_(None) & (GenerationRow.wanted > 0)
_KEPT = GenerationRow.stored & (func.coalesce(GenerationRow.expires_at, NOW) >= NOW)
_SIZE = case((_UNDER_WAY, GenerationRow.expected_size), else_=GenerationRow.size)
_CHUNKS = case((_UNDER_WAY, cast(GenerationRow.expected_chunks_size, Double)), else_=0.0)
_WRITTEN = _CHUNKS * GenerationRow.made / GenerationRow.chunks


def admit(db: Database, key_id: str | None, sizes: Sizes, field: str) -> None:
    """Call it in the transaction that adds the result. `field` is what sets its size."""
    db.lock("stored results")
    mine = GenerationRow.key_id == key_id
    held, quota = _total(db, _SIZE, mine), db.store.settings.max_stored_bytes
    fix = (
        "Ask for less, stream it, or delete stored results"
        if held
        else "Ask for less, or stream it"
    )
    if held + sizes.file > quota:
        raise TooLargeError(
            f"That result takes about {_bytes(sizes.file)}, and this key's stored results take "
            f"{_bytes(held)} of its quota of {_bytes(quota)}. {fix}. The service's operator can "
            "raise TGGAN_MAX_STORED_BYTES.",
            field,
        )
    if (free := db.store.files.free_bytes()) is None:
        return
    promised = _total(db, _SIZE + _CHUNKS - _WRITTEN, _UNDER_WAY)
    taken = held + _total(db, _CHUNKS, mine)
    room = max(DISK_SHARE * (free - promised + taken) - taken, 0)
    if (needed := sizes.file + sizes.chunks) > room:
        raise DiskFullError(
            f"That result needs about {_bytes(needed)} while it is made, and the disk has room "
            f"for {_bytes(room)} more of this key's. {fix}."
        )


def _total(db: Database, amount: ColumnElement[float], which: ColumnElement[bool]) -> float:
    return float(db.scalar(select(func.sum(amount)).where(_KEPT, which)) or 0)


def _bytes(count: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count:.0f} bytes"
