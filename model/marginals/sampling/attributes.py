"""Draw attributes one after another, each given its trip and the attributes before it."""

import numpy as np

from tggan.model.core.arrays import Ints
from tggan.model.core.hashing import Keys, uniform
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.sampling.distributions import Distributions, GroupedDistributions, Reals
from tggan.model.marginals.sampling.factors import Factors
from tggan.model.marginals.trips import Codes, Trips

BATCH_CELLS = 2**21


def drawing_order(binning: Binning) -> list[int]:
    """The fixed attributes come first. A sum is added up from its parts, and not drawn."""
    attributes, fixed = binning.schema.attributes, binning.schema.fixed_attributes
    others = sorted(
        (number for number in range(len(attributes)) if number not in fixed),
        key=lambda number: not attributes[number].per_sample,
    )
    return [number for number in (*fixed, *others) if not attributes[number].sum_of]


def tables_of(factors: Factors, number: int) -> list[str]:
    return factors.ending_in(f"class:{number}", f"group:{number}")


def draw_fixed(factors: Factors, keys: Keys) -> list[Codes]:
    """The attributes of new people or samples, with -1 for those of trips."""
    schema = factors.binning.schema
    rows = Trips(place=0 * keys, values=[np.full(len(keys), -1) for _ in schema.attributes])
    for number in schema.fixed_attributes:
        rows.values[number] = draw_attribute(factors, number, rows, keys)
    return rows.values


def draw_attribute(factors: Factors, number: int, trips: Trips, keys: Keys) -> Ints:
    binning, attribute = factors.binning, factors.binning.schema.attributes[number]
    shares = factors.tables[f"value:{number}"]
    classes = binning.classes[number, : len(shares)]
    examples = np.unique(classes, return_index=True)[1]
    by_last, by_trip = np.ones((len(examples) + 1, len(examples)), np.float32), []
    for table in tables_of(factors, number):
        *given, own = table.split()
        merged = binning.groups[number, examples] if own.startswith("group") else classes[examples]
        weights = factors.tables[table].reshape(-1, merged.max() + 1)[:, merged]
        weights = np.pad(weights, ((0, 1), (0, 0)), constant_values=1).astype(np.float32)
        if given == [f"last_{own}"]:
            by_last *= weights[np.r_[merged, -1]]
        else:
            by_trip.append((weights, binning.cells(" ".join(given), trips)))
    by_last *= np.bincount(classes, shares)

    drawn, share = np.full(len(keys) + 1, -1), uniform(keys, 40 + 2 * number)
    for some, last in _in_turn(trips, attribute.per_sample, (by_last == by_last[0]).all()):
        for batch in np.array_split(
            np.arange(len(some)), len(some) * len(examples) // BATCH_CELLS + 1
        ):
            at = some[batch]
            weights = by_last.take(drawn[last[batch]], axis=0)
            for by_cell, rows in by_trip:
                weights *= by_cell.take(rows[at], axis=0)
            drawn[at] = _draw_each(weights + 1e-20 * by_last[-1], share[at])
    members = GroupedDistributions(shares, classes, len(examples))
    values = members.draw(drawn[:-1].clip(0), uniform(keys, 41 + 2 * number))
    return (
        values[np.arange(len(keys)) - trips.place.astype(np.int64)]
        if attribute.per_sample
        else values
    )


def _in_turn(trips: Trips, per_sample: bool, independent: bool) -> list[tuple[Ints, Ints]]:
    """The trips to draw together, and the trip before each, or -1."""
    if independent and not per_sample:
        return [(np.arange(len(trips.place)), np.full(len(trips.place), -1))]
    place = trips.place.astype(np.int16)  # which numpy sorts by counting
    steps = np.split(np.argsort(place, kind="stable"), np.bincount(place).cumsum()[:-1])
    first = (steps[0], np.full(len(steps[0]), -1))
    return [first] if per_sample else [first, *((some, some - 1) for some in steps[1:])]


def _draw_each(weights: Reals, share: Reals) -> Ints:
    return Distributions(weights).draw(np.arange(len(share)), share)
