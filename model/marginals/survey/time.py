"""Count trips by date and by time of day, and how one follows another within a day."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.ndimage import binary_dilation

from tggan.model.core.arrays import Floats, Mask
from tggan.model.marginals.estimation import dates
from tggan.model.marginals.noisy import Noisy
from tggan.model.marginals.survey.counter import Survey
from tggan.model.marginals.trips import Codes

ROUGH_SHARE, BLOCKS_SHARE = 0.3, 0.3  # of that for dates
BLOCK, FEWEST_BLOCKS = 14, 4  # windows in a block


def count_dates(survey: Survey) -> Floats:
    """Keep only the windows that have trips, and give their volumes."""
    timeline, windows = survey.binning.schema.timeline, survey.binning.windows
    share, counter = survey.shares["dates"], survey.counter
    rough = counter.count(survey.binning, "date", ROUGH_SHARE * share, np.zeros(len(windows)))
    left = (1 - ROUGH_SHARE) * share
    if len(windows) > FEWEST_BLOCKS * BLOCK and dates.is_faint(rough):
        near, spent = _near_the_period(survey, BLOCKS_SHARE * share)
        windows, rough = windows[near], Noisy(rough.values[near], rough.sigma)
        survey.settle(windows=windows)
        left -= spent
    expected = dates.window_shares(rough, timeline, windows, counter.trips) * counter.trips
    seen = rough.joined(counter.count(survey.binning, "date", left, expected))
    shares = dates.window_shares(seen, timeline, windows, counter.trips)
    survey.settle(
        windows=windows[shares > 0],
        rest_days=np.array(dates.rest_days(shares, timeline, windows), int),
    )
    survey.tables["date"] = Noisy(seen.values[shares > 0], seen.sigma)
    return np.asarray(shares[shares > 0] * survey.counter.trips)


def _near_the_period(survey: Survey, share: float) -> tuple[Mask, float]:
    """A block of windows has the noise of one, and so shows a period that they alone do not.

    It spends `share` once or, if that shows nothing clearly, twice. Returns also what it spent.
    """
    block = np.arange(len(survey.binning.windows)) // BLOCK
    blocks = replace(survey.binning, period=block)
    count = partial(survey.counter.count, blocks, "period", share, np.zeros(block[-1] + 1))
    seen, spent = count(), share
    if dates.is_faint(seen):
        seen, spent = seen.joined(count()), 2 * share
    return binary_dilation(dates.stretches(seen, survey.counter.trips))[block], spent


def count_clock(survey: Survey) -> None:
    share, binning = survey.shares["clock"], survey.binning
    hours = survey.count("rest_day hour", 0.7 * share).cleaned((1,))
    if survey.shares["weekdays"]:
        days = np.bincount(binning.schema.timeline.weekday(binning.windows), minlength=7)
        kind = binning.rest_day(np.arange(7))
        expected = hours[kind] * (days / np.bincount(kind, days)[kind].clip(1))[:, None]
        by_weekday = survey.count("weekday hour", survey.shares["weekdays"], expected)
        hours = _pooled(survey, by_weekday, kind).cleaned((1,))
    if survey.cells(0.3 * share) > 2 * 96:
        survey.count("rest_day quarter", 0.3 * share, hours.repeat(4, axis=1) / 4)
    else:
        survey.count("hour half", 0.3 * share, hours.sum(0)[:, None].repeat(2, axis=1) / 2)


def _pooled(survey: Survey, by_weekday: Noisy, kind: Codes) -> Noisy:
    """The weekdays of one kind add up to a second measurement of its hours."""
    seen = survey.tables["rest_day hour"]
    if seen.sigma:
        days = (Noisy(by_weekday.values[kind == each], by_weekday.sigma) for each in (0, 1))
        rows = [
            Noisy(own, seen.sigma).joined(each.summed(0))
            for own, each in zip(seen.values, days, strict=True)
        ]
        seen = Noisy(np.stack([row.values for row in rows]), max(row.sigma for row in rows))
        survey.tables["rest_day hour"] = seen
    return seen


def count_days(survey: Survey) -> None:
    """Where a day's trips start and end is counted as moves among the nodes that it recalls."""
    lasts = survey.binning.schema.durations is not None
    after = "came lasted" if lasts else "came"
    topics = {
        "lengths": ["rest_day length", "weekday trips"],
        "starts": ["first size hour", "first rest_day size hour"],
        "stays": ["free stay", "rest_day hour span", "rest_day free ahead span"],
        "room": ["later ahead daytime", "later ahead hour"],
        "pace": ["came span", "came ahead span", f"{after} stay"],
        # The finer tables of moves have too many faint cells to add up well.
        "moves": ["source_move", "left_from target_move"] * bool(survey.counter.noise),
        "departures": ["came wait source_move", f"{after} span source_move"],
        "arrivals": ["left_from stage last target_move", "rest_day daytime left_from target_move"],
        "returns": ["came wait target_move", "came left_from span target_move"],
        "overnight": ["overnight"],
    }
    for topic, tables in topics.items():
        if survey.shares[topic] and tables:
            survey.count_affordable(tables, survey.shares[topic])
