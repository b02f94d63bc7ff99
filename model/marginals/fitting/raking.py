"""Move the factors until simulated trips match the tables, as far as their noise allows."""

import numpy as np

from tggan.model.core.arrays import Floats, sum_by_cell
from tggan.model.marginals.binning import TAILS, Known
from tggan.model.marginals.noisy import BOUNDING, Noisy
from tggan.model.marginals.sampling.factors import CLOCK, DURATION, LENGTH, STAY, Factors
from tggan.model.marginals.trips import Trips

# The factors of these start at their own shares, and the others at 1, or the product would count
# twice.
LEADING = (
    "rest_day length",
    "first size hour",
    "free stay",
    "came wait source_move",
    "left_from stage last target_move",
    "slowness",
)
MAIN, FIRST_STEPS = (
    (
        *LEADING,
        "rest_day hour",
        "later ahead daytime",
        "loop duration",
        *TAILS,
        "source loop",
        "overnight",
    ),
    4,
)
SPREADS, USUAL_SPREAD = np.geomspace(0.03, 1.5, 12), 0.3  # of a factor's logarithm
SLACK = 3.0  # simulated trips added to a cell, so that a rare one does not run away
GAIN, OVERSHOOT, FASTEST = 0.6, 0.6, 1.6
FARTHEST = 12.0  # in logs


class Raking:
    """Each table is matched as the shares of its last axis, given the others. NaN is unknown."""

    def __init__(self, factors: Factors, targets: dict[str, Noisy]) -> None:
        self._factors, self._targets, self._steps = factors, targets, 0
        self._first = {table: factors.tables[table] for table in targets}
        self._moved = {table: np.zeros(targets[table].values.shape) for table in targets}
        self._last, self._damped = dict(self._moved), dict.fromkeys(targets, 1.0)

    def step(
        self, trips: Trips, scale: float, rate: float, but: tuple[str, ...] = ()
    ) -> dict[str, float]:
        """`scale` is the real trips for each simulated one. Gives the share each one misplaces.

        The tables of the choices `but` stay as they are.
        """
        # A noisy table of details waits, and so is left with only what the others cannot explain.
        late = self._steps >= FIRST_STEPS
        choices: dict[str, list[str]] = {}
        for table, seen in sorted(self._targets.items(), key=lambda each: -_noise(each[1])):
            if (late or table in MAIN or not seen.sigma) and choice_of(table) not in but:
                choices.setdefault(choice_of(table), []).append(table)
        misses: dict[str, float] = {}
        known: Known = {}
        for tables in choices.values():
            # Each table sees the trips as the ones before it have left them, and the surest last.
            weights = None
            for table in tables:
                cells = self._factors.binning.cells(table, trips, known)
                drawn = scale * sum_by_cell(cells, weights, self._moved[table].shape)
                change, misses[table] = self._move(table, drawn, scale, rate, len(tables))
                if table != tables[-1]:
                    factors = np.append(_within_rows(np.exp(change), drawn), 1)[cells]
                    weights = factors if weights is None else weights * factors
        self._steps += 1
        return misses

    def _move(
        self, table: str, drawn: Floats, scale: float, rate: float, tables: int
    ) -> tuple[Floats, float]:
        change, miss = _change(self._targets[table], drawn, self._moved[table], scale)
        damping = _damping(self._last[table], change, drawn)
        fastest = 1.0 if choice_of(table) in LENGTH else FASTEST  # long days respond steeply
        self._damped[table] = min(self._damped[table] * damping, fastest)
        # No weight shows what the other tables have done to a cell that was hardly drawn.
        gain = np.where(drawn < SLACK * scale, GAIN / tables, GAIN * self._damped[table])
        self._last[table], change = change, rate * gain * change
        self._moved[table] = (self._moved[table] + change).clip(-FARTHEST, FARTHEST)
        self._factors.tables[table] = self._first[table] * np.exp(self._moved[table])
        return change, miss


def _noise(table: Noisy) -> float:
    return float(table.sigma * table.values.size**0.5)


def _within_rows(factors: Floats, counts: Floats) -> Floats:
    """Scaled so that they leave the sum of each row as it is."""
    before, after = ((each + 1e-9).sum(-1, keepdims=True) for each in (counts, counts * factors))
    return np.asarray(factors * before / after)


def _change(target: Noisy, drawn: Floats, moved: Floats, scale: float) -> tuple[Floats, float]:
    """A Newton step towards the posterior mode of each factor's logarithm."""
    counted = ~np.isnan(target.values)
    values, drawn = np.where(counted, target.values, 0), drawn * counted
    sums, wanted = drawn.sum(-1, keepdims=True), values.sum(-1, keepdims=True).clip(0)
    expected = drawn * wanted / sums.clip(1e-9)
    miss = (values - expected) * (sums > 0)
    size = np.maximum(expected, expected + miss / 2).clip(0)
    trust, pull = 1.0, 0.0
    if error := BOUNDING * target.sigma:
        spread = _spread(miss + size * moved, size, error**2 + scale * expected)
        trust = size**2 / (size**2 + error**2 / spread**2)
        pull = (1 - trust) * moved / (1 + moved**2 / (2 * spread**2 + 0.1))
    slack = SLACK * scale * wanted / sums.clip(1e-9) + 1e-9
    change = (trust * miss / (size + slack) - pull).clip(-2, 2)
    return change, float(np.abs(miss).sum() / max(wanted.sum(), 1e-9) / 2)


def _spread(misses: Floats, sizes: Floats, noise: Floats) -> float:
    """Of the factors' logarithms, by empirical Bayes: the likeliest for misses without them."""
    variances = noise.ravel() + (SPREADS[:, None] * sizes.ravel()) ** 2
    costs = (np.log(variances) + misses.ravel() ** 2 / variances).sum(1) / 2
    return float(SPREADS[np.argmin(costs + np.log(SPREADS / USUAL_SPREAD) ** 2)])


def _damping(last: Floats, change: Floats, counts: Floats) -> float:
    """Less than 1 if a step undoes most of the last one, and more if it repeats most of it."""
    undone = -np.sum(counts * last * change) / (np.sum(counts * last**2) + 1e-9)
    return 0.65 if undone > OVERSHOOT else 1.25 if undone < -OVERSHOOT else 1.0


def choice_of(table: str) -> str:
    last = table.split()[-1]
    for axes in (CLOCK, DURATION, LENGTH, STAY):
        if last in axes:
            return axes[0]
    if last in ("wait", "lateness"):
        return STAY[0] if last == "wait" else DURATION[0]
    if last in ("distance", "route", "listing"):
        return "target"
    if last in ("loop", "chained"):
        return "target_move" if last == "loop" else "source_move"
    return last.replace("group:", "class:")
