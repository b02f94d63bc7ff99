"""Count the distances between a unit's consecutive points: within each trip, and to the next.

A leg joins two such points. It has a kind and a class of distance, and each table is a function of
those two. Stored measurements rely on these definitions, so changing one needs a new format.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.geo import km_between

STEPS = 3  # classes in an octave, of distance and of duration
SHORTEST_KM, SHORTEST_SECONDS = 0.025, 30.0
SAME_POINT, DISTANCES = 0, 62  # class 1 is for anything else that is nearer than `SHORTEST_KM`
# The kinds: a trip, by its class of duration or with none; the gap to the next trip in the same
# window, or in a later one; and none, after a unit's last point.
DURATIONS = 32
UNTIMED, SAME_WINDOW, LATER_WINDOW, NO_LEG, KINDS = range(DURATIONS, DURATIONS + 5)
SAME_SPOT_KM = 0.1

_KIND, _DISTANCE = np.indices((KINDS, DISTANCES))
_OCTAVE, _OCTAVES = (_DISTANCE + 2) // STEPS, (DISTANCES + 4) // STEPS
_GAP = (_KIND == SAME_WINDOW) | (_KIND == LATER_WINDOW)
# Each table's shape, and (kinds, distances) the cell of a leg or -1.
TABLES: dict[str, tuple[tuple[int, int], Ints]] = {
    "distances": ((1, DISTANCES), np.where(_KIND <= UNTIMED, _DISTANCE, -1)),
    "distances by duration": (
        (DURATIONS // 2, DISTANCES // 2 + 1),
        np.where(_KIND < UNTIMED, _KIND // 2 * (DISTANCES // 2 + 1) + (_DISTANCE + 1) // 2, -1),
    ),
    "speeds": (
        (1, DISTANCES + DURATIONS),
        np.where((_KIND < UNTIMED) & (_DISTANCE > 1), _DISTANCE - _KIND + DURATIONS - 1, -1),
    ),
    "gaps": ((2, _OCTAVES), np.where(_GAP, (_KIND - SAME_WINDOW) * _OCTAVES + _OCTAVE, -1)),
}
RETURNS = "returns to a spot"


@dataclass(frozen=True)
class Journeys:
    """Trips in order of unit and time."""

    unit: Ints
    window: Ints
    node: Ints  # (trips, 2)
    seconds: Floats  # that each lasts; NaN where unknown

    @cached_property
    def kinds(self) -> Ints:
        """(trips, 2) of the leg that leaves each end."""
        octaves = np.log2(self.seconds.clip(SHORTEST_SECONDS) / SHORTEST_SECONDS)
        trip = np.nan_to_num((STEPS * octaves).clip(max=DURATIONS - 1), nan=UNTIMED)
        gap = np.full(len(trip), NO_LEG)
        later = np.where(np.diff(self.window) == 0, SAME_WINDOW, LATER_WINDOW)
        gap[:-1] = np.where(np.diff(self.unit) == 0, later, NO_LEG)
        return np.column_stack([trip.astype(np.int64), gap])

    def cells(self, points: Floats) -> dict[str, Ints]:
        """For each table, (trips, 2) the cell of each leg or -1. points: (trips, 2, 2)."""
        line = points.reshape(-1, 2)
        km = km_between(line, np.roll(line, -1, 0)).reshape(-1, 2)
        distance = np.where(km == 0, SAME_POINT, distance_class(km**2))
        return {name: cell[self.kinds, distance] for name, (_, cell) in TABLES.items()}

    def returns(self, points: Floats) -> Ints:
        """(trips, 2) 1 where a unit enters a node near where it did in an earlier window.

        It is 0 where they enter it elsewhere, and -1 for all other ends.
        """
        unit, window, node = self.unit.repeat(2), self.window.repeat(2), self.node.ravel()
        order = np.lexsort((node, unit))
        known = (np.diff(unit[order]) == 0) & (np.diff(node[order]) == 0)
        first = np.r_[True, ~known | (np.diff(window[order]) != 0)][: len(order)]
        again, order = np.r_[False, known][: len(order)][first], order[first]
        line, cell = points.reshape(-1, 2)[order], np.full(len(node), -1)
        cell[order[again]] = (km_between(line, np.roll(line, 1, 0)) < SAME_SPOT_KM)[again]
        return cell.reshape(-1, 2)


def distance_class(squared_km: Floats) -> Ints:
    octaves = np.log2(np.maximum(squared_km / SHORTEST_KM**2, 0.9)) / 2
    return (STEPS * octaves + 2).astype(np.int64).clip(max=DISTANCES - 1)
