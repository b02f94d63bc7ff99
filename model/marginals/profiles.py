"""What can be seen of each whole person, as the cells of tables in which a person counts once.

Stored measurements rely on these definitions, so changing one needs a new format.
"""

from typing import Any

import numpy as np

from tggan.model.core.arrays import Floats, Ints, run_starts, sum_by_cell
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.trips import Codes, Trips

PREFIX = "people by "  # of such a table's name
HALF_OCTAVES = np.unique(np.ceil(2 ** (np.arange(1, 40) / 2)))
SHARES = [0.1, 0.18, 0.26, 0.36, 0.49, 0.65, 0.8, 0.999]
RARE_SHARES = [1e-9, 0.04, 0.08, 0.14, 0.22, 0.32, 0.5, 0.999]
EARLY = np.array([0.008, 0.025, 0.05, 0.1, 0.18, 0.3, 0.45, 0.62, 0.8])  # shares of the period
STAYED = np.array([1e-9, 0.1, 0.25, 0.45, 0.65, 0.85])
SPREADS = np.array([0.02, 0.12, 0.3, 0.6, 1.1, 1.7, 2.5, 3.5]) / 24  # shares of the window
STARTS = np.array([7, 8, 9, 10.5, 12, 14, 16, 18, 20]) / 24


class Profiles:
    """`unit` lists the people who have a trip, and each axis has a code for each of them."""

    def __init__(self, binning: Binning, trips: Trips) -> None:
        self._axes: dict[str, tuple[int, Codes]] = {}
        new = np.diff(trips.unit, prepend=-1) != 0
        self.unit, person = trips.unit[new], np.cumsum(new) - 1
        firsts = np.flatnonzero(trips.place == 0)
        owner = person[firsts]
        rows, days = np.bincount(person), np.bincount(owner)
        self._cut("trips", rows, HALF_OCTAVES)
        self._cut("level", rows, binning.levels)
        self._cut("a_day", rows / days, [1.001, 1.3, 1.6, 1.9, 2.2, 2.6, 3.2, 4.5, 8, 16])
        self._add_calendar(binning, trips.window[firsts], owner, days, trips.length[firsts])
        resting = np.bincount(person, binning.rest_day(trips.weekday))
        self._cut("resting", resting / rows, RARE_SHARES)

        start = trips.tick[firsts] / binning.ticks
        usual = _medians(owner, start, days)
        self._cut("start", usual, STARTS)
        self._cut("spread", _medians(owner, np.abs(start - usual[owner]), days), SPREADS)

        nodes, source, target = binning.nodes, trips.source, trips.target
        pair = np.minimum(source, target).astype(np.int64) * nodes + np.maximum(source, target)
        self._cut("favourite", _commonest(person, pair, nodes**2)[1] / rows, SHARES)
        home, at_home = _commonest(owner, source[firsts], nodes)
        self._cut("at_home", at_home / days, SHARES[1:])
        self._axes["home"] = binning.districts, binning.district[binning.zone[home]]
        visits = np.sort(np.r_[person * nodes + source, person * nodes + target])
        places = np.bincount(visits[np.diff(visits, prepend=-1) != 0] // nodes)
        self._cut("places", places, HALF_OCTAVES[:16])
        self._cut("loops", np.bincount(person, trips.loop) / rows, RARE_SHARES)
        if len(binning.typical):
            pace = np.bincount(person, binning.delays(trips, 1.0)) / rows
            self._cut("pace", pace, [-0.25, -0.12, -0.03, 0.05, 0.15, 0.3, 0.55])
        for number, attribute in enumerate(binning.schema.attributes):
            if attribute.per_person:
                size, code = binning.axis(f"group:{number}")
                self._axes[f"group:{number}"] = size, code(trips)[new]

    def shape(self, table: str) -> tuple[int, ...]:
        return tuple(self._axes[name][0] for name in table.removeprefix(PREFIX).split())

    def cells(self, table: str) -> Ints:
        """Each person's position in the flattened table, or -1 where they are not counted."""
        codes = [self._axes[name][1] for name in table.removeprefix(PREFIX).split()]
        cells = np.ravel_multi_index(codes, self.shape(table), mode="clip")
        return np.where(np.min(codes, axis=0) < 0, -1, cells)

    def count(self, table: str) -> Floats:
        return sum_by_cell(self.cells(table), None, self.shape(table))

    def _add_calendar(
        self, binning: Binning, window: Ints, owner: Ints, days: Ints, lengths: Codes
    ) -> None:
        first, last = binning.windows[[0, -1]]
        starts, span = run_starts(days), last - first + 1
        self._cut("joined", window[starts] - first, np.unique(np.ceil(EARLY * span)))
        self._cut("left", last - window[starts + days - 1], np.unique(np.ceil(EARLY * span)))
        stayed = window[starts + days - 1] - window[starts]
        self._cut("stayed", stayed, np.unique(np.ceil(STAYED * span)))
        gaps = np.diff(window, prepend=0)
        gaps[starts] = 0
        longest = np.maximum.reduceat(gaps, starts) if len(starts) else gaps
        self._cut("longest_gap", longest, np.r_[1, HALF_OCTAVES[span > HALF_OCTAVES][:14]])
        monday = first - binning.schema.timeline.weekday_kind(binning.windows[:1])
        new_week = np.diff((window - monday) // 7, prepend=0) != 0
        new_week[starts] = True
        weeks = np.unique(np.ceil(np.arange(1, 10) / 9.01 * span / 7)) + 1
        self._cut("weeks", np.bincount(owner, new_week), weeks)
        week, busiest = np.cumsum(new_week) - 1, np.zeros(len(days))
        np.maximum.at(busiest, owner[new_week], np.bincount(week, lengths))
        self._cut("busiest_week", busiest, HALF_OCTAVES[:13])

    def _cut(self, name: str, values: Floats | Ints, cuts: Any) -> None:
        self._axes[name] = len(cuts) + 1, np.searchsorted(cuts, values, side="right")


def _medians(owner: Ints, shares: Floats, counts: Ints) -> Floats:
    """Of each owner's values, which lie from 0 to 1."""
    scale = 2**24  # whole numbers, so that a person's result does not depend on their number
    ordered = np.sort(owner * 2 * scale + (shares * scale).astype(np.int64)) % (2 * scale)
    starts = run_starts(counts)
    return np.asarray(
        (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / (2 * scale)
    )


def _commonest(owner: Ints, values: Codes, size: int) -> tuple[Ints, Ints]:
    """Each owner's commonest value, and how often they have it."""
    both, counts = np.unique(owner * size + values, return_counts=True)
    starts = np.flatnonzero(np.diff(both // size, prepend=-1))
    best = counts * size + both % size
    times, value = np.divmod(np.maximum.reduceat(best, starts) if len(starts) else best, size)
    return value, times
