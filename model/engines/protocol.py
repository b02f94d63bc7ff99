"""The `Engine` protocol, and the stored form of a trained network."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import torch

from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.engines.run import Run, Tensors


@dataclass(frozen=True)
class Weights:
    """A trained network, without pickle: its architecture as JSON, and its tensors."""

    design: dict[str, Any]
    tensors: Tensors

    def part(self, name: str, device: torch.device) -> Tensors:
        """The tensors that `named` put under this name."""
        prefix = f"{name}."
        mine = ((key, value) for key, value in self.tensors.items() if key.startswith(prefix))
        return {key.removeprefix(prefix): value.to(device) for key, value in mine}


def named(**parts: Tensors) -> Tensors:
    """Merge dictionaries of tensors, prefixing each key with its dictionary's name."""
    return {f"{name}.{key}": value for name, part in parts.items() for key, value in part.items()}


class Engine(Protocol):
    """Learns each edge's nodes and start. `AttributeModel` adds durations and attributes."""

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
