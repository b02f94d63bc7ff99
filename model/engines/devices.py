"""Where networks run. Only a network needs torch, so it is imported when one first asks here."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

_restoring: ContextVar[ExitStack | None] = ContextVar("restoring", default=None)


def best_device() -> "torch.device":
    import torch

    _limit_threads()
    return torch.device(_device_type())


@cache
def _device_type() -> str:
    """torch also calls a GPU available that is too old for its kernels, so one is tried."""
    import torch

    if not torch.cuda.is_available():
        return "cpu"
    try:
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        if "no kernel image" not in str(error):
            raise
        return "cpu"
    return "cuda"


def waits_are_free(device: "torch.device") -> bool:
    """Whether Python can read a result at no cost. With a GPU, it first waits for all its work."""
    return device.type == "cpu"


@contextmanager
def one_thread() -> Iterator[None]:
    """Networks this small gain nothing from more. Afterwards the caller gets its threads back."""
    with ExitStack() as restoring:
        restoring.callback(_restoring.reset, _restoring.set(restoring))
        _limit_threads()
        yield


def _limit_threads() -> None:
    torch, restoring = sys.modules.get("torch"), _restoring.get()
    if torch and restoring and (threads := torch.get_num_threads()) > 1:
        restoring.callback(torch.set_num_threads, threads)
        torch.set_num_threads(1)
