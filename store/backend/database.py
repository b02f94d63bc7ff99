"""Transactions on SQLite or Postgres, and the files and broker that go with them."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from sqlalchemy import (
    URL,
    CursorResult,
    Delete,
    Engine,
    ScalarResult,
    Select,
    Update,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.orm import Session

from tggan.store.backend.broker import Broker
from tggan.store.backend.clock import NOW
from tggan.store.backend.files import Files
from tggan.store.backend.outages import READ_ONLY_MESSAGE, database_errors, reconnect_if_read_only
from tggan.store.errors import DatabaseDownError, NotFoundError, UnavailableError
from tggan.store.settings import Settings
from tggan.store.tables import Queue, Row

AnyRow = TypeVar("AnyRow", bound=Row)
# A machine that is lost in the middle of a transaction would keep its locks for hours.
IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = '30s'"


class Database(Session):
    """One transaction. Its rows can still be read after it has ended."""

    def __init__(self, store: "Store") -> None:
        super().__init__(store.engine, expire_on_commit=False)
        self.store = store
        self.after_commit: list[Callable[[], object]] = []  # run once the commit has succeeded

    def now(self) -> float:
        return self.execute(select(NOW)).scalar_one()

    def require_writable(self) -> None:
        """It writes nothing, so it never waits for a writer."""
        engine = self.store.engine
        if engine.name == "sqlite":
            self.now()
            writable = os.access(str(engine.url.database), os.W_OK)
        else:
            writable = self.scalar(select(func.current_setting("transaction_read_only"))) == "off"
        if not writable:
            self.invalidate()  # a new connection may reach the new primary
            raise DatabaseDownError(READ_ONLY_MESSAGE)

    def find(self, table: type[AnyRow], key: str, lock: bool = False) -> AnyRow:
        """The row, or NotFoundError. A locked row is fresh, and stays so until the commit."""
        # This mode leaves others free to add rows that refer to it.
        mode = {"key_share": True} if lock else None
        row = None
        if "\0" not in key:  # Postgres refuses to compare such text
            row = self.get(table, key, with_for_update=mode, populate_existing=lock)
        if row is None:
            raise NotFoundError(table.__tablename__.removesuffix("s"), key)
        return row

    def locked(self, rows: Select[AnyRow], skip_locked: bool = False) -> ScalarResult[AnyRow]:
        """Lock the rows until the commit, and refresh any that this transaction read before.

        A stale row would lose writes: setting a column to the value that it shows writes nothing.
        """
        locking = rows.with_for_update(skip_locked=skip_locked)
        return self.scalars(locking.execution_options(populate_existing=True))

    def changes(self, statement: Update | Delete) -> bool:
        """Run it, and say whether it met a row. Use this for RETURNING, which old SQLite lacks."""
        return bool(cast(CursorResult[Any], self.execute(statement)).rowcount)

    def lock(self, name: str) -> None:
        """Wait for any other transaction that locked this name. SQLite has one writer anyway."""
        if self.store.engine.name == "postgresql":
            self.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))

    def wake(self, queue: Queue, times: int = 1) -> None:
        """Wake workers after the commit."""
        self.after_commit.append(lambda: self.store.broker.wake(queue, times))

    def discard(self, folder: str) -> None:
        """Delete a folder after the commit. If that fails, the sweep finds it."""
        self.after_commit.append(lambda: self.store.files.delete_folder(folder))


class Store:
    """The database, files and broker. One for each process; threads may share it."""

    def __init__(self, settings: Settings) -> None:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.engine = _engine(settings)
        self.files = Files(settings)
        self.broker = Broker(settings.broker_url)

    @contextmanager
    def read(self) -> Iterator[Database]:
        """A transaction that never waits for a writer, and never commits."""
        with database_errors(), Database(self) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Database]:
        """Commits unless the block raises. Keep it short: on SQLite, all other writers wait."""
        with database_errors(), Database(self) as db:
            if self.engine.name == "sqlite":
                db.connection().exec_driver_sql("BEGIN IMMEDIATE")
            else:
                db.connection().exec_driver_sql(IDLE_TIMEOUT)
            yield db
            db.commit()
        for action in db.after_commit:
            with suppress(UnavailableError, FileNotFoundError):
                action()

    def close(self) -> None:
        self.engine.dispose()
        self.broker.close()


def _engine(settings: Settings) -> Engine:
    own = URL.create("sqlite", database=str(settings.home / "tggan.db"))
    url = make_url(settings.database_url or own)
    # Parameters can hold row values, which must not reach a log.
    shared: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": 10}
    if url.get_backend_name() == "sqlite":
        with suppress(FileExistsError):
            Path(str(url.database)).touch(mode=0o600, exist_ok=False)
        engine = create_engine(url, connect_args={"timeout": 30}, **shared)
        event.listen(engine, "connect", _prepare_sqlite)
    else:
        # Behind PgBouncer, each transaction may get another session, which has prepared nothing.
        options = {"connect_timeout": 5, "tcp_user_timeout": 15_000, "prepare_threshold": None}
        url = url.set(drivername="postgresql+psycopg")
        engine = create_engine(url, connect_args=options, pool_pre_ping=True, **shared)
    event.listen(engine, "handle_error", reconnect_if_read_only)
    return engine


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"
    )
