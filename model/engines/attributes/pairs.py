"""Duration statistics for each pair of nodes, and an index of the common pairs."""

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Floats, Ints, run_starts
from tggan.model.core.geo import to_km
from tggan.model.core.schema import Nodes
from tggan.model.engines.attributes.durations import LEVELS
from tggan.model.engines.run import Tensors

MOST_COMMON, FEWEST_FOR_COMMON = 8192, 5
FEWEST_FOR_MEDIAN = 3


def pair_tables(nodes: Nodes, source: Ints, target: Ints, log_duration: Floats) -> Tensors:
    """log_duration is NaN where unknown. Memory follows the pairs in use."""
    pairs, pair, counts = np.unique(source << 32 | target, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:MOST_COMMON]
    common = common[counts[common] >= FEWEST_FOR_COMMON]
    number = np.zeros(len(pairs), dtype=np.int64)
    number[common] = 1 + np.arange(len(common))
    spots = nodes.coordinates()
    spots = np.zeros((len(nodes.names), 2)) if spots is None else _flat_map(spots)
    tables = {
        "pairs": torch.tensor(pairs),
        "number": torch.tensor(number),
        "spots": torch.tensor(spots),
    }

    ordered, starts = log_duration[np.lexsort((log_duration, pair))], run_starts(counts)

    def quantiles(which: Ints, known: Ints, levels: Floats) -> Floats:
        """(which, levels). NaN sorts last, so a pair's known durations come first."""
        ranks = np.rint(levels * (known[which, None] - 1).clip(0)).astype(np.int64)
        found: Floats = ordered[starts[which, None] + ranks]
        return np.nan_to_num(found)

    # A pair that is rare or new takes a time from its distance, or the typical one without a map.
    known = np.add.reduceat(~np.isnan(ordered), starts, dtype=np.int64)
    median = quantiles(np.arange(len(pairs)), known, np.array([0.5]))[:, 0]
    terms = _distance_terms(tables, tables["pairs"] >> 32, tables["pairs"] & 0xFFFFFFFF).numpy()
    weight = np.sqrt(known.clip(max=10))
    line = np.linalg.lstsq(terms * weight[:, None], median * weight)[0]
    trust = np.minimum(known / FEWEST_FOR_MEDIAN, 1)
    usual = trust * median + (1 - trust) * (terms @ line)

    # Around the usual duration, a common pair has a spread of its own and the others share one.
    excess = ordered - np.repeat(usual, counts)
    sane = excess <= _outlier_limit(excess)
    shared = np.quantile(excess[sane], LEVELS) if sane.any() else np.zeros(len(LEVELS))
    known, levels = np.add.reduceat(sane, starts, dtype=np.int64), np.array(LEVELS)
    own = quantiles(common, known, levels) - usual[common, None]
    trust = (known / (known + FEWEST_FOR_COMMON))[common, None]
    spread = np.vstack(
        [shared, trust * own + (1 - trust) * shared.clip(own[:, :1] - 1, own[:, -1:] + 1)]
    )
    learned = {"line": line, "usual": usual, "spread": spread.T.astype(np.float32, "C")}
    return tables | {name: torch.tensor(table) for name, table in learned.items()}


def _outlier_limit(excess: Floats) -> float:
    """The excess above which a duration is treated as a data error."""
    if np.isnan(excess).all():
        return 0
    middle, tail = np.nanquantile(excess, [0.5, 0.99], method="lower")
    return float(tail + max(tail - middle, np.log(4)))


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
    return to_km(np.nan_to_num(degrees - middle), middle[0])


def _distance_terms(tables: Tensors, source: Tensor, target: Tensor) -> Tensor:
    distance = (tables["spots"][source] - tables["spots"][target]).norm(dim=1)
    return torch.stack([torch.ones_like(distance), (distance + 0.3).log(), source == target], 1)
