"""The test for copied people, which finds a real person's routine on any dates.

A routine counts a person's edges by pair and time of day. As with journeys, only those that no
other person shares count, and their repeats must exceed both kinds of chance.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tggan.model.core.arrays import Floats
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.evaluation.audit.copies import Matches
from tggan.model.evaluation.report import Copies

FEWEST_EDGES = 10  # that make a routine
SAME_FROM, ALIKE_FROM = 0.8, 0.6  # cosine similarities
SLOT = 2 * HOUR
MOST_TESTED, BATCH = 2000, 100
FAILS_FROM = 0.33


def copied_people(
    real: pl.DataFrame, synthetic: pl.DataFrame, calendar: bool, coverage: float
) -> Copies | None:
    """None if nobody has a routine. `coverage` is the share of the real data that `real` holds."""
    slot = (pl.col("time") % DAY // SLOT * calendar).cast(pl.Int64)
    real, synthetic = (
        side.select("unit", "source", "target", slot=slot)
        .filter(pl.len().over("unit") >= FEWEST_EDGES)
        .with_columns(pl.col("unit").rle_id())
        for side in (real, synthetic)
    )
    if real.is_empty():
        return None
    known, made, decoys = _routines(real, synthetic, _rerouted(real))
    people = known.shape[0]
    tested, decoys = known[:MOST_TESTED], decoys[:MOST_TESTED]
    # Everyone's nearest real person is themselves.
    _, nearest, second = _nearest(tested, known, 3)
    testable = _nearest(decoys, known, 1)[0] < SAME_FROM
    one_off = testable & (nearest < ALIKE_FROM)
    copied, decoyed = (_nearest(each, made, 1)[0] >= SAME_FROM for each in (tested, decoys))
    matches = Matches(
        real=len(one_off),
        distinct=int((nearest < SAME_FROM).sum()),
        one_off=int(one_off.sum()),
        copied=int((one_off & copied).sum()),
        decoyed=int((one_off & decoyed).sum()),
        repeated=int((testable & (nearest >= SAME_FROM) & (second < ALIKE_FROM)).sum()),
        size=made.shape[0] / people,
    )
    return matches.judged("people", "The same routine, on any dates", FAILS_FROM, coverage)


def _routines(*sides: pl.DataFrame) -> list[csr_array]:
    """(people, cells) for each side, in rows of length 1."""
    cell = pl.concat(side.select("source", "target", "slot") for side in sides).hash_rows()
    cells = cell.rank("dense").to_numpy() - 1
    found = []
    for side, own in zip(sides, np.split(cells, np.cumsum([*map(len, sides)])), strict=False):
        unit = side["unit"].to_numpy()
        shape = side["unit"].n_unique(), int(cells.max()) + 1
        table = csr_array((np.ones(len(side), np.float32), (unit, own)), shape=shape)
        found.append(csr_array(table / np.sqrt(table.power(2).sum(1))[:, None]))
    return found


def _nearest(routines: csr_array, others: csr_array, count: int) -> Floats:
    """(count, routines) the greatest similarities, in descending order."""
    found, by_cell = np.zeros((count, routines.shape[0])), others.T.tocsr()
    for first in range(0, routines.shape[0] * bool(others.shape[0]), BATCH):
        similar = (routines[first : first + BATCH] @ by_cell).toarray()
        for best in found:
            at = np.arange(len(similar)), similar.argmax(1)
            best[first : first + BATCH], similar[at] = similar[at], 0
    return found


def _rerouted(real: pl.DataFrame) -> pl.DataFrame:
    """Decoys: the less busy node of a person's favourite pair becomes the next busier one."""
    pairs = real.group_by("unit", "source", "target").len().sort("len", "source", "target")
    swapped = pairs.group_by("unit").agg(node=pl.max_horizontal("source", "target").last())
    ends = pl.col("source", "target")
    joined = real.join(swapped, on="unit", maintain_order="left")
    return joined.with_columns(ends - (ends == pl.col("node"))).drop("node")
