"""Which training window each requested window takes its volume and shape from."""

import numpy as np

from tggan.model.arrays import Floats, Ints
from tggan.model.timeline import Timeline

NOBODY = -1  # the donor of a window that stays empty
SEEN_ENOUGH = 2  # a kind of window that was empty this often is taken to be always empty
MOST_WINDOWS_TO_SURVEY = 100_000


def choose_donors(
    timeline: Timeline, known: Ints, edges: Floats, wanted: Ints, rng: np.random.Generator
) -> Ints:
    """For each wanted window, a position in `known`, the training windows that have `edges`.

    Inside the training period a window is its own donor. Outside, it takes a typical one of its
    kind: one from the middle half by volume, so that no holiday is copied to an ordinary day.
    """
    position = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    donors = np.where(known[position] == wanted, position, NOBODY)
    waiting = (wanted < known[0]) | (wanted > known[-1])
    if not waiting.any():
        return donors
    period = np.arange(max(known[0], known[-1] - MOST_WINDOWS_TO_SURVEY), known[-1] + 1)
    likenesses = (_likenesses(timeline, windows) for windows in (known, period, wanted))
    for of_known, of_period, of_wanted in zip(*likenesses, strict=True):
        size = 7 * 24
        seen = np.bincount(of_period, minlength=size)
        active = np.bincount(of_known[known >= period[0]], minlength=size) / seen.clip(1)
        for kind in np.unique(of_wanted[waiting]):
            pool = np.flatnonzero(of_known == kind)
            if len(pool) == 0 and seen[kind] < SEEN_ENOUGH:
                continue
            those = np.flatnonzero(waiting & (of_wanted == kind))
            waiting[those] = False
            # Against the most regular kind, so that a hole in the upload empties no later day.
            those = those[rng.random(len(those)) < active[kind] / active.max()]
            pool = pool[np.argsort(edges[pool], kind="stable")]
            donors[those] = rng.choice(
                pool[len(pool) // 4 : len(pool) - len(pool) // 4], len(those)
            )
    return donors


def _likenesses(timeline: Timeline, windows: Ints) -> list[Ints]:
    """Ever looser ways for windows to be alike: weekday and hour, weekend or not, hour, none."""
    kinds = np.pad(timeline.kinds(windows), ((0, 0), (0, 2 - len(timeline.kind_sizes))))
    weekday, hour = kinds.T
    return [weekday * 24 + hour, (weekday >= 5) * 24 + hour, hour, 0 * hour]
