"""Run a function in a subprocess.

Reading a large file takes gigabytes and many seconds. A subprocess holds no lock that other
requests need, gives all its memory back, and cannot take the service down when it runs out.
"""

import errno
import os
import signal
import tempfile
from collections.abc import Callable
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import anyio
import structlog
from anyio import to_thread

from tggan.model.errors import InputError
from tggan.service.http.problems import Problem
from tggan.store.backend import forking
from tggan.store.errors import DiskFullError, UnavailableError
from tggan.store.logs import configure_logging

Result = TypeVar("Result")

NICENESS = 5
EXIT_SECONDS = 5


async def run_in_subprocess(function: Callable[[], Result], scratch: Path) -> Result:
    """What `function` returns or raises. Its temporary files go to `scratch`, even if it dies."""
    receiver, sender = Pipe(duplex=False)
    with receiver:
        with sender:
            start = partial(forking.fork, _answer, function, scratch, sender, daemon=True)
            process = await to_thread.run_sync(start)
        try:
            await anyio.wait_readable(receiver)
            os.set_blocking(receiver.fileno(), True)  # uvloop leaves it non-blocking
            result, error = await to_thread.run_sync(receiver.recv)
        except EOFError:
            await to_thread.run_sync(process.join, EXIT_SECONDS)
            raise _death(process.exitcode) from None
        finally:
            process.kill()
            with anyio.CancelScope(shield=True):
                await to_thread.run_sync(process.join)
    if error:
        raise _no_memory() if isinstance(error, MemoryError) else error
    return result  # type: ignore[no-any-return]


def _death(code: int | None) -> Problem:
    """The kernel ends a process that takes too much memory with SIGKILL."""
    if code == -signal.SIGKILL:
        return _no_memory()
    how = f"the signal {signal.strsignal(-code)}" if code and code < 0 else f"exit code {code}"
    structlog.get_logger("tggan.api").error("reading crashed", exit_code=code)
    return Problem(
        500,
        f"The process that read the file crashed, with {how}. Nothing was stored. Export the file "
        "again, or in another format.",
    )


def _no_memory() -> Problem:
    return Problem(
        413,
        "The process that read the file died, most likely for want of memory. Nothing was "
        "stored. Send fewer rows or columns, or give the service more memory.",
    )


def _answer(function: Callable[[], Any], scratch: Path, sender: Connection) -> None:
    tempfile.tempdir = str(scratch)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(NICENESS)
    try:
        sender.send((function(), None))
    except (InputError, UnavailableError, FileNotFoundError) as error:
        sender.send((None, error))
    except MemoryError:
        sender.send((None, MemoryError()))
    except BaseException as error:  # a panic in a library written in Rust is no Exception
        if os.strerror(errno.ENOSPC) in str(error):
            sender.send((None, DiskFullError()))
            return
        configure_logging()
        structlog.get_logger("tggan.api").error("reading failed", exc_info=error)
        sender.send((None, RuntimeError("The parsing subprocess failed, and has logged why.")))
