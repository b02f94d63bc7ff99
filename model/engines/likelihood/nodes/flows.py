"""Transition probabilities between node groups, which multiply a node head's softmax."""

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Ints, Mask
from tggan.model.core.samples import Samples
from tggan.model.engines.split import Split

FOLDS = 8
PSEUDO_COUNT = 15  # smooths the calibration: a flow of this many edges is corrected halfway


def moves(samples: Samples, nodes: int) -> dict[str, tuple[Ints, Ints]]:
    """For each end of the edges: the node before it, or `nodes` for none, and its own."""
    last_target = np.roll(samples.target, 1)
    last_target[samples.starts] = nodes
    return {"source": (last_target, samples.source), "target": (samples.source, samples.target)}


def flows_by_fold(group: Ints, anchor: Ints, node: Ints, split: Split) -> Tensor:
    """Log transition probabilities, leaving out each fold of people in turn, then none.

    (groups, FOLDS + 1, groups + 1), with the earlier group last. The more pairs occur just once,
    the more is left for new ones.
    """
    fold = (split.owner % FOLDS).astype(np.int8)
    folds = (split.learned & (fold == number) for number in range(FOLDS + 1))
    counts = np.stack([_counts(group, anchor, node, kept) for kept in folds], 1)
    counts = counts.sum(1, keepdims=True) - counts
    usual = counts.sum(2, keepdims=True) + 0.2
    smoothed = counts + (0.5 + (counts == 1).sum(0)) * usual / usual.sum(0)
    return torch.tensor(smoothed / smoothed.sum(0)).log().float()


def corrections(group: Ints, real: Samples, learned: Mask, drawn: Samples) -> dict[str, Tensor]:
    """For each end, what to add to its flows so that drawn edges follow the learned ones.

    The correction is shrunk by how much of the difference is sampling noise. The network weighs it
    like the flows, by how well they generalise to new people.
    """
    found, nodes, times = {}, len(group) - 1, len(drawn.tick) / np.count_nonzero(learned)
    ours = moves(drawn, nodes)
    for end, theirs in moves(real, nodes).items():
        wanted, made = _counts(group, *theirs, learned), _counts(group, *ours[end], np.True_)
        wanted = wanted * made.sum(0) / wanted.sum(0).clip(1)
        beyond_chance = max(np.sum((made - wanted) ** 2 - made), 1e-9)
        steady = max(np.sum(wanted**2) / beyond_chance, PSEUDO_COUNT * times)
        shift = np.log((wanted + steady) / (made + steady))
        # Centred, so that moving does not become likelier than staying.
        mean = (shift * wanted).sum(0) / wanted.sum(0).clip(1e-9)
        found[end] = torch.tensor(np.where(np.eye(*shift.shape), 0, shift - mean))
    return found


def _counts(group: Ints, anchor: Ints, node: Ints, kept: Mask | np.bool_) -> Ints:
    """(groups, groups + 1). Staying at a node has its own mixture component, and is left out."""
    moved, groups = np.flatnonzero(kept & (anchor != node)), group[-1]
    cells = group[node[moved]] * (groups + 1) + group[anchor[moved]]
    return np.bincount(cells, minlength=groups * (groups + 1)).reshape(groups, -1)
