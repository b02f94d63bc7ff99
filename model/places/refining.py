"""Choose cells of the grid from the top down: finer where many go, and none where nobody does."""

from functools import partial

import numpy as np
import polars as pl

from tggan.model.core import cells as grid
from tggan.model.core.arrays import Floats, Ints, sum_by_cell
from tggan.model.core.dataset import UnitRows
from tggan.model.core.shards import Shards
from tggan.model.places.tally import Tally

FINEST_KEYS = ("source_cell", "target_cell")  # in the rows: the finest cell of each end
REGION = 4  # the resolution that is selected by a threshold; finer ones are counted in full
FALSE_DISTRICTS, FALSE_CELLS = 0.01, 0.08  # the share of the kept cells that noise alone may give
SPLIT_ABOVE = 5.0  # standard deviations of its children's noise
# Exact counts split every cell down to this resolution, and then those with enough ends.
ALWAYS_SPLIT, FEWEST_ENDS = 8, 8
SIZES, GROWTHS = (100, 5000), (0.8, 2.2)  # of the allowance, from one resolution to the next


def choose_cells(
    tally: Tally, shards: Shards[UnitRows], finest: int, fixed: bool
) -> tuple[Ints, Floats]:
    """Cells that do not overlap, and their weights. The rows have their `FINEST_KEYS`.

    With `fixed`, a cell stays coarser than `finest` only if noise hides all that is in it.
    """
    regions, weights = tally.select("regions", shards, partial(_regions, min(REGION, finest)))
    cells, mass = regions["region"].to_numpy(), weights.values
    steps = [each for each in range(REGION + 1, finest + 1) if each > REGION + 1 or each == finest]
    parts = np.interp(np.log(max(tally.size, 1)), np.log(SIZES), GROWTHS) ** np.arange(len(steps))
    seen, open_ = mass, np.ones(len(cells), bool)
    for resolution, part in zip(steps, parts / parts.sum(), strict=True):
        first, noise = resolution == steps[0], tally.noise("cells", part)
        if not first and (noise or not fixed):
            open_ &= seen > (SPLIT_ABOVE * noise or FEWEST_ENDS * (resolution > ALWAYS_SPLIT))
        if not open_.any():
            break
        # The edge of a city may lie in a region that is too faint to be selected.
        split = grid.with_neighbours(cells) if first and noise else np.sort(cells[open_])
        finer = grid.children(split, resolution)
        name, ends = f"cells of {grid.WIDTHS[resolution]:,.0f} m", partial(_ends, finer, resolution)
        counts = tally.count("cells", name, part, shards, ends, (len(finer),))
        kept = counts.discoveries(FALSE_DISTRICTS if first else FALSE_CELLS)
        finer, found = finer[kept], counts.values[kept]
        parent = position_in(cells, grid.parents(finer, int(grid.resolutions(split[0]))))
        within = sum_by_cell(parent, found, cells.shape)
        # Where the clear children hold little of a cell, its trips are spread thinly over it.
        replaced = within > (0 if first or fixed else seen / 2)
        kept = np.r_[replaced, True][parent]
        finer, found, parent = finer[kept], found[kept], parent[kept]
        own = found if first else found * (mass / within.clip(1e-9))[parent]
        cells, mass, seen = (
            np.r_[old[~replaced], new] for old, new in ((cells, finer), (mass, own), (seen, found))
        )
        order = np.argsort(cells)
        cells, mass, seen = cells[order], mass[order], seen[order]
        open_ = grid.resolutions(cells) == resolution
    return cells, mass


def finest_cells(rows: pl.DataFrame) -> Ints:
    """(2 * rows,)"""
    return rows.select(FINEST_KEYS).to_numpy().ravel()


def _regions(resolution: int, shard: UnitRows) -> tuple[Ints, pl.DataFrame]:
    regions = grid.parents(finest_cells(shard.rows), resolution)
    return shard.unit.repeat(2), pl.DataFrame({"region": regions})


def _ends(cells: Ints, resolution: int, shard: UnitRows) -> tuple[Ints, Ints]:
    ends = grid.parents(finest_cells(shard.rows), resolution)
    return shard.unit.repeat(2), position_in(cells, ends)


def position_in(known: Ints, cells: Ints) -> Ints:
    """Among ascending ones, or -1."""
    at = np.searchsorted(known, cells)
    return np.where(np.r_[known, 0][at] == cells, at, -1)
