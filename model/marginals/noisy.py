"""A noisy table, and estimates of the counts beneath it. These cost no privacy."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr

from tggan.model.core.arrays import Floats, Mask

SURE = 4.5  # standard deviations that noise alone hardly ever reaches
BOUNDING = 2**0.5  # a table's error over its noise, since a bound's bias is about as large
MINORITY = 0.1
FAINT = 2.0
BLUR = 0.8  # in bins
TRUST = 2.0
TAPER = 0.4  # from the last clear bin to the next, after which it falls faster


@dataclass(frozen=True)
class Noisy:
    """Counts with Gaussian noise of standard deviation `sigma`, which is 0 if they are exact."""

    values: Floats
    sigma: float

    def last_voted(self, minority: float = MINORITY) -> int:
        """Of a vote on ordered choices, the last one that more than a small minority needs."""
        clear = self.values > max(SURE * self.sigma, minority * self.values.max())
        return int(np.flatnonzero(clear)[-1] if clear.any() else self.values.argmax())

    def extent(self, sure: float = SURE) -> int:
        """How many cells of a histogram come before its empty tail.

        Noise far out in a tail does great harm, so a faint cell counts only next to a clear one.
        """
        clear = (self.values > sure * self.sigma) | (self.values == self.values.max())
        end = int(np.flatnonzero(clear)[-1]) + 1
        return end + int(np.r_[self.values[end:] > FAINT * self.sigma, False].argmin())

    def discoveries(self, false_share: float) -> Mask:
        """The cells that are not empty, but for about `false_share` of them.

        By the adaptive false discovery rate (Storey 2002): empty cells are half below zero.
        """
        if not self.sigma:
            return self.values > 0
        from scipy.stats import false_discovery_control  # slow to import, and seldom needed

        empty = min((2 * np.count_nonzero(self.values < 0) + 1) / len(self.values), 1)
        rates = empty * false_discovery_control(ndtr(-self.values / self.sigma))
        return np.asarray((rates < false_share) & (self.values > self.sigma / 2))

    def summed(self, axis: int) -> "Noisy":
        return Noisy(self.values.sum(axis), self.sigma * float(np.sqrt(self.values.shape[axis])))

    def shrunk(self, prior: Floats, trust: float) -> Floats:
        """The posterior mode of each log count, under a gamma prior of shape `trust`.

        It is the prior where noise drowns a count, and the noisy value where it does not.
        """
        if not self.sigma:
            return self.values
        pull = trust * self.sigma**2
        centre = self.values - pull / np.maximum(prior, 1e-4 * self.sigma)
        return np.asarray((centre + np.sqrt(centre**2 + 4 * pull)) / 2)

    def cleaned(self, ordered: tuple[int, ...] = ()) -> Floats:
        """Positive counts, near zero where neither a cell nor its neighbours stand out.

        Cells are neighbours along the `ordered` axes.
        """
        local, sigma = self.values, self.sigma
        if not sigma:
            return local
        for axis in ordered:
            local = gaussian_filter1d(local, BLUR, axis, mode="nearest")
            sigma /= np.sqrt(2 * np.sqrt(np.pi) * BLUR)
        standing = np.maximum(local / (FAINT * sigma), 0) ** 4
        return self.shrunk(local * standing / (1 + standing), TRUST)

    def shares(self, ordered: tuple[int, ...] = ()) -> Floats:
        """Along the last axis. A row that is lost in the noise follows all rows together."""
        counts = self.cleaned(ordered)
        overall = counts.reshape(-1, counts.shape[-1]).sum(0)
        overall = overall + 1e-12 * (overall.sum() == 0)
        counts = counts + max(FAINT * self.sigma, 1e-6) * overall / overall.sum()
        return np.asarray(counts / counts.sum(-1, keepdims=True))

    def clear_cells(self) -> int:
        """As `extent`, but a cell also counts if it stands out together with its neighbours."""
        around = np.convolve(self.values, np.ones(3))[1:-1] / np.sqrt(3)
        return max(self.extent(), 1 + int(np.flatnonzero(around > 4 * self.sigma).max(initial=0)))

    def tapered(self) -> "Noisy":
        """A histogram whose tail falls steadily from where it is lost in the noise."""
        if not self.sigma:
            return self
        end = self.clear_cells()
        counts, steps = self.cleaned((0,)), np.arange(1, len(self.values) - end + 1)
        tail = np.minimum(counts[end:], counts[end - 1] * TAPER ** (steps**1.5))
        return Noisy(np.r_[self.values[:end], tail], self.sigma)

    def joined(self, other: "Noisy") -> "Noisy":
        """Two measurements of the same counts as one."""
        if not self.sigma:
            return self
        mine = other.sigma**2 / (self.sigma**2 + other.sigma**2)
        return Noisy(mine * self.values + (1 - mine) * other.values, self.sigma * mine**0.5)
