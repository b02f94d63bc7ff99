"""Cells of the H3 grid, as arrays of their 64-bit indexes."""

from itertools import repeat

import h3.api.basic_int as h3
import numpy as np

from tggan.model.core.arrays import Floats, Ints

FINEST = 12  # every coarser cell of a point is an ancestor of its cell at this resolution
POINT = 15  # under a metre wide
# From one side to the opposite one, in metres, at each resolution.
WIDTHS = np.array([3**0.5 * h3.average_hexagon_edge_length(r, "m") for r in range(POINT + 1)])
LEAST_METRES = 250  # where the protected unit is less than a person
FLOOR = int(np.flatnonzero(WIDTHS >= LEAST_METRES)[-1])
_SHIFT = 52  # of the four bits that hold the resolution


def nearest_resolution(metres: float) -> int:
    return min(int(np.abs(np.log(WIDTHS / metres)).argmin()), FINEST)


def cells_at(degrees: Floats) -> Ints:
    """The finest cell of each of (points, 2)."""
    found = map(h3.latlng_to_cell, *degrees.T.tolist(), repeat(FINEST))
    return np.fromiter(found, np.int64, len(degrees))


def resolutions(cells: Ints) -> Ints:
    return cells >> _SHIFT & 15


def parents(cells: Ints, resolution: int) -> Ints:
    """As `h3.cell_to_parent`, on a whole array. A cell that is no finer stays as it is."""
    unused_digits = (1 << 3 * (POINT - resolution)) - 1
    coarser = cells & ~(15 << _SHIFT) | resolution << _SHIFT | unused_digits
    return np.where(resolutions(cells) > resolution, coarser, cells)


def children(cells: Ints, resolution: int) -> Ints:
    """Of all the cells together, ascending."""
    found = [child for cell in cells.tolist() for child in h3.cell_to_children(cell, resolution)]
    return np.sort(np.array(found, np.int64))


def with_neighbours(cells: Ints) -> Ints:
    return np.unique(np.array([n for c in cells.tolist() for n in h3.grid_disk(c, 1)], np.int64))


def centres(cells: Ints) -> Floats:
    """(cells, 2) latitude and longitude."""
    return np.array(list(map(h3.cell_to_latlng, cells.tolist()))).reshape(-1, 2)


def points_in(cells: Ints, shares: Floats) -> Floats:
    """One point in each cell. Uniform `shares` give uniform points."""
    sizes = np.array(list(map(h3.cell_to_children_size, cells.tolist(), repeat(POINT))))
    positions = (shares * sizes).astype(np.int64).tolist()
    return centres(
        np.array(list(map(h3.child_pos_to_cell, cells.tolist(), repeat(POINT), positions)))
    )


def names_of(cells: Ints) -> list[str]:
    return list(map(h3.int_to_str, cells.tolist()))
