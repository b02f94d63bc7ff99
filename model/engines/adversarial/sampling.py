"""Random draws, with straight-through Gumbel gradients where needed (equation 6)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from tggan.model.engines.adversarial.settings import Relaxation

TINY = 1e-20


@dataclass(frozen=True)
class Choice:
    index: Tensor  # (...)
    relaxed_gradient: Tensor | None = None  # (..., choices) zeros that carry a gradient

    def look_up(self, table: Tensor) -> Tensor:
        """The chosen rows of a (choices, width) table."""
        rows = F.embedding(self.index, table)
        return (
            rows if self.relaxed_gradient is None else rows + self.relaxed_gradient @ table.detach()
        )

    @classmethod
    def stack(cls, picks: list["Choice"]) -> "Choice":
        """Stack choices of shape (walks,) into one of shape (walks, choices)."""
        gradients = [pick.relaxed_gradient for pick in picks if pick.relaxed_gradient is not None]
        index = torch.stack([pick.index for pick in picks], 1)
        return cls(index, torch.stack(gradients, 1) if gradients else None)

    def one_hot(self, choices: int) -> Tensor:
        hot = F.one_hot(self.index, choices).float()
        return hot if self.relaxed_gradient is None else hot + self.relaxed_gradient


@dataclass(frozen=True)
class RandomSource:
    rng: torch.Generator
    temperature: float | None = None  # None where no gradient is wanted
    relaxation: Relaxation = "softmax"

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.rng, device=self.rng.device)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.rng, device=self.rng.device)

    def gamma(self, concentration: Tensor) -> Tensor:
        # torch.distributions.Gamma calls this too, but takes no generator.
        return torch._standard_gamma(concentration, self.rng).clamp(min=TINY)

    def pick(self, logits: Tensor) -> Choice:
        """One choice from each row of (walks, choices), by straight-through Gumbel-max."""
        if self.temperature is None:
            # Inverse transform sampling: the same distribution from one random number a row.
            totals = logits.softmax(-1).cumsum_(-1)
            point = (1 - self.uniform(len(logits), 1)) * totals[:, -1:]
            return Choice(torch.searchsorted(totals, point)[:, 0].clamp_(max=logits.shape[1] - 1))
        noise = self.uniform(*logits.shape).clamp_(min=TINY).log_().neg_().log_()
        noisy = (logits - noise) / self.temperature
        relaxed = noisy.softmax(-1) if self.relaxation == "softmax" else noisy.tanh()
        return Choice(noisy.argmax(-1), relaxed - relaxed.detach())
