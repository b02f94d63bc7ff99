"""The hybrid's classifiers, which start as a simple score and learn a correction to it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tggan.model.core.arrays import Mask
from tggan.model.forecasting.graphs.snapshots import Singles
from tggan.model.forecasting.stage import Stage

WIDTH = 48
BATCH = 512
STEP_SIZE = 4e-3
PASSES = 6
FEWEST_STEPS, MOST_STEPS = 30, 1500
MOST_CORRECTION = 0.25  # in log odds


@dataclass(frozen=True)
class Examples:
    features: Singles  # (examples, features)
    labels: Mask  # (examples,)

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        features = np.concatenate([part.features for part in parts])
        return cls(features, np.concatenate([part.labels for part in parts]))

    def subsampled(self, share: float, rng: np.random.Generator) -> Self:
        """All positives and a share of the negatives, which multiplies the odds by 1 / `share`."""
        kept = self.labels | (rng.random(len(self.labels)) < share)
        return type(self)(self.features.compress(kept, 0), self.labels[kept])


class ResidualClassifier(nn.Module):
    """Log odds: a linear model, plus a network that starts at zero."""

    centre: Tensor

    def __init__(self, examples: Examples, slope: float = 0.0) -> None:
        """`slope` is that of the log odds on the first feature, at the start."""
        super().__init__()
        count, width = examples.features.shape
        self.register_buffer("centre", torch.from_numpy(examples.features.sum(0) / max(count, 1)))
        self.line = nn.Linear(width, 1)
        self.hidden = nn.Sequential(
            nn.Linear(width, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU()
        )
        self.out = nn.Linear(WIDTH, 1, bias=False)
        positives = float(examples.labels.sum())
        with torch.no_grad():
            self.out.weight.zero_()
            self.line.weight.zero_()
            self.line.weight[0, 0] = slope
            self.line.bias.fill_(math.log((positives + 0.5) / (count - positives + 0.5)))

    def forward(self, features: Tensor) -> Tensor:
        """features: (examples, features) -> (examples,)."""
        centred = features - self.centre
        odds: Tensor = self.line(centred) + self.out(self.hidden(centred))
        return odds[:, 0]

    @torch.no_grad()
    def log_chance(self, features: Singles, log_odds_shift: float = 0.0) -> Singles:
        odds = self(torch.from_numpy(features).to(self.centre.device))
        return F.logsigmoid(odds + log_odds_shift).cpu().numpy()

    def fit(self, examples: Examples, steps: int | None, stage: Stage, name: str) -> None:
        count, device = len(examples.labels), self.centre.device
        if not count:
            return
        features = torch.from_numpy(examples.features).to(device)
        labels = torch.from_numpy(examples.labels).to(device, torch.float32)
        steps = steps or min(max(PASSES * count // BATCH, FEWEST_STEPS), MOST_STEPS)
        optimizer = torch.optim.AdamW(self.parameters(), weight_decay=0.05, fused=True)
        for step, done in stage.steps(steps):
            optimizer.param_groups[0]["lr"] = STEP_SIZE * (1 - done)
            batch = torch.randint(count, (BATCH,), device=device)
            odds = self(features.index_select(0, batch))
            loss = F.binary_cross_entropy_with_logits(odds, labels.index_select(0, batch))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            self._constrain()
            stage.record(step, steps, name, loss)

    def _constrain(self) -> None:
        """Put the weights back within their bounds, if they have any."""


class MonotoneClassifier(ResidualClassifier):
    """Log odds that never fall with a pair's history, plus a bounded correction.

    An unconstrained network overfits its training period, learning for example that absent nodes
    soon return, and ranks worse than plain counts once that changes.
    """

    def __init__(self, examples: Examples, slope: float, history: int, source: int) -> None:
        """The first `history` features are the pair's own, and the last `source` its source's."""
        super().__init__(examples, slope)
        self._history, self._source = slice(history), slice(-source, None)
        self.level = nn.Sequential(nn.Linear(source, 16), nn.SiLU(), nn.Linear(16, 1))

    def forward(self, features: Tensor) -> Tensor:
        centred = features - self.centre
        own = F.linear(
            centred[:, self._history], self.line.weight[:, self._history], self.line.bias
        )
        rest = MOST_CORRECTION * torch.tanh(2 * self.out(self.hidden(centred)))
        odds: Tensor = own + rest + self.level(centred[:, self._source])
        return odds[:, 0]

    @torch.no_grad()
    def _constrain(self) -> None:
        self.line.weight.clamp_(min=0)
