"""Progress and checkpoint callbacks."""

from dataclasses import dataclass, field
from typing import Literal

Stop = Literal["converged", "max_seconds", "max_steps", "diverged"]


@dataclass(frozen=True)
class Progress:
    share: float  # of the whole work, from 0 to 1; it never falls
    stage: str
    losses: dict[str, float] = field(default_factory=dict)  # finite


@dataclass(frozen=True)
class History:
    """How a training went. Each point of `curve` has `step`, `seconds` and the losses then."""

    stopped: Stop
    seconds: float
    device: str
    curve: list[dict[str, float]]


class Watcher:
    """Callbacks for progress and checkpoints. These do nothing; a worker overrides them."""

    def report(self, progress: Progress) -> None:
        """Called at every step, so it must be cheap. Raising from it ends the work."""

    def save_checkpoint(self, checkpoint: bytes) -> None:
        """Replace the last checkpoint with this one."""

    def last_checkpoint(self) -> bytes | None:
        return None
