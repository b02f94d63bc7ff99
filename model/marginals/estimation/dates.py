"""Each window's share of the edges, from noisy counts that reach far beyond the real period."""

import numpy as np
from scipy.ndimage import binary_closing, binary_propagation, gaussian_filter1d
from scipy.special import logsumexp

from tggan.model.core.arrays import Floats, Ints, Mask, sum_by
from tggan.model.core.timeline import DAY, WEEK, Timeline
from tggan.model.marginals.noisy import SURE, Noisy

ADJOINING = 3.3  # standard deviations that extend a stretch: there are few places to look
APART = 5.5  # and that start one, which could be anywhere
MOST_STRETCHES = 200
MONTH_ODDS = 3.0  # in logs: a period ends with a month, against on one given other day
LEVELS = np.geomspace(0.15, 1, 8)  # of such a day against the mean: New Year's Day is quiet
LEVEL_ERROR = 0.07  # the smoothed level is averaged until its noise is about this share of it
TRUST = 12.0
WEEKEND = [5, 6]
QUIET = 0.7  # of the busiest weekdays


def window_shares(dates: Noisy, timeline: Timeline, windows: Ints, total: float) -> Floats:
    """Zero outside the stretches that stand out from the noise, and for closed days in them."""
    if not dates.sigma:
        return np.asarray(dates.values / dates.values.sum())
    cycle = _cycle(timeline)
    if is_faint(dates):
        busy = stretches(dates, total)
        return np.asarray(busy / busy.sum())
    busy = np.pad(stretches(dates, total), cycle)
    busy = binary_closing(busy, np.ones(cycle, dtype=bool))[cycle:-cycle]
    busy, month_ends = _to_whole_months(dates, timeline, windows, busy)
    seen, sigma = dates.values * busy, dates.sigma

    rhythm = _rhythm(Noisy(seen[busy], sigma), windows[busy] % cycle, cycle)[windows % cycle] * busy
    typical = max(seen.sum() / busy.sum(), 1e-3 * sigma)
    width = np.clip((sigma / typical / LEVEL_ERROR) ** 2 / 3.5, cycle / 2, busy.sum())
    fitted, weight = (
        gaussian_filter1d(x, width, mode="constant") for x in (seen * rhythm, rhythm**2)
    )
    expected = rhythm * (fitted / weight.clip(1e-12)).clip(0.05 * typical)

    # At the end of a stretch, a faint window more likely lies outside the period.
    faint = (seen < SURE * sigma) & (seen < expected / 2) & ~month_ends
    closed = _closures(seen, expected, sigma) & ~(month_ends & (seen > sigma))
    empty = binary_propagation(~busy, mask=faint | ~busy) | closed
    counts = dates.shrunk(expected, TRUST) * (rhythm > 0) * ~empty
    counts = np.where(seen > SURE * sigma, np.maximum(counts, seen - sigma), counts)
    counts = counts if counts.any() else busy.astype(np.float64)
    return np.asarray(counts / counts.sum())


def rest_days(shares: Floats, timeline: Timeline, windows: Ints) -> list[int]:
    """The weekdays that are clearly quieter than the rest; failing that, Saturday and Sunday."""
    if not timeline.kind_sizes or not len(windows):
        return []
    open_ = shares > 0
    weekday = timeline.weekday(windows[open_])
    means = np.bincount(weekday, shares[open_], 7) / np.bincount(weekday, minlength=7).clip(1)
    quiet = (means < QUIET * np.sort(means)[-3:].mean()) & (means > 0)
    if quiet[WEEKEND].any() and not quiet[:5].any():
        return WEEKEND
    return np.flatnonzero(quiet).tolist() or WEEKEND


def _cycle(timeline: Timeline) -> int:
    """Windows in a week, where that is a whole number."""
    windows = WEEK / timeline.length
    whole = timeline.calendar and abs(windows - round(windows)) < 1e-6 and windows <= 7 * 24 * 12
    return round(windows) if whole else 1


def is_faint(dates: Noisy) -> bool:
    """Whether no stretch is beyond doubt."""
    return bool(dates.sigma) and all(
        sums.max() < APART * np.sqrt(size) for size, sums in _sums(dates.values / dates.sigma)
    )


