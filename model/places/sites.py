"""Random points that follow the density of trips, and a quick way to draw one near another."""

import numpy as np

from tggan.model.core import cells as grid
from tggan.model.core.arrays import Floats, Ints, places_in_runs, run_starts, sum_by
from tggan.model.core.geo import EARTH_KM, from_xyz, to_xyz
from tggan.model.core.places import Places
from tggan.model.places import zones

SITES_FOR_A_PLACE, FEWEST_SITES, MOST_SITES = 30, 20_000, 150_000
CURVES, BITS = 4, 20
SCATTER_KM = 0.025  # the furthest that a point lies from its site
SPAN = 3  # in nodes: how far along a curve a nearby site may be


class Sites:
    """They are in order of place, and so of node. The same places always give the same sites."""

    def __init__(self, places: Places) -> None:
        rng, weights = np.random.default_rng(0), np.array(places.weights)
        total = np.clip(SITES_FOR_A_PLACE * len(weights), FEWEST_SITES, MOST_SITES)
        wanted = weights / weights.sum() * total
        counts = np.ceil(wanted).astype(np.int64).clip(2)
        self.place, self.first_of_place = np.arange(len(counts)).repeat(counts), run_starts(counts)
        self.weight = (wanted / counts)[self.place]
        self.node = np.array(places.node, np.int32)[self.place]
        self._counts = sum_by(self.node, None).astype(np.int64)
        self._first = run_starts(self._counts)
        if places.zones:
            points, room = zones.points_in(places.zones, self.place, rng)
        else:
            cells = np.array(places.cells, np.int64)[self.place]
            shares = (places_in_runs(counts) + rng.random(len(cells))) / counts[self.place]
            points = grid.points_in(cells, shares)
            room = grid.WIDTHS[grid.resolutions(cells)] / 8000
        self._xyz, self._room = to_xyz(points), np.minimum(room, SCATTER_KM)
        self.axes = np.ascontiguousarray((self._xyz - self._xyz.mean(0)).T, np.float32)
        orders = np.stack([_z_order(self._xyz, rng) for _ in range(CURVES)])
        self._along, self._rank = orders.ravel(), np.argsort(orders, axis=1).ravel()

    def within(self, node: Ints, shares: Floats) -> Ints:
        return self._first[node] + (shares * self._counts[node]).astype(np.int64)

    def near(self, site: Ints, node: Ints, count: int, rng: np.random.Generator) -> Ints:
        """(count, sites), which may be in other nodes than those given.

        A site's chance falls with the number of sites that are nearer, as people's choices of a
        place do (Noulas et al. 2012). Nearness is judged along one of several space-filling curves.
        """
        sites, shape = len(self.place), (count, len(site))
        curve = sites * rng.integers(CURVES, size=(count, 1))
        signed = 2 * rng.random(shape, np.float32) - 1
        furthest = np.log(SPAN * self._counts, dtype=np.float32)[node]
        steps = np.copysign(np.exp(np.abs(signed) * furthest) - 0.5, signed).astype(np.int64)
        return np.asarray(self._along.take(curve + (self._rank.take(curve + site) + steps) % sites))

    def points(self, site: Ints, rng: np.random.Generator) -> Floats:
        """A new point beside each."""
        step = rng.uniform(-1, 1, (len(site), 3)) * (self._room[site, None] / 3**0.5)
        return from_xyz(self._xyz[site] + step)


def _z_order(xyz: Floats, rng: np.random.Generator) -> Ints:
    """Along a Morton curve on axes that are turned at random."""
    turned = xyz @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    steps = ((turned / EARTH_KM + 1) / 2 * (2**BITS - 1)).astype(np.int64)
    codes = np.zeros_like(steps)
    for bit in range(BITS):
        codes |= (steps >> bit & 1) << 3 * bit
    return np.argsort(codes @ np.array([1, 2, 4]), kind="stable")
