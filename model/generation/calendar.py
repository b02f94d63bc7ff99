"""For a date outside the training period, choose a typical training window (its donor)."""

import numpy as np

from tggan.model.core.arrays import Floats, Ints, places_in_runs
from tggan.model.core.hashing import combine, uniform
from tggan.model.core.timeline import WEEK, Timeline

NO_DONOR = -1  # the donor of a window that stays empty
SEEN_ENOUGH = 2  # a kind of window that was empty this often is taken to be always empty
USUALLY_ACTIVE = 0.7  # a kind active this often is always active: its empty ones were holidays
LONG_GAP = 20  # times the usual distance between windows with edges
MOST_WINDOWS_TO_SURVEY = 1_000_000
KINDS = 7 * 24


def typical_donors(timeline: Timeline, known: Ints, edges: Floats, wanted: Ints, seed: int) -> Ints:
    """For each wanted window, a position in `known`, the training windows that have `edges`.

    It is one of the same kind, from the middle half by volume, so that no holiday is copied to an
    ordinary day. It does not depend on which other windows are wanted.
    """
    donors, waiting = np.full(len(wanted), NO_DONOR), np.ones(len(wanted), dtype=bool)
    period, keys = _period(timeline, known), combine(seed, wanted)
    strata = (_strata(timeline, windows) for windows in (known, period, wanted))
    for of_known, of_period, of_wanted in zip(*strata, strict=True):
        seen = np.bincount(of_period, minlength=KINDS)
        active = np.bincount(of_known, minlength=KINDS) / seen.clip(1)
        for kind in np.unique(of_wanted[waiting]):
            pool = np.flatnonzero(of_known == kind)
            if len(pool) == 0 and seen[kind] < SEEN_ENOUGH:
                continue
            those = np.flatnonzero(waiting & (of_wanted == kind))
            waiting[those] = False
            if active[kind] < USUALLY_ACTIVE:
                those = those[uniform(keys[those], 1) < active[kind]]
            pool = pool[np.argsort(edges[pool], kind="stable")]
            middle = pool[len(pool) // 4 : len(pool) - len(pool) // 4]
            donors[those] = middle[(uniform(keys[those], 2) * len(middle)).astype(np.int64)]
    return donors


def _period(timeline: Timeline, known: Ints) -> Ints:
    """All windows of the training period, empty ones too, except long gaps in the upload."""
    distances = np.diff(known, append=known[-1] + 1)
    weeks = 2 * WEEK / timeline.length if timeline.calendar else 0
    longest = min(
        max(LONG_GAP * np.median(distances), weeks), MOST_WINDOWS_TO_SURVEY / len(known) + 1
    )
    distances[distances > longest] = 1
    return np.repeat(known, distances) + places_in_runs(distances)


def _strata(timeline: Timeline, windows: Ints) -> list[Ints]:
    """Ever coarser classes of windows: weekday and hour, weekend and hour, hour, one class."""
    kinds = np.pad(timeline.kinds(windows), ((0, 0), (0, 2 - len(timeline.kind_sizes))))
    weekday, hour = kinds.T
    return [weekday * 24 + hour, (weekday >= 5) * 24 + hour, hour, 0 * hour]
