"""API keys. Only their digests are stored."""

import hashlib
import os
import secrets
from pathlib import Path
from typing import Literal

from sqlalchemy import bindparam, or_, select

from tggan.store.backend.clock import NOW
from tggan.store.backend.database import Database, Store
from tggan.store.errors import ConflictError, NotFoundError
from tggan.store.records.events import record
from tggan.store.tables import KeyRow, new_id

Role = Literal["owner", "consumer"]

OWNER_KEY_FILE = "owner.key"
SHORTEST_SECRET = 32

USABLE = KeyRow.revoked_at.is_(None) & or_(KeyRow.expires_at.is_(None), KeyRow.expires_at > NOW)
_BY_DIGEST = select(KeyRow).where(KeyRow.digest == bindparam("digest"), USABLE)  # built only once


def new_secret() -> str:
    return f"tggan_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def add(db: Database, secret: str, name: str, role: Role, expires_at: float | None) -> KeyRow:
    db.lock("keys")
    if named(db, name):
        raise ConflictError(f'There is already a key "{name}". Revoke it, or choose another name.')
    key = KeyRow(
        id=new_id("key"), name=name, role=role, digest=digest_of(secret), expires_at=expires_at
    )
    db.add(key)
    db.flush()
    return key


def named(db: Database, name: str) -> KeyRow | None:
    """Revoking a key frees its name."""
    return db.scalar(select(KeyRow).where(KeyRow.name == name, KeyRow.revoked_at.is_(None)))


def get(db: Database, id_or_name: str) -> KeyRow:
    key = db.get(KeyRow, id_or_name) or named(db, id_or_name)
    if key is None or key.revoked_at:
        raise NotFoundError("key", id_or_name)
    return key


def consumer_names(db: Database) -> list[str]:
    return list(db.scalars(select(KeyRow.name).where(KeyRow.role == "consumer", USABLE)))


def authenticate(db: Database, secret: str) -> KeyRow | None:
    return db.scalar(_BY_DIGEST, {"digest": digest_of(secret)})


def usable(db: Database, key_id: str) -> KeyRow | None:
    return db.scalar(select(KeyRow).where(KeyRow.id == key_id, USABLE))


def revoke(db: Database, key: KeyRow) -> None:
    db.lock("keys")
    if [owner.id for owner in _owners(db)] == [key.id]:
        raise ConflictError("This is the last owner key. Make another before you revoke it.")
    key.revoked_at = db.now()


def _owners(db: Database) -> list[KeyRow]:
    return list(db.scalars(select(KeyRow).where(KeyRow.role == "owner", USABLE)))


def provide_owner_key(store: Store) -> None:
    """Write owner.key if no owner key works, or if the file is empty, which asks for a new one.

    A key in the file that this database has never seen is adopted: another database may need it.
    """
    path = store.settings.home / OWNER_KEY_FILE
    with store.write() as db:
        db.lock("keys")
        secret = path.read_text().strip() if path.exists() else None
        if secret != "" and _owners(db):
            return
        seen = db.scalar(select(KeyRow).where(KeyRow.digest == digest_of(secret or "")))
        if secret is None or len(secret) < SHORTEST_SECRET or seen:
            secret = new_secret()
            # Written before the commit, so that a crash cannot leave a key that nobody has.
            _write_private(path, secret)
        name = f"owner-{secrets.token_hex(3)}" if named(db, "owner") else "owner"
        key = add(db, secret, name, "owner", None)
        record(db, "tggan", "key.created", key.id, name=name, role="owner")


def _write_private(path: Path, secret: str) -> None:
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600, exist_ok=False)
    with draft.open("w") as file:
        print(secret, file=file, flush=True)
        os.fsync(file.fileno())
    draft.replace(path)
