"""Split edges into training and validation sets, and choose samples for calibration."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.samples import HELD_OUT_EVERY, Samples

# Training visits a few million edges, so more would add nothing. Count tables use them all.
MOST_TRAINING, MOST_VALIDATION = 2_000_000, 16_000
BLOCKS, FEWEST_EDGES_TO_HOLD_OUT = 100, 200
CALIBRATION_EDGES, CALIBRATION_STEPS = 300_000, 500


@dataclass(frozen=True)
class Split:
    owner: Ints  # (edges,) each edge's person, or else its sample or block of edges
    learned: Mask  # (edges,) all but the held-out ones
    seen: Ints  # the edges given to a network: learned ones, in whole owners, then held-out ones
    training: Ints  # positions in `seen` of the training edges
    validation: Ints  # and of the validation edges; the same, if the data is too small to split

    @classmethod
    def of(cls, samples: Samples) -> Self:
        edges, rng = len(samples.tick), np.random.default_rng(0)
        if samples.held_out.any():
            owner = samples.sample if samples.unit is None else samples.unit[samples.sample]
            learned = ~samples.held_out[samples.sample]
        else:
            owner = np.arange(edges) * BLOCKS // edges
            learned = (owner % HELD_OUT_EVERY != 4) | (edges < FEWEST_EDGES_TO_HOLD_OUT)
        share = MOST_TRAINING / np.count_nonzero(learned)
        training = np.flatnonzero(learned & (rng.random(owner.max() + 1) < share)[owner])
        seen = np.r_[training, np.sort(rng.permutation(np.flatnonzero(~learned))[:MOST_VALIDATION])]
        first, rest = np.split(np.arange(len(seen)), [len(training)])
        return cls(owner, learned, seen, first, rest if len(rest) else first)


def calibration_samples(samples: Samples) -> Samples:
    """A random subset of short samples, which are generated again to calibrate a network."""
    short = np.random.default_rng(0).permutation(
        np.flatnonzero(samples.lengths <= CALIBRATION_STEPS)
    )
    kept = short[np.cumsum(samples.lengths[short]) <= CALIBRATION_EDGES]
    return samples.keep_samples(np.isin(np.arange(len(samples.lengths)), kept))
