"""A stage of a training run, with its share of the progress bar and of the time limit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from torch import Tensor

from tggan.model.engines.run import Run


@dataclass(frozen=True)
class Stage:
    run: Run
    start: float = 0.0
    end: float = 1.0

    def part(self, start: float, end: float) -> Self:
        return replace(self, start=self._place(start), end=self._place(end))

    def each(self, count: int) -> Iterator[int]:
        """0 to `count` - 1, reporting progress but ignoring the time limit."""
        for index in range(count):
            self.run.advance(self._place(index / count))
            yield index

    def through(self, items: range) -> Iterator[int]:
        return (items[index] for index in self.each(len(items)))

    def steps(self, count: int) -> Iterator[tuple[int, float]]:
        """Each step and the share done, by steps or by time. There is always a first step."""
        began = self.run.seconds
        allowed = max(self.end * self.run.max_seconds - began, 1e-9)
        for step in self.each(count):
            spent = (self.run.seconds - began) / allowed if step else 0.0
            if spent >= 1:
                self.run.stopped = "max_seconds"
                return
            yield step, max(step / count, spent)

    def record(self, step: int, steps: int, name: str, loss: Tensor) -> None:
        """Put about twenty of a training's losses on the run's curve."""
        if step % max(steps // 20, 1) == 0:
            self.run.record(step, **{name: loss.item()})

    def _place(self, share: float) -> float:
        return self.start + share * (self.end - self.start)
