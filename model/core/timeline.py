"""Windows of time, and the grid of ticks inside them."""

from dataclasses import dataclass

import numpy as np

from tggan.model.core.arrays import Floats, Ints

HOUR, DAY, WEEK = 3600, 86_400, 604_800


@dataclass(frozen=True)
class Timeline:
    """Tick `t` of window `w` is the time `origin + (w * stride + t) * step`.

    `ticks` exceeds `stride` only where given samples reach past the start of the next window.
    """

    calendar: bool  # whether times are local wall-clock seconds since 1970
    origin: float
    step: float
    stride: int
    ticks: int
    day_starts: int = 0  # seconds after midnight

    @property
    def length(self) -> float:
        """The time from one window's start to the next."""
        return self.stride * self.step

    @property
    def day_ticks(self) -> int | None:
        """Ticks in a day, where a window holds several whole days."""
        per_day = DAY / self.step
        whole = abs(per_day - round(per_day)) < 1e-9 * per_day
        several = self.calendar and whole and 1 <= round(per_day) < self.stride
        return round(per_day) if several and self.stride % round(per_day) == 0 else None

    @property
    def cycle(self) -> int:
        """Ticks until the clock repeats: a day, or else the window."""
        return self.day_ticks or self.ticks

    @property
    def kind_sizes(self) -> tuple[int, ...]:
        """How many values each column of `kinds` can take."""
        if not self.calendar or self.length > DAY + 1e-3:
            return ()
        return (7,) if self.length > DAY - 1e-3 else (7, 24)

    def time(self, window: Ints, tick: Ints | int = 0) -> Floats:
        return self.origin + (window * self.stride + tick) * self.step

    def position(self, time: Floats) -> Ints:
        """Ticks since the origin, to the nearest one."""
        return np.rint((time - self.origin) / self.step).astype(np.int64)

    def weekday(self, window: Ints) -> Ints:
        """Of each window's first day, with Monday as 0."""
        return (np.floor(self.time(window) - self.day_starts).astype(np.int64) // DAY + 3) % 7

    def weekday_kind(self, window: Ints) -> Ints:
        """The weekday where windows differ by it, and otherwise 0."""
        return self.weekday(window) if self.kind_sizes else np.zeros_like(window)

    def kinds(self, window: Ints) -> Ints:
        """(windows, len(kind_sizes)): the weekday of short windows, and the hour of shorter."""
        kinds = np.empty((len(window), len(self.kind_sizes)), np.int64)
        if self.kind_sizes:
            kinds[:, 0] = self.weekday(window)
        if len(self.kind_sizes) > 1:
            kinds[:, 1] = self.time(window) // HOUR % 24
        return kinds
