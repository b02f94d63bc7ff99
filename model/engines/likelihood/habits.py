"""A walk's repeat rates. Like its length, they are drawn first and condition every step.

A network that infers them from the walk so far underestimates repetition at each step, and the
errors accumulate until nobody keeps a routine.
"""

import torch
from torch import Tensor

from tggan.model.engines.layers import stack
from tggan.model.engines.likelihood.walks import HABIT, REPEATS, Steps
from tggan.model.engines.sampling import uniform

HABIT_FEATURES = 5
MOST_PROFILES = 20_000
SIMILAR_LENGTH = 0.1


def habits(last: Tensor, lengths: Tensor, reach: int) -> Tensor:
    """(2, walks): the share of edges that repeat a pair, and of earlier edges that match.

    `last` has the rows of `WalkTable` for each walk's last edge.
    """
    return stack(last[REPEATS] / lengths, last[HABIT] / _looks(lengths, reach).clamp(min=1))


def profiles(lengths: Tensor, real: Tensor) -> Tensor:
    """(3, profiles): lengths, ascending, and the habits of real walks that had them."""
    order = lengths.argsort(stable=True)[:: len(lengths) // MOST_PROFILES + 1]
    return torch.cat([lengths[None, order], real[:, order]]).float().contiguous()


def draw_habits(known: Tensor, lengths: Tensor, rng: torch.Generator) -> Tensor:
    """(2, walks): the repeat rates of a random real walk of about the same length."""
    lengths = lengths.float()
    first = torch.searchsorted(known[0], lengths * (1 - SIMILAR_LENGTH))
    stop = torch.searchsorted(known[0], lengths * (1 + SIMILAR_LENGTH), right=True)
    chosen = first + (uniform(first, rng) * (stop - first)).long()
    return known[1:, chosen.clamp(max=known.shape[1] - 1)]


def habit_features(last: Tensor, steps: Steps, reach: int) -> Tensor:
    """(HABIT_FEATURES, batch): the target rates, and the rates so far and still needed."""
    (repeating, finding), length = steps.habits, steps.place + steps.left
    looks, looked = _looks(length, reach), _looks(steps.place, reach)
    still_to_find = (finding * looks - last[HABIT]).clamp(min=0) / (looks - looked).clamp(min=1)
    return stack(
        4 * repeating - 2,
        4 * ((repeating * length - last[REPEATS]) / steps.left).clamp(0, 1) - 2,
        (finding + 0.002).log() + 3,
        (still_to_find.clamp(max=1) + 0.002).log() + 3,
        ((last[HABIT] + 1) / (looked + 20)).log() + 3,
    )


def _looks(edges: Tensor, reach: int) -> Tensor:
    """The number of (edge, earlier edge within reach) pairs among a walk's first `edges`."""
    near = edges.clamp(max=reach)
    return near * (near - 1) / 2 + (edges - near) * reach
