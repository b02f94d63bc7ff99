"""Guess a table before it is counted, from made-up trips that follow the earlier tables.

A unit adds to a table what it has beyond the guess. For a vehicle's hundreds of trips, even a rough
guess makes that several times less, and the noise with it.
"""

import numpy as np

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.binning import LENGTH_CUTS, Binning
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.sampling.distributions import within
from tggan.model.marginals.trips import Trips

UNGUESSED = ("rest_day length",)
TRIPS = 8000
CHAINED, LOOPS = 0.75, 0.05  # shares of the trips
CHAINED_OVERNIGHT = 0.4  # between what riders and vehicles do
SLOWNESS = 0.2  # the scale of a logistic distribution, in logs
UNSEEN = 0.02  # the share of a guess that is spread over all cells


def guess(binning: Binning, tables: dict[str, Noisy], table: str, trips: float) -> Floats:
    counts = binning.count(table, _made_up(binning, tables)) * trips / TRIPS
    return np.asarray((1 - UNSEEN) * counts + UNSEEN * counts.mean())


def _made_up(binning: Binning, tables: dict[str, Noisy]) -> Trips:
    """Each column is drawn alone, but for a day's kind and order."""
    rng = np.random.default_rng(0)

    def drawn(weights: Floats, count: int = TRIPS) -> Ints:
        weights = weights.ravel().clip(0) + 1e-9
        return rng.choice(len(weights), count, p=weights / weights.sum())

    hours, lengths = tables["rest_day hour"].cleaned((1,)), np.ones(TRIPS, np.int64)
    if "rest_day length" in tables:
        days = tables["rest_day length"].summed(0).tapered().values / LENGTH_CUTS[:-1]
        lengths = within(LENGTH_CUTS, drawn(days), rng.random(TRIPS))
        lengths = np.diff(np.unique(np.cumsum(lengths).clip(max=TRIPS)), prepend=0)
    day, kinds = np.arange(len(lengths)).repeat(lengths), binning.rest_day(np.arange(7))
    weekday = drawn((hours.sum(1) / np.bincount(kinds, minlength=2).clip(1))[kinds], len(lengths))
    hour = np.where(kinds[weekday[day]], drawn(hours[1]), drawn(hours[0]))
    tick = within(binning.clock_cuts(24), hour, rng.random(TRIPS)).clip(max=binning.ticks - 1)

    sizes = tables["source"].values if "source" in tables else np.ones(binning.nodes)
    target = drawn(sizes)
    chained = rng.random(TRIPS) < np.where(np.diff(day, prepend=-1), CHAINED_OVERNIGHT, CHAINED)
    source = np.where(chained, np.roll(target, 1), drawn(sizes))
    duration = np.full(TRIPS, 0 if binning.schema.durations else -1)
    if "loop duration" in tables:
        cuts = np.r_[binning.coarse_duration_cuts, binning.duration_cuts[-1]]
        bins = drawn(tables["loop duration"].summed(0).tapered().values)
        duration = within(cuts, bins, rng.random(TRIPS))
    values = [
        drawn(tables[name].values) if (name := f"value:{number}") in tables else 0 * day
        for number in range(len(binning.schema.attributes))
    ]
    return Trips.of(
        lengths,
        rules=binning.schema.durations,
        unit=0 * day,
        weekday=weekday[day],
        tick=tick[np.lexsort((tick, day))],
        source=source,
        target=np.where(rng.random(TRIPS) < LOOPS, source, target),
        duration=duration,
        typical=np.log(duration.clip(0) + 0.5) - rng.logistic(0, SLOWNESS, TRIPS),
        values=values,
    )