def stretches(dates: Noisy, total: float) -> Mask:
    """Take the stretch with the clearest sum, again and again, while it is beyond doubt.

    If none is, it is the one that most likely holds the `total`.
    """
    if is_faint(dates):
        return _likeliest(dates.values / dates.sigma, total / dates.sigma)
    left = dates.values / dates.sigma
    found = np.zeros(len(left), dtype=bool)
    for _ in range(MOST_STRETCHES):
        scores = [sums / np.sqrt(size) for size, sums in _sums(left)]
        best = int(np.argmax([each.max() for each in scores]))
        start = int(scores[best].argmax())
        end = start + _reach(left[start:])[0]
        size, score = _reach(left[:end][::-1])
        if score < APART and found.any():
            break
        found[end - size : end], left[end - size : end] = True, 0
    level = dates.values[found].mean() / dates.sigma  # an extension far below it is more in doubt
    for marks, values in ((found, left), (found[::-1], left[::-1])):
        for edge in np.flatnonzero(marks[:-1] & ~marks[1:]) + 1:
            size, score = _reach(values[edge : edge + 28])
            marks[edge : edge + size] |= score > (
                SURE if score / size**0.5 < level / 4 else ADJOINING
            )
    return found | (left > APART)


def _sums(values: Floats) -> list[tuple[int, Floats]]:
    """For stretches of many sizes, the sum from each start."""
    sums, sizes = np.r_[0, np.cumsum(values)], np.geomspace(1, len(values), 30).astype(int)
    return [(size, sums[size:] - sums[:-size]) for size in np.unique(sizes).tolist()]


def _likeliest(values: Floats, total: float) -> Mask:
    """The cells that most stretches hold, by their likelihood. The noise has a spread of 1."""
    logs = {size: total / size * (sums - total / 2) for size, sums in _sums(values)}
    best = max(each.max() for each in logs.values())
    held = np.sum([np.convolve(np.exp(each - best), np.ones(k)) for k, each in logs.items()], 0)
    return np.asarray(held > held.max() / 2)


def _to_whole_months(
    dates: Noisy, timeline: Timeline, windows: Ints, busy: Mask
) -> tuple[Mask, Mask]:
    """Most exports hold whole months, so an end that the noise leaves in doubt is a month's.

    Returns the stretches, and the first and last days that are settled in this way.
    """
    busy, settled, scores = busy.copy(), np.zeros_like(busy), dates.values / dates.sigma
    if not timeline.calendar or timeline.length != DAY or busy.sum() < 28:
        return busy, settled
    month = (timeline.time(windows) // DAY).astype("datetime64[D]").astype("datetime64[M]")
    # That a day has edges, in logs. One that stands out alone is never dropped.
    levels = max(scores[busy].mean(), 0) * LEVELS[:, None]
    evidence = logsumexp(levels * (scores - levels / 2), 0, 1 / len(LEVELS))
    evidence[scores > SURE] = np.inf
    for order in (slice(None), slice(None, None, -1)):
        found = np.flatnonzero(busy[order])[0]
        turns = np.r_[0, np.flatnonzero(np.diff(month[order])) + 1]
        turn = turns[np.abs(turns - found).argmin()]
        between = slice(*sorted((turn, found)))
        if np.sign(turn - found) * evidence[order][between].sum() < MONTH_ODDS:
            busy[order][between] = turn < found
            settled[order][turn] = True
    return busy, settled


def _reach(values: Floats) -> tuple[int, float]:
    """How many values from the start have the clearest sum, and its standard score."""
    scores = np.cumsum(values) / np.sqrt(np.arange(1, len(values) + 1))
    return int(scores.argmax()) + 1, float(scores.max())


def _rhythm(seen: Noisy, phase: Ints, cycle: int) -> Floats:
    """Each place in the week against the mean, believed as far as it exceeds its own noise."""
    times = np.bincount(phase, minlength=cycle).clip(1)
    means, errors = np.bincount(phase, seen.values, cycle) / times, seen.sigma / np.sqrt(times)
    overall, there = max(seen.values.mean(), 1e-3 * seen.sigma), np.unique(phase)
    spread = max(np.mean((means - overall)[there] ** 2 - errors[there] ** 2), (0.1 * overall) ** 2)
    believed = overall + (means - overall) * spread / (spread + errors**2)
    return np.asarray(believed.clip(0.02 * overall) / overall * ~_closed(means, overall, errors, 3))


def _closures(seen: Floats, expected: Floats, sigma: float) -> Mask:
    """The windows that are closed, alone or as a run. Among so many, that must be beyond doubt."""
    faint = (seen < ADJOINING * sigma) & (seen < expected / 2)
    run = np.cumsum(~faint)
    total, usual, size = (sum_by(run, each * faint)[run] for each in (seen, expected, 1.0))
    together = faint & _closed(total, usual, sigma * np.sqrt(size), SURE)
    return np.asarray(together | _closed(seen, expected, sigma, SURE))


def _closed(seen: Floats, expected: Floats | float, sigma: Floats | float, below: float) -> Mask:
    """No more than noise, and `below` standard deviations under what was expected.

    A count under zero is noise, and tells a closed day from a quiet one no better than zero does.
    """
    most = np.minimum(np.minimum(ADJOINING * sigma, expected / 4), expected - below * sigma)
    return np.asarray(seen.clip(0) < most)
