"""One fork server, from which workers and the readers of uploads start.

They share its imported modules, so each starts at once and adds little memory. Those modules must
neither compute with polars, which starts its threads, nor draw a random number as they load.
"""

import gc
import importlib
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing import forkserver, resource_tracker, util
from multiprocessing.process import BaseProcess
from pathlib import Path

from sqlalchemy.orm import configure_mappers

# What a process gives as its exit code once the server is gone, and cannot tell the real one.
SERVER_LOST = 255

_context = multiprocessing.get_context("forkserver")
_spawn = util.spawnv_passfds
_modules: list[str] = []


def preload(*modules: str) -> None:
    """Have the server import these, if it has yet to start."""
    _modules.extend(name for name in modules if name not in _modules)
    _context.set_forkserver_preload(_modules)


def start_as_copy(*modules: str) -> None:
    """Import these, and start the server as a copy of this process, so that it shares them too.

    Call it before any thread starts or any connection opens.
    """
    preload(*modules)
    os.environ["PYTHONSAFEPATH"] = "1"  # or a new interpreter imports from the working folder
    if sys.platform != "linux":
        forkserver.ensure_running()
        return
    for name in modules:
        importlib.import_module(name)
    configure_mappers()
    gc.freeze()  # a collection writes to every object that it visits, which copies its page
    resource_tracker.ensure_running()
    # multiprocessing has no option for this. It would start a new interpreter.
    util.spawnv_passfds = partial(_copy, _descriptors())
    try:
        forkserver.ensure_running()
    finally:
        util.spawnv_passfds = _spawn


def fork(target: Callable[..., object], *arguments: object, daemon: bool = False) -> BaseProcess:
    """A running process. If the server is not running, this starts it and waits for it."""
    process = _context.Process(target=target, args=arguments, daemon=daemon)
    process.start()
    return process


def set_name(name: str) -> None:
    """What Linux calls this process, as in top. Its command line stays that of its parent."""
    with suppress(OSError):
        Path("/proc/self/comm").write_text(name)


def _descriptors() -> set[int]:
    listed = list(Path("/proc/self/fd").iterdir())
    return {int(path.name) for path in listed if path.is_symlink()}  # not the listing's own


def _copy(older: set[int], _: object, command: Sequence[str], passed: Sequence[int]) -> int:
    """Run `python -c PROGRAM` in a fork, and give its process id."""
    if pid := os.fork():
        return pid
    try:
        for descriptor in _descriptors() - older - set(passed):
            os.close(descriptor)  # the parent's end of the pipe by which the server sees it end
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        util.spawnv_passfds = _spawn
        set_name("tggan-forks")
        gc.enable()
        exec(command[-1], {})
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
