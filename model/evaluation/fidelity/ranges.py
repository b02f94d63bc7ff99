"""Histogram bins with readable labels, chosen from a quantity's real values."""

from itertools import pairwise

import numpy as np

from tggan.model.core.arrays import Floats
from tggan.model.core.timeline import DAY, HOUR

ROUND_SECONDS = np.array(
    [
        *(1, 5, 15, 30),
        *(60 * minutes for minutes in (1, 2, 3, 4, 6, 8, 10, 12, 15, 20, 30, 45)),
        *(HOUR * hours for hours in (1, 2, 3, 4, 6, 8, 10, 12)),
        *(DAY * days for days in (1, 2, 4, 7, 14, 30, 90)),
    ],
    dtype=float,
)
QUANTILES = np.r_[np.arange(1, 10) / 10, 0.95, 0.98, 0.995]
FEWEST_ROUND_RANGES, MOST_SINGLE_COUNTS = 4, 12


def ranges(values: Floats, seconds: bool = False) -> tuple[Floats, list[str]]:
    """Where each range but the first begins, and every range's label. `values` is not empty."""
    low, high = np.quantile(values, [0.005, 0.995])
    whole = bool((values == values.round()).all())
    cuts = ROUND_SECONDS[(low < ROUND_SECONDS) & (high >= ROUND_SECONDS)]
    if whole and not seconds and 0 < high - values.min() <= MOST_SINGLE_COUNTS:
        cuts = np.arange(values.min(), np.ceil(high)) + 1
    elif not seconds or len(cuts) < FEWEST_ROUND_RANGES:
        cuts = _quantile_cuts(values, whole)
    if whole and not seconds:
        starts = np.r_[values.min(), cuts]
        labels = [_span(number(start), number(stop - 1)) for start, stop in pairwise(starts)]
        return cuts, [*labels, f"{number(cuts[-1])}+"]
    spelled = [length_of_time(cut) if seconds else number(cut) for cut in cuts]
    inner = [_span(start, stop) for start, stop in pairwise(spelled)]
    return cuts, [f"under {spelled[0]}", *inner, f"{spelled[-1]} or more"]


def _quantile_cuts(values: Floats, whole: bool) -> Floats:
    """The least value is often the commonest, so it gets a range of its own if it fills one."""
    cuts, least = np.sort(values)[(QUANTILES * (len(values) - 1)).astype(int)], values.min()
    if cuts[0] == least:
        cuts = np.r_[cuts, least + 1 if whole else values.min(where=values > least, initial=np.inf)]
    if not whole:
        digits = 3 + max(0, int(np.log10(np.abs(values).max() / (np.ptp(values) or 1) + 1)))
        cuts = np.array([float(f"{cut:.{digits}g}") for cut in cuts])
    cuts = np.unique(cuts[np.isfinite(cuts) & (cuts > least)])
    return cuts if len(cuts) else np.array([least + 1])


def _span(start: str, stop: str) -> str:
    """Such as 6 to 8 min, with a unit that both have only once."""
    unit = "".join(stop.partition(" ")[1:])
    return start if start == stop else f"{start.removesuffix(unit)} to {stop}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.6g}"


def length_of_time(seconds: float) -> str:
    units = [(DAY, "d"), (HOUR, "h"), (60, "min")]
    size, name = next(((size, name) for size, name in units if seconds >= size), (1, "s"))
    return f"{seconds / size:.3g} {name}"
