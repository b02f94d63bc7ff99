"""The samples of a request, and their division among copies of the roster."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tggan.model.core.arrays import Floats, Ints, run_starts


class Quotas(NamedTuple):
    """How many samples a copy of the roster has in a window. Each is (quotas,)."""

    window: Ints
    weekday: Ints
    copy: Ints
    seats: Floats  # the share of the copy's seats that are in use
    samples: Ints


@dataclass(frozen=True)
class Slots:
    """Samples to draw, in order. A window has `volume * scale + offset` in all, rounded down."""

    window: Ints  # (samples,) as are the other arrays
    like: Ints  # the window of the training period that it resembles
    number: Ints  # within its window
    total: Ints  # of its window
    volume: Floats  # its window's samples in the real population
    offset: Floats
    scale: float
    seed: int
    thinned: bool  # whether a small size leaves out samples of all people, or else whole people

    def quotas(self, copies: float, weekday: Ints) -> tuple[Quotas, Ints]:
        """Those that the slots belong to, and each slot's position among all their samples.

        The real population is `copies` of the roster.
        """
        each, last = self.volume / copies, np.ceil(self.scale * copies - 1e-9).clip(1) - 1
        copy = (np.ceil((self.number + 1 - self.offset) / each) - 1).clip(0, last)
        first = np.minimum(np.floor(each * copy + self.offset), self.number)
        end = np.where(copy == last, self.total, np.floor(each * (copy + 1) + self.offset))
        starts = np.flatnonzero(np.diff(self.window, prepend=np.nan) != 0)
        starts = np.union1d(starts, np.flatnonzero(np.diff(copy)) + 1)
        place = (self.number - first).astype(np.int64)
        samples = np.maximum.reduceat(np.maximum(end - first, place + 1), starts).astype(np.int64)
        seats = np.where(self.thinned, 1, self.scale * copies - copy[starts])
        window, copy = self.window[starts], copy[starts].astype(np.int64)
        before = run_starts(samples).repeat(np.diff(starts, append=len(place)))
        return Quotas(window, weekday[starts], copy, seats, samples), before + place
