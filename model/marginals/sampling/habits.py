"""What a person keeps from day to day: their usual times, and their own places."""

from typing import NamedTuple

import numpy as np

from tggan.model.core.arrays import Arrays, Ints
from tggan.model.core.hashing import Keys
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.sampling.distributions import as_share
from tggan.model.marginals.sampling.places import OWN_PLACES, Places
from tggan.model.marginals.sampling.schedule import Starts
from tggan.model.marginals.trips import TARGET_MOVES, Trips

SPENT = ("back", "district", "focus", "home", "homely")  # on the times and places, and on no trip
NO_HABITS: Arrays = {
    **dict.fromkeys(
        ("intensity", "pace", "steady", "regular", "early", "midday"), np.zeros(1, np.float32)
    ),
    **dict.fromkeys(("variety", "explore", "commute", "loops", "chains"), np.ones(1, np.float32)),
    **dict.fromkeys(("places", "weights"), np.zeros((0, 1), np.int32)),
}


class People(NamedTuple):
    key: Keys
    habits: Arrays


def habits_of(
    people: People, segment: Ints, binning: Binning, starts: Starts, places: Places
) -> Arrays:
    """Their habits, and what follows from them. The last dimension is the people."""
    habits, one = people.habits, np.ones(1, np.int64)
    setting_out = Trips(weekday=starts.workday, length=2 * one)
    out = starts.first(segment, setting_out, as_share(habits["early"]), people.key, None)
    at_work = Trips(
        weekday=starts.workday,
        free=out,
        left=0 * one,
        last_move=(TARGET_MOVES - 1) * one,
        last_duration=binning.lasted_cuts[1] * one,
    )
    back = starts.later(at_work, habits["back"], people.key, None)
    weights = np.arange(1, OWN_PLACES + 1, dtype=np.float32)[:, None].clip(2) ** -habits["focus"]
    weights[0] *= habits["homely"]
    return {name: each for name, each in habits.items() if name not in SPENT} | {
        "usual": np.stack([out, back]),
        "midday": (out + back) // 2,
        "jitter": habits["jitter"] * binning.ticks,
        "places": places.own(habits["district"], habits["home"], people.key),
        "weights": (weights * (1 - habits["explore"]) / weights.sum(0)).astype(np.float32),
    }
