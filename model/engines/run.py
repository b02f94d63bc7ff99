"""One training run: its device, time limit, progress, loss curve and checkpoints."""

import json
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from tggan.model.core.progress import History, Progress, Stop, Watcher
from tggan.model.engines import devices

if TYPE_CHECKING:
    import torch

CHECKPOINT_SECONDS = 10.0
Tensors = dict[str, "torch.Tensor"]


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks, rather than fault in fresh pages for every array.

    It raises its thresholds to the size of the largest block freed so far, up to 32 MiB.
    """
    np.empty(31 << 20, dtype=np.uint8)


class Run:
    def __init__(self, seed: int, max_seconds: float | None, watcher: Watcher) -> None:
        keep_freed_memory()
        self.seed = seed
        self.max_seconds = max_seconds or math.inf
        self.stopped: Stop = "converged"
        self.curve: list[dict[str, float]] = []
        self._watcher = watcher
        self._began = self._saved = time.monotonic()
        self._share = 0.0
        self._stage = (0.0, 1.0)
        self._losses: dict[str, float] = {}
        self._device: torch.device | None = None

    @property
    def device(self) -> "torch.device":
        self._device = self._device or devices.best_device()
        return self._device

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def start_torch(self) -> None:
        """Seed torch's global generator, from which networks take their first weights."""
        asked = time.monotonic()
        import torch

        torch.manual_seed(self.seed)
        self._began += time.monotonic() - asked  # loading it takes none of `max_seconds`

    def begin_stage(self, start: float, end: float) -> None:
        """Give the next network this part of the progress bar, and of `max_seconds`."""
        self._stage, self.stopped, self.curve = (start, end), "converged", []

    def advance(self, share: float) -> bool:
        """Report how far the stage is, at every step. False once its time is up."""
        (start, end), spent = self._stage, self.seconds / self.max_seconds
        self._share = min(max(self._share, start + share * (end - start), spent), end)
        self._watcher.report(Progress(self._share, "training", self._losses))
        if spent >= end:
            self.stopped = "max_seconds"
        return spent < end

    def record(self, step: int, **losses: float) -> None:
        """Add a point to the curve."""
        self._losses = {name: value for name, value in losses.items() if math.isfinite(value)}
        self.curve.append({"step": step, "seconds": self.seconds, **self._losses})

    def checkpoint(self, state: Callable[[], Tensors]) -> None:
        """Save `state()` if the last checkpoint is old enough."""
        if time.monotonic() - self._saved >= CHECKPOINT_SECONDS:
            import torch
            from safetensors.torch import save

            tensors = {name: value.cpu().contiguous().clone() for name, value in state().items()}
            own = bytearray(json.dumps([self.seconds, self.curve]).encode())
            tensors["run"] = torch.frombuffer(own, dtype=torch.uint8)
            self._watcher.save_checkpoint(save(tensors))
            self._saved = time.monotonic()

    def resume(self) -> Tensors | None:
        """The state that an earlier attempt saved. Its time counts towards `max_seconds`."""
        checkpoint = self._watcher.last_checkpoint()
        if checkpoint is None:
            return None
        from safetensors.torch import load

        tensors = load(checkpoint)
        seconds, self.curve = json.loads(tensors.pop("run").numpy().tobytes())
        self._began -= seconds
        return tensors

    def history(self) -> History:
        device = self._device.type if self._device else "cpu"
        return History(self.stopped, self.seconds, device, self.curve)
