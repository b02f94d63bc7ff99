"""Choose cells of the grid from the top down: finer where many go, and none where nobody does."""

import numpy as np
import polars as pl

from tggan.model.core import cells as grid
from tggan.model.core.arrays import Floats, Ints, sum_by
from tggan.model.places.tally import Tally

REGION = 4  # the resolution that is selected by a threshold; finer ones are counted in full
FALSE_DISTRICTS, FALSE_CELLS = 0.01, 0.08  # the share of the kept cells that noise alone may give
SPLIT_ABOVE = 5.0  # standard deviations of its children's noise
# Exact counts split every cell down to this resolution, and then those with enough ends.
ALWAYS_SPLIT, FEWEST_ENDS = 8, 8
SIZES, GROWTHS = (100, 5000), (0.8, 2.2)  # of the allowance, from one resolution to the next


def choose_cells(
    tally: Tally, unit: Ints, ends: Ints, finest: int, fixed: bool
) -> tuple[Ints, Floats]:
    """Cells that do not overlap, and their weights. `ends` has the finest cell of each end.

    With `fixed`, a cell stays coarser than `finest` only if noise hides all that is in it.
    """
    keys = pl.DataFrame({"region": grid.parents(ends, min(REGION, finest))})
    regions, weights = tally.select("regions", unit, keys)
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
        cell = position_in(finer, grid.parents(ends, resolution))
        name = f"cells of {grid.WIDTHS[resolution]:,.0f} m"
        counts = tally.count("cells", name, part, unit, cell, (len(finer),))
        kept = counts.discoveries(FALSE_DISTRICTS if first else FALSE_CELLS)
        finer, found = finer[kept], counts.values[kept]
        parent = position_in(cells, grid.parents(finer, int(grid.resolutions(split[0]))))
        within = sum_by(parent + 1, found, len(cells) + 1)[1:]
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


def position_in(known: Ints, cells: Ints) -> Ints:
    """Among ascending ones, or -1."""
    at = np.searchsorted(known, cells)
    return np.where(np.r_[known, 0][at] == cells, at, -1)
