"""Run the database migrations."""

import sqlite3

from alembic import command
from alembic.config import Config
from alembic.script.revision import ResolutionError
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import select

from tggan.store.backend.database import Database, Store
from tggan.store.backend.files import MARKERS
from tggan.store.errors import StoreError, UnavailableError
from tggan.store.tables import DatasetRow, InstallationRow, ModelRow, new_id

OLDEST_SQLITE = (3, 26)  # as on RHEL 8. It has upserts, but RETURNING came only with 3.35.


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "tggan.migrations:.")
    return config


def migrate(store: Store) -> None:
    """Any number of processes may call this at once. It changes all or nothing."""
    if store.engine.name == "sqlite":
        _check_sqlite_version()
        _use_write_ahead_log(store)
    with store.write() as db:
        db.lock("migrate")
        config = alembic_config()
        config.attributes["connection"] = db.connection()
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            if not isinstance(error.__cause__, ResolutionError):
                raise
            raise UnavailableError(
                "The database was made by a later release of tggan. Upgrade this installation."
            ) from error
        _check_storage_marker(db)


def _check_storage_marker(db: Database) -> None:
    """Leave this database's id in the storage, or refuse a storage that lacks its files."""
    installation = db.scalar(select(InstallationRow)) or InstallationRow(id=new_id("tggan"))
    db.add(installation)
    marker = f"{MARKERS}/{installation.id}"
    if marker in db.store.files.names(MARKERS):
        return
    if any(db.scalar(select(table.id).limit(1)) for table in (DatasetRow, ModelRow)):
        raise UnavailableError(
            "The storage does not hold the files of this database. Give every process the same "
            "TGGAN_STORAGE_URL, or restore the files."
        )
    db.store.files.put(marker, b"")


def _check_sqlite_version() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and tggan needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Use a newer one, or give "
            "TGGAN_DATABASE_URL a Postgres database."
        )


def _use_write_ahead_log(store: Store) -> None:
    # SQLite does not wait for a lock when it changes its journal, so callers take turns.
    with FileLock(store.settings.home / "migrate.lock"), store.read() as db:
        db.connection().exec_driver_sql("PRAGMA journal_mode = WAL")
