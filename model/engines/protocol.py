"""What an engine is, and what it is given while it trains."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import torch

from tggan.model.engines.run import Run
from tggan.model.samples import Orders, Samples
from tggan.model.schema import Schema


@dataclass(frozen=True)
class Weights:
    """A trained network with no pickle in it: JSON that gives its shape, and its tensors."""

    design: dict[str, Any]
    tensors: dict[str, torch.Tensor]


class Engine(Protocol):
    """Learns who meets whom, and when. End times and edge attributes are added by `Marks`."""

    @classmethod
    def train(cls, schema: Schema, samples: Samples, options: Any, run: Run) -> Self:
        """Learn from all samples but `samples.held_out`, which only say when to stop."""

    @classmethod
    def restore(cls, schema: Schema, weights: Weights, device: torch.device) -> Self: ...

    def weights(self) -> Weights: ...

    def generate(self, orders: Orders, rng: torch.Generator) -> Samples:
        """One sample for each order, in the same order, and none empty.

        Within a sample, ticks rise by at least `schema.min_gap` and stay in the window. `rng` is
        on the engine's device, and is the only source of chance.
        """
