"""Bringing the database up to this release."""

import fcntl

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import select

from tggan.store.database import Store
from tggan.store.errors import UnavailableError
from tggan.store.tables import InstallationRow, new_id

INSTALLATION_FILE = "installation"


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "tggan.migrations:.")
    return config


def migrate(store: Store) -> None:
    """Any number of processes may call this at once. It changes all or nothing."""
    if store.engine.name == "sqlite":
        _use_write_ahead_log(store)
    with store.write() as db:
        db.lock("migrate")
        config = alembic_config()
        config.attributes["connection"] = db.connection()
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise UnavailableError(
                "The database was made by a later release of tggan. Upgrade this installation."
            ) from error
        if db.scalar(select(InstallationRow)) is None:
            installation = InstallationRow(id=new_id("tggan"))
            db.add(installation)
            # Storage that another database has filled is not ours to sweep.
            if not store.files.folders(""):
                store.files.put(INSTALLATION_FILE, installation.id.encode())


def _use_write_ahead_log(store: Store) -> None:
    # SQLite does not wait for a lock when it changes its journal, so callers take turns.
    with (store.settings.home / "migrate.lock").open("w") as lock, store.read() as db:
        fcntl.flock(lock, fcntl.LOCK_EX)
        db.connection().exec_driver_sql("PRAGMA journal_mode = WAL")
