"""Group nodes into zones and districts, and pairs into classes of distance.

Flows are counted between zones. Each node is its own zone up to `MOST_ZONES` nodes; beyond that,
the busiest pairs of nodes are counted as well.
"""

import numpy as np
from scipy.spatial.distance import cdist

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.geo import to_km
from tggan.model.core.schema import Nodes

MOST_ZONES = 700  # OpenDP draws about 100,000 cells a second
ZONES, SIZE_CLASSES = 256, 32  # where there are more nodes than that
CLASSES_IN_AN_OCTAVE = 2


def known_places(nodes: Nodes) -> Floats | None:
    """(nodes, 2) km north and east, NaN where unknown; None unless most are known."""
    degrees = nodes.coordinates()
    if degrees is None:
        return None
    known = np.asarray((np.abs(degrees) <= [90, 360]).all(1) & degrees.any(1))
    if known.sum() <= max(len(known) / 2, 1) or not np.ptp(degrees[known], axis=0).any():
        return None
    return np.where(known[:, None], to_km(degrees, np.median(degrees[known, 0])), np.nan)


def filled(places: Floats) -> Floats:
    """A node with no position lies in the middle."""
    return np.where(np.isnan(places), np.nanmedian(places, axis=0), places)


def choose_zones(sizes: Floats, places: Floats | None) -> Ints:
    if len(sizes) <= MOST_ZONES:
        return np.arange(len(sizes))
    if places is not None:
        return cluster(filled(places), sizes, min(ZONES, MOST_ZONES))
    # The busiest nodes are zones of their own, and the rest are grouped by size.
    rank, alone = np.argsort(np.argsort(-sizes)), min(ZONES, MOST_ZONES) // 2
    rest = alone + (rank - alone) * min(SIZE_CLASSES, alone) // (len(sizes) - alone)
    return np.where(rank < alone, rank, rest)


def zone_places(zone: Ints, places: Floats) -> Floats:
    if len(zone) == zone.max() + 1:
        return places[np.argsort(zone)]
    return (
        np.stack([np.bincount(zone, axis) for axis in filled(places).T], 1)
        / np.bincount(zone)[:, None]
    )


def distances_between(places: Floats) -> Floats:
    """Within a zone, it is half the way to the nearest other one."""
    distances = cdist(places, places)
    np.fill_diagonal(distances, np.inf)
    np.fill_diagonal(distances, np.nan_to_num(np.fmin.reduce(distances, axis=1) / 2, posinf=0))
    return distances


def distance_classes(distances: Floats) -> Ints:
    """Class 0 is for unknown distances, and the others are half an octave wide."""
    known = distances[distances > 0]
    shortest = np.quantile(known, min(1 / len(distances), 0.1)) if len(known) else 1.0
    classes = 1 + np.ceil(CLASSES_IN_AN_OCTAVE * np.log2((distances / shortest).clip(1, 2**20)))
    return np.asarray(np.nan_to_num(classes).astype(np.int64))


def cluster(places: Floats, sizes: Floats, count: int) -> Ints:
    """Halve the group with the most weighted scatter, until there are `count` or none has any."""
    sizes, groups = sizes + 1e-9, [np.arange(len(places))]

    def centred(members: Ints) -> Floats:
        return np.asarray(places[members] - np.average(places[members], 0, sizes[members]))

    scatters = [1.0]
    while len(groups) < count and max(scatters) > 0:
        chosen = int(np.argmax(scatters))
        members, _ = groups.pop(chosen), scatters.pop(chosen)
        offsets = centred(members)
        side = offsets @ np.linalg.eigh((offsets.T * sizes[members]) @ offsets)[1][:, -1] > 0
        for half in (members[side], members[~side]):
            if len(half):
                groups.append(half)
                apart = np.linalg.norm(centred(half), axis=1)
                scatters.append(float(sizes[half] @ apart) if 1 < len(half) < len(members) else 0)
    group = np.empty(len(places), np.int64)
    for number, members in enumerate(groups):
        group[members] = number
    return group
