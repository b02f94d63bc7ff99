"""What is known of each pair of nodes: its usual duration, and a number if it is common."""

import numpy as np
import torch
from torch import Tensor

from tggan.model.arrays import Floats, Ints, run_starts
from tggan.model.engines.run import Tensors
from tggan.model.schema import Nodes

MOST_COMMON, FEWEST_FOR_COMMON = 8192, 5
FEWEST_FOR_MEDIAN = 3


def pair_tables(nodes: Nodes, source: Ints, target: Ints, log_duration: Floats) -> Tensors:
    """log_duration is NaN where unknown. Memory follows the pairs in use."""
    pairs, pair, counts = np.unique(source << 32 | target, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:MOST_COMMON]
    common = common[counts[common] >= FEWEST_FOR_COMMON]
    number = np.zeros(len(pairs), dtype=np.int64)
    number[common] = 1 + np.arange(len(common))

    known = np.bincount(pair, ~np.isnan(log_duration)).astype(np.int64)
    ordered = log_duration[np.lexsort((log_duration, pair))]  # NaN sorts last
    median = np.nan_to_num(ordered[run_starts(counts) + (known - 1).clip(0) // 2])
    spots = nodes.coordinates()
    spots = np.zeros((len(nodes.names), 2)) if spots is None else _flat_map(spots)
    tables = {
        "pairs": torch.tensor(pairs),
        "number": torch.tensor(number),
        "spots": torch.tensor(spots),
    }

    # A pair that is rare or new takes a time from its distance, or the typical one without a map.
    terms = _distance_terms(tables, tables["pairs"] >> 32, tables["pairs"] & 0xFFFFFFFF).numpy()
    weight = np.sqrt(known.clip(max=10))
    line = np.linalg.lstsq(terms * weight[:, None], median * weight)[0]
    trust = np.minimum(known / FEWEST_FOR_MEDIAN, 1)
    usual = trust * median + (1 - trust) * (terms @ line)
    return tables | {"line": torch.tensor(line), "usual": torch.tensor(usual)}


def look_up(tables: Tensors, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Each pair's number, 0 unless it is common, and the logarithm of its usual duration."""
    pairs, pair = tables["pairs"], source << 32 | target
    position = torch.searchsorted(pairs, pair).clamp(max=len(pairs) - 1)
    number, usual = tables["number"].take(position), tables["usual"].take(position)
    new = (pairs.take(position) != pair).nonzero()[:, 0]
    number[new] = 0
    usual[new] = _distance_terms(tables, source[new], target[new]) @ tables["line"]
    return number, usual


def _flat_map(degrees: Floats) -> Floats:
    """Kilometres north and east. A node with no position lies in the middle."""
    degrees = degrees.clip(-360, 360)
    middle = np.ma.masked_invalid(degrees).mean(0).filled(0)
    flat: Floats = np.nan_to_num(degrees - middle) * 111 * [1, np.cos(np.radians(middle[0]))]
    return flat


def _distance_terms(tables: Tensors, source: Tensor, target: Tensor) -> Tensor:
    distance = (tables["spots"][source] - tables["spots"][target]).norm(dim=1)
    return torch.stack([torch.ones_like(distance), (distance + 0.3).log(), source == target], 1)
