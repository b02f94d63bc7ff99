"""Batched random numbers and categorical sampling."""

import math

import torch
from torch import Tensor

from tggan.model.engines.layers import at_most, columns, pick

BITS_PER_NAT = 1 / math.log(2)
BELOW_ONE = 1 - 1e-6
FEW_CHOICES, FEW_CHANCES = 24, 30_000  # up to either, a search in two stages does not pay


def uniform(like: Tensor, rng: torch.Generator) -> Tensor:
    """(batch,) stratified uniform numbers: evenly spaced from a random start, then shuffled.

    Each walk's draws stay independent, and totals over the batch come out with less noise.
    """
    count, device = like.shape[-1], like.device
    order = torch.randperm(count, generator=rng, device=device, dtype=torch.float64)
    return order.add_(torch.rand(1, generator=rng, device=device, dtype=torch.float64)).div_(count)


def draw(
    logits: Tensor, share: Tensor, weights: Tensor | None = None, column: Tensor | None = None
) -> Tensor:
    """Inverse transform sampling: the choice at quantile `share` of its column's distribution.

    The probabilities are softmax(logits) * weights, both (choices, columns). Without `column`, each
    share has its own. With many choices it finds a block first, then searches in that block.
    """
    count, width = logits.shape
    run = 1 if count <= FEW_CHOICES or count * len(share) <= FEW_CHANCES else math.isqrt(count)
    padded = chances = logits.new_empty(count + -count % run, width)
    if count % run:
        chances, padded[count:] = padded[:count], 0
    # exp2 takes a quarter of the time of exp.
    torch.add(logits.amax(0) * -BITS_PER_NAT, logits, alpha=BITS_PER_NAT, out=chances).exp2_()
    if weights is not None:
        chances *= weights
    totals = chances if run == 1 else padded.view(-1, run, width).sum(1)
    totals = totals if column is None else columns(totals, column)
    chosen, until, point = _search(totals, share)
    if run == 1:
        return chosen
    first, share = chosen * run, (point - pick(until, chosen)) / pick(totals, chosen) + 1
    rows = torch.arange(0, run * width, width, device=first.device)[:, None]
    column = torch.arange(width, device=first.device) if column is None else column
    within = columns(padded.flatten(), column.add(first, alpha=width) + rows)
    return (first + _search(within, share)[0]).clamp_(max=count - 1)


def _search(chances: Tensor, share: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The choices, never of probability 0; the cumulative sums; and the points sought."""
    until = chances.cumsum(0)
    point = share.float().clamp(0, BELOW_ONE) * until[-1]
    return at_most(until[:-1], point).sum(0).long(), until, point
