"""Tell an outage, which is waited out, from an error of our own, which a retry would repeat."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from obstore.exceptions import BaseError, InvalidPathError, NotSupportedError
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from tggan.store.errors import DatabaseDownError, DiskFullError, UnavailableError

READ_ONLY_MESSAGE = (
    "The database is read-only, as a standby is after a failover. Try again shortly, or point "
    "TGGAN_DATABASE_URL at one that can be written."
)

# The beginnings of SQLite's error names and of Postgres's SQLSTATEs. The drivers' own classes say
# too little: to SQLite's, a syntax error is an OperationalError.
FULL = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100")
READ_ONLY = ("SQLITE_READONLY", "25006")
TRANSIENT = (
    *("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_NOMEM", "SQLITE_PROTOCOL"),
    "08",  # the connection failed
    "40",  # rolled back in favour of another transaction
    "53",  # out of memory or connections
    "55P03",  # the operator's lock_timeout
    "57",  # shut down, or cancelled by the operator
    "58",  # the server's disk failed
)

BAD_CALLS = (errno.EBADF, errno.EINVAL, errno.EISDIR, errno.ENAMETOOLONG)
BAD_REQUESTS = re.compile(r"<Code>(EntityToo|InvalidPart|InvalidRange|KeyTooLong|MalformedXML)")


@contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except PoolTimeoutError as error:
        raise DatabaseDownError from error
    except DBAPIError as error:
        code = _code(error.orig)
        if code.startswith(FULL):
            raise DiskFullError from error
        if code.startswith(READ_ONLY):
            raise DatabaseDownError(READ_ONLY_MESSAGE) from error
        # A connection that could not be made has neither a code nor a statement.
        unreached = isinstance(error, OperationalError) and not code and error.statement is None
        if unreached or error.connection_invalidated or code.startswith(TRANSIENT):
            raise DatabaseDownError from error
        raise


def reconnect_if_read_only(context: ExceptionContext) -> None:
    """After a failover, the pool's connections lead to the old primary, and new ones may not."""
    if _code(context.original_exception).startswith(READ_ONLY):
        context.is_disconnect = True


@contextmanager
def storage_errors() -> Iterator[None]:
    """Turn a failure of the disk or the object store into an error that names it."""
    try:
        yield
    except (FileNotFoundError, InvalidPathError, NotSupportedError):
        raise
    except (BaseError, OSError) as error:
        if _is_any(error, errno.ENOSPC, errno.EDQUOT):
            raise DiskFullError from error
        if _is_any(error, *BAD_CALLS) or BAD_REQUESTS.search(str(error)):
            raise RuntimeError("The file storage refused a call as invalid.") from error
        raise UnavailableError(
            "The file storage does not answer, or refuses. Check TGGAN_STORAGE_URL and its keys."
        ) from error


def _code(error: BaseException | None) -> str:
    return getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""


def _is_any(error: Exception, *numbers: int) -> bool:
    """obstore gives the system's error only as text."""
    return any(os.strerror(number) in str(error) for number in numbers)
