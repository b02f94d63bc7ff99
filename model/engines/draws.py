"""Random numbers, and random choices, for a batch at a time."""

import math

import torch
from torch import Tensor

from tggan.model.engines.layers import at_most, pick

BITS_PER_NAT = 1 / math.log(2)
BELOW_ONE = 1 - 1e-6
FEW_CHOICES, FEW_CHANCES = 24, 30_000  # up to either, a search in two stages does not pay


def uniform(like: Tensor, rng: torch.Generator) -> Tensor:
    """(batch,) numbers from 0 to 1, evenly spaced from a random start, in random order.

    Each walk's draws stay independent, and totals over the batch come out with less noise.
    """
    count, device = like.shape[-1], like.device
    order = torch.randperm(count, generator=rng, device=device, dtype=torch.float64)
    return order.add_(torch.rand(1, generator=rng, device=device, dtype=torch.float64)).div_(count)


def draw(logits: Tensor, share: Tensor, weights: Tensor | None = None) -> Tensor:
    """The choice that lies this share (batch,) of the way through each column's chances.

    The chances are softmax(logits) * weights, both (choices, batch). Among many choices it finds
    a run of them first, so that only one run is searched.
    """
    count, batch = logits.shape
    run = 1 if count <= FEW_CHOICES or count * batch <= FEW_CHANCES else math.isqrt(count)
    padded = chances = logits.new_empty(count + -count % run, batch)
    if count % run:
        chances, padded[count:] = padded[:count], 0
    # exp2 takes a quarter of the time of exp.
    torch.add(logits.amax(0) * -BITS_PER_NAT, logits, alpha=BITS_PER_NAT, out=chances).exp2_()
    if weights is not None:
        chances *= weights
    if run == 1:
        return _search(chances, share)[0]
    totals = padded.view(-1, run, batch).sum(1)
    chosen, until, point = _search(totals, share)
    first, share = chosen * run, (point - pick(until, chosen)) / pick(totals, chosen) + 1
    within = padded.gather(0, first + torch.arange(run, device=first.device)[:, None])
    return (first + _search(within, share)[0]).clamp_(max=count - 1)


def _search(chances: Tensor, share: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The choices, which never lack a chance; the running totals; and the points sought."""
    until = chances.cumsum(0)
    point = share.float().clamp(0, BELOW_ONE) * until[-1]
    return at_most(until[:-1], point).sum(0).long(), until, point
