"""Simulate a city of commuters: homes, workplaces, rush hours and weekends."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.geo import to_degrees
from tggan.model.core.timeline import DAY, HOUR

FIRST_DAY = datetime(2024, 5, 6)  # a Monday
CENTRE = (47.0, 3.0)  # latitude and longitude
STOPS = 24
KM_PER_HOUR = 20

# The share of riders, their chance to ride on a weekday, when they leave and how long they stay.
PASSES = {
    "monthly": (0.55, 0.85, 7.9, 8.8),
    "student": (0.20, 0.70, 8.6, 6.5),
    "single": (0.25, 0.25, 11.5, 3.5),
}
WEEKEND_CHANCE = 0.25
ERRAND_CHANCE = 0.2
ONE_WAY_CHANCE = 0.1
MEAN_STAY = 14  # days, of those who join and leave

TREES = "Alder Birch Cedar Elm Hazel Juniper Laurel Linden Maple Oak Poplar Rowan Willow"
PLACES = "Square Park Street Market Bridge Gate Hill Quay Cross Lane"


@dataclass(frozen=True)
class _Map:
    names: pl.Series
    place: Floats  # (stops, 2) km north and east of the centre
    homes: Floats  # (stops,) each stop's share of homes
    jobs: Floats
    outings: Floats

    @classmethod
    def drawn(cls, stops: int, seed: int) -> "_Map":
        rng = np.random.default_rng([seed, 0])
        # A sunflower's spiral spaces the stops evenly, and more closely downtown.
        radius = 7 * ((np.arange(stops) + 0.5) / stops) ** 0.7
        angle = 2.39996 * np.arange(stops) + rng.normal(0, 0.15, stops)
        place = radius[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
        pull = np.stack([0.5 + radius, np.exp(-radius / 1.3), np.exp(-radius / 3)])
        pull *= rng.lognormal(0, 0.6, pull.shape)
        return cls(_stop_names(stops), place, *(pull / pull.sum(1, keepdims=True)))

    def km(self, source: Ints, target: Ints) -> Floats:
        return np.asarray(np.linalg.norm(self.place[source] - self.place[target], axis=-1))

    def draw_near(self, stop: Ints, shares: Floats, rng: np.random.Generator) -> Ints:
        """Another stop for each: the nearest of three that are drawn by `shares`."""
        drawn = rng.choice(len(shares), (len(stop), 3), p=shares)
        drawn = np.where(drawn == stop[:, None], (drawn + 1) % len(shares), drawn)
        nearest: Ints = drawn[np.arange(len(stop)), self.km(stop[:, None], drawn).argmin(1)]
        return nearest


def simulate_stops(stops: int = STOPS, seed: int = 0) -> pl.DataFrame:
    """The stops of the same city as `simulate_city`: stop, lat, lon, zone."""
    city = _Map.drawn(stops, seed)
    north, east = to_degrees(city.place, CENTRE[0]).T
    return pl.DataFrame(
        {
            "stop": city.names,
            "lat": (CENTRE[0] + north).round(5),
            "lon": (CENTRE[1] + east).round(5),
            "zone": np.where(np.hypot(*city.place.T) < 3, "inner", "outer"),
        }
    )


def simulate_city(
    people: int = 5000, days: int = 14, stops: int = STOPS, seed: int = 0, turnover: float = 0
) -> pl.DataFrame:
    """Trips in order of time, as an operator would export them, about 1.1 a person and day.

    The columns are card_id, pass_type, origin, destination, started_at and ended_at, all text.
    `turnover` is the share of people who ride only for a while, joining and leaving at any time.
    """
    city, rng = _Map.drawn(stops, seed), np.random.default_rng([seed, 1])
    share, weekday_chance, leaves, stays = np.array(list(PASSES.values())).T
    kind = rng.choice(len(PASSES), people, p=share)
    home = rng.choice(stops, people, p=city.homes)
    work = city.draw_near(home, city.jobs, rng)
    habit = rng.normal(leaves[kind], np.where(weekday_chance[kind] > 0.5, 0.6, 2.2))

    is_weekend = np.arange(days) % 7 >= 5
    chance = np.where(is_weekend, WEEKEND_CHANCE, weekday_chance[kind, None])
    chance = chance * _present(people, days, turnover, seed)
    person, day = np.nonzero(rng.random((people, days)) < chance)
    weekend, outings = is_weekend[day], len(day)

    # A day out has three legs: there, on to an errand, and home. Most skip the errand.
    start = home[person]
    there = np.where(weekend, city.draw_near(start, city.outings, rng), work[person])
    errand = city.draw_near(there, city.outings, rng)
    has_errand = (rng.random(outings) < ERRAND_CHANCE) & (errand != start)
    route = np.column_stack([start, there, np.where(has_errand, errand, there), start])
    taken = np.column_stack(
        [np.ones(outings, bool), has_errand, rng.random(outings) > ONE_WAY_CHANCE]
    )

    leave = np.where(weekend, rng.normal(12.5, 2.2, outings), rng.normal(habit[person], 0.2))
    stay = np.where(weekend, 3.0, stays[kind[person]]) * rng.lognormal(0, 0.1, outings)
    waits = np.column_stack([leave.clip(5), stay, has_errand * rng.uniform(0.3, 2, outings)])
    hours = 0.04 + city.km(route[:, :-1], route[:, 1:]) / KM_PER_HOUR
    riding = (taken * hours * rng.lognormal(0, 0.15, hours.shape) * HOUR).astype(np.int64)
    ends = np.cumsum((waits * HOUR).astype(np.int64) + riding, axis=1)
    taken &= ends < DAY

    outing = np.nonzero(taken)[0]
    ended = day[outing] * DAY + ends[taken]
    trips = pl.DataFrame(
        {
            "card_id": "C" + pl.Series(100_000 + person[outing]).cast(pl.String),
            "pass_type": pl.Series(list(PASSES)).gather(kind[person[outing]]),
            "origin": city.names.gather(route[:, :-1][taken]),
            "destination": city.names.gather(route[:, 1:][taken]),
            "started_at": ended - riding[taken],
            "ended_at": ended,
        }
    )
    return trips.sort("started_at", maintain_order=True).with_columns(
        (FIRST_DAY + pl.duration(seconds=name)).dt.strftime("%Y-%m-%d %H:%M:%S").alias(name)
        for name in ("started_at", "ended_at")
    )


def _present(people: int, days: int, turnover: float, seed: int) -> Mask:
    """(people, days). Some joined before the first day, so that every day has as many."""
    rng = np.random.default_rng([seed, 2])
    stay = 1 + rng.exponential(MEAN_STAY - 1, people)
    since = np.arange(days) - rng.uniform(-stay, days - 1)[:, None]
    return (rng.random(people) >= turnover)[:, None] | ((since >= 0) & (since < stay[:, None]))


def _stop_names(stops: int) -> pl.Series:
    """The two lists have no common factor in their lengths, so each pair comes once a round."""
    trees, places = TREES.split(), PLACES.split()
    rounds = len(trees) * len(places)
    return pl.Series(
        f"{trees[stop % len(trees)]} {places[stop % len(places)]}"
        + (f" {stop // rounds + 1}" if stop >= rounds else "")
        for stop in range(stops)
    )
