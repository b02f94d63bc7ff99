"""Find the resolution of a column of times, which synthetic times must keep."""

import math
from fractions import Fraction

import numpy as np

from tggan.model.core.arrays import Floats, Ints

MICROSECONDS = 10**6
MOST_DECIMALS = 9
# Plain times are often shares of an hour, a day or a week, rounded when they were written.
USUAL_PARTS = (3, 6, 7, 12, 24, 48, 60, 96, 144, 288, 365, 720, 1440, 3600, 10_080, 86_400, 604_800)
FEWEST_TO_SHOW_ROUNDING = 12


def common_divisor(values: Ints) -> int:
    """The greatest common divisor, or 0 if all are 0. The first values usually decide it."""
    divisor = 0
    while len(values := values[values % divisor != 0] if divisor else values[values != 0]):
        divisor = math.gcd(divisor, int(np.gcd.reduce(values[:1000])))
    return divisor


def common_step(first: Fraction, second: Fraction) -> Fraction:
    """The longest step that divides both."""
    denominator = first.denominator * second.denominator
    return Fraction(math.gcd(int(first * denominator), int(second * denominator)), denominator)


def find_grid(times: Floats, calendar: bool) -> tuple[Fraction, Fraction]:
    """The earliest time, exactly, and the longest step that leads from it to all the others.

    The step is 0 if all times are equal.
    """
    parts, first = MICROSECONDS if calendar else _parts_of_one(times), float(times.min())
    part = Fraction(1, round(parts)) if parts >= 1 else Fraction(round(1 / parts))
    counts = np.rint((times - first) * parts).astype(np.int64)
    return round(Fraction(first) / part) * part, common_divisor(counts) * part


def _parts_of_one(times: Floats) -> float:
    """Into how many equal parts 1 must be cut for every time to fall on a cut."""
    subsample = np.unique(times[:: len(times) // 50_000 + 1])
    noise = max(float(np.abs(times).max()) * 1e-15, 1e-300)

    def fits(parts: float, error: float) -> bool:
        return all(
            np.abs(each * parts - np.rint(each * parts)).max() <= error * parts
            for each in (subsample, times)
        )

    # Never more than 10**15 steps in all, which a float still counts exactly.
    finest = 14 - math.floor(math.log10(noise * 1e15))
    spread = float(times.max() - times.min()) or 1.0
    finest = min(finest, 22, max(MOST_DECIMALS, MOST_DECIMALS - math.floor(math.log10(spread))))
    decimals = next((d for d in range(min(0, finest), finest) if fits(10.0**d, noise)), finest)
    if len(subsample) >= FEWEST_TO_SHOW_ROUNDING:
        smallest_gap = float(np.diff(subsample).min())
        for parts in sorted({*USUAL_PARTS, round(min(1 / smallest_gap, 1e15))} - {0}):
            if 4 * parts <= 10.0**decimals and fits(parts, 0.51 * 10.0**-decimals):
                return parts
    return 10.0**decimals
