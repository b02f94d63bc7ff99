"""Draw the points of trips whose nodes and times an engine has drawn.

A unit's points form a chain. Some neighbours in it are the very same point, as where a vehicle is
picked up where it was left. The others are drawn by Gibbs sampling, each within its node, in
proportion to its place's factor and to those of the two legs that it makes.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.attributes import texts
from tggan.model.core.dataset import ENDS
from tggan.model.core.hashing import combine, uniform
from tggan.model.core.places import Places
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.marginals.sampling.distributions import choose
from tggan.model.places import legs
from tggan.model.places.detours import draw_distances
from tggan.model.places.legs import DISTANCES, NO_LEG, RETURNS, SAME_POINT, TABLES, Journeys
from tggan.model.places.sites import Sites
from tggan.model.places.stations import Docks, station_keys

SWEEPS, OFFERS = 4, 2  # offers from beside each neighbour, and from the whole node
BATCH = 2**14
DECIMALS = 6
PLACE = "places"  # the name of their factors

Factors = dict[str, Floats]


class Drawn(NamedTuple):
    """Each is (trips, 2), and the points have one more dimension."""

    points: Floats
    place: Ints
    station: Ints  # -1 for none


class PointSampler:
    def __init__(self, schema: Schema, places: Places) -> None:
        self._schema, self._places, self._sites = schema, places, Sites(places)
        self._factors = {name: np.array(logs) for name, logs in places.factors.items()}
        self._docks = None
        if (stations := places.stations) and stations.cell:
            rng, place = np.random.default_rng(0), np.array(stations.cell)
            first, sizes = self._sites.first_of_place[place], np.bincount(self._sites.place)[place]
            points = self._sites.points(first + rng.integers(sizes), rng).round(DECIMALS)
            self._docks = Docks(places, stations, points)

    def columns(self, samples: Samples, rng: np.random.Generator) -> dict[str, pl.Series]:
        """Those of `Dataset.rows` that follow from the points, for each edge in its order."""
        journeys, order = self.journeys(samples)
        drawn, back = self.draw(journeys, self.codes(samples)[order], rng), np.argsort(order)
        points, columns = drawn.points[back], {}
        labels = self._places.stations.labels if self._places.stations else []
        for side, (end, keys) in enumerate(
            zip(ENDS, station_keys(self._schema.layout), strict=True)
        ):
            columns[f"{end}_lat"], columns[f"{end}_lon"] = map(pl.Series, points[:, side].T)
            for slot, key in enumerate(keys):
                names = [*(each[slot] for each in labels), None]
                columns[key] = texts(names, drawn.station[back, side] % len(names))
        if detours := self._places.detours:
            columns["distance"] = draw_distances(detours, points, journeys.seconds[back], rng)
        return columns

    def journeys(self, samples: Samples) -> tuple[Journeys, Ints]:
        """And the edge of each trip."""
        unit = np.arange(len(samples.tick))
        if self._schema.layout.having("person", "sample"):
            unit = samples.sample if samples.unit is None else samples.unit[samples.sample]
        window, times = samples.window[samples.sample], self._schema.times(samples)
        order = np.lexsort((window, unit))
        seconds = times[1] - times[0] if len(times) > 1 else np.full(len(unit), np.nan)
        node = np.column_stack([samples.source, samples.target])
        return Journeys(unit[order], window[order], node[order], seconds[order]), order

    def codes(self, samples: Samples) -> Ints:
        """Of each edge, for the attribute that decides whether it uses stations."""
        schema, key = self._schema, self._places.stations and self._places.stations.attribute
        constant = samples.context[:, len(schema.timeline.kind_sizes) :].T
        for attribute, codes in zip(schema.sample_attributes, constant, strict=True):
            if attribute.key == key:
                return np.asarray(codes[samples.sample])
        keys = [each.key for each in schema.edge_attributes]
        if key in keys and samples.values is not None:
            return samples.values[:, keys.index(key)]
        return np.zeros(len(samples.tick), np.int64)

    def draw(
        self,
        journeys: Journeys,
        codes: Ints,
        rng: np.random.Generator,
        factors: Factors | None = None,
    ) -> Drawn:
        factors, sites = factors or self._factors, self._sites
        logs = sum(np.r_[factors[n], 0][cell] for n, (_, cell) in TABLES.items() if n in factors)
        logs = np.asarray(logs)
        node, kind = journeys.node.ravel(), journeys.kinds.ravel()
        stays = (node == np.roll(node, -1)) & (kind != NO_LEG)
        stays &= rng.random(len(node)) < expit(logs[kind, SAME_POINT])
        # A visit is a run of ends that are the same point.
        arrives = ~np.roll(stays, 1)
        firsts, visit = np.flatnonzero(arrives), np.cumsum(arrives) - 1
        node, after = node[firsts], kind[~stays]

        site, free = sites.within(node, rng.random(len(node))), np.ones(len(node), bool)
        if RETURNS in factors:
            usual = sites.within(
                node, uniform(combine(journeys.unit[firsts // 2], node)).astype(float)
            )
            odds = expit(factors[RETURNS][1] - factors[RETURNS][0])
            moved = (node != np.roll(node, 1)) | (np.roll(after, 1) > legs.SAME_WINDOW)
            free = ~moved | (rng.random(len(node)) >= odds)
            site = np.where(free, site, usual)
        self._sweep(site, free, node, after, np.exp(logs), np.exp(factors[PLACE]), rng)

        points, station = sites.points(site, rng).round(DECIMALS), np.full(len(site), -1)
        if self._docks:
            at = np.flatnonzero(self._docks.docked(codes, rng).ravel()[firsts])
            station[at] = self._docks.near(points[at], rng)
            points = np.where(station[:, None] < 0, points, self._docks.points[station])
        visit = visit.reshape(-1, 2)
        return Drawn(points[visit], sites.place[site][visit], station[visit])

    def _sweep(
        self,
        site: Ints,
        free: Mask,
        node: Ints,
        after: Ints,
        by_leg: Floats,
        by_place: Floats,
        rng: np.random.Generator,
    ) -> None:
        """Redraws `site` in place. `after` is the kind of the leg that leaves each visit."""
        sites, by_leg = self._sites, by_leg.astype(np.float32)
        by_site = (by_place[sites.place] * sites.weight).astype(np.float32)
        halves = [2 * np.flatnonzero(free[parity::2]) + parity for parity in (0, 1)]
        batches = [half[at : at + BATCH] for half in halves for at in range(0, len(half), BATCH)]
        for at in batches * SWEEPS:
            own = node[at]
            sides = (site[at - 1], after[at - 1]), (site[(at + 1) % len(site)], after[at])
            offers = np.vstack(
                [
                    *(sites.near(other, own, OFFERS, rng) for other, _ in sides),
                    sites.within(own, rng.random((OFFERS, len(at)))),
                    site[at],
                ]
            )
            weights = by_site.take(offers) * (sites.node.take(offers) == own)
            axes = sites.axes.take(offers, axis=1)
            for number, (other, kind) in enumerate(sides):
                apart = axes - sites.axes.take(other, axis=1)[:, None]
                squares = np.einsum("aij,aij->ij", apart, apart)
                weights *= by_leg.take(kind * DISTANCES + legs.distance_class(squares))
                weights[number * OFFERS : (number + 1) * OFFERS] *= kind != NO_LEG
            site[at] = offers[choose(weights, rng.random(len(at))), np.arange(len(at))]
