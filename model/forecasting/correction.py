"""A small classifier that starts as a simple score, and moves from it as far as the data bears."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tggan.model.arrays import Mask
from tggan.model.forecasting.snapshots import Singles
from tggan.model.forecasting.stage import Stage

WIDTH = 48
BATCH = 512
STEP_SIZE = 4e-3
PASSES = 6
FEWEST_STEPS, MOST_STEPS = 30, 1500


@dataclass(frozen=True)
class Examples:
    features: Singles  # (examples, features)
    happened: Singles | Mask  # (examples,)

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        features = np.concatenate([part.features for part in parts])
        return cls(features, np.concatenate([part.happened for part in parts]))

    def thinned(self, share: float, rng: np.random.Generator) -> Self:
        """All that happened and a share of the rest, which multiplies the odds by 1 / `share`."""
        kept = (self.happened > 0) | (rng.random(len(self.happened)) < share)
        return type(self)(self.features[kept], self.happened[kept])


@dataclass(frozen=True)
class Kind:
    """How a classifier treats its first feature, the simple score."""

    name: str
    slope: float = 0.0  # of the log odds on it, at the start
    restraint: float = 0.0  # the cost of ranking otherwise, which decides where evidence is thin


class Correction(nn.Module):
    """Log odds: a line through the features, plus a network that starts at zero."""

    centre: Tensor

    def __init__(self, examples: Examples, kind: Kind) -> None:
        super().__init__()
        self.kind = kind
        count, width = examples.features.shape
        self.register_buffer("centre", torch.from_numpy(examples.features.sum(0) / max(count, 1)))
        self.line = nn.Linear(width, 1)
        self.hidden = nn.Sequential(
            nn.Linear(width, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU()
        )
        self.out = nn.Linear(WIDTH, 1, bias=False)
        happened = float(examples.happened.sum())
        with torch.no_grad():
            self.out.weight.zero_()
            self.line.weight.zero_()
            self.line.weight[0, 0] = kind.slope
            self.line.bias.fill_(math.log((happened + 0.5) / (count - happened + 0.5)))

    def forward(self, features: Tensor) -> Tensor:
        """features: (examples, features) -> (examples,)."""
        centred = features - self.centre
        odds: Tensor = self.line(centred) + self.out(self.hidden(centred))
        return odds[:, 0]

    @torch.no_grad()
    def log_chance(self, features: Singles, log_odds_shift: float = 0.0) -> Singles:
        odds = self(torch.from_numpy(features).to(self.centre.device))
        return F.logsigmoid(odds + log_odds_shift).cpu().numpy()

    def fit(self, examples: Examples, steps: int | None, stage: Stage) -> None:
        count, device = len(examples.happened), self.centre.device
        if not count:
            return
        features = torch.from_numpy(examples.features).to(device)
        happened = torch.from_numpy(examples.happened).to(device, torch.float32)
        steps = steps or min(max(PASSES * count // BATCH, FEWEST_STEPS), MOST_STEPS)
        optimizer = torch.optim.AdamW(self.parameters(), weight_decay=0.05, fused=True)
        for step, done in stage.steps(steps):
            optimizer.param_groups[0]["lr"] = STEP_SIZE * (1 - done)
            batch = torch.randint(count, (BATCH,), device=device)
            chosen = features[batch]
            odds = self(chosen)
            loss = F.binary_cross_entropy_with_logits(odds, happened[batch])
            departure = odds - self.line.weight[0, 0] * chosen[:, 0]
            loss = loss + self.kind.restraint * departure.var()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            stage.record(step, steps, self.kind.name, loss)
