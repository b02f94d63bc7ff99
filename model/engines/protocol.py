"""The `Engine` protocol, and the stored form of a trained engine. Neither needs torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from tggan.model.core.arrays import Arrays
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.engines import devices
from tggan.model.engines.run import Run, Tensors

if TYPE_CHECKING:
    import torch

Value = TypeVar("Value")


@dataclass(frozen=True)
class Weights:
    """A trained engine, without pickle: its architecture as JSON, and its arrays."""

    design: dict[str, Any]
    arrays: Arrays

    @classmethod
    def of(cls, design: dict[str, Any], tensors: Tensors) -> Self:
        return cls(design, {name: each.numpy(force=True) for name, each in tensors.items()})

    def part(self, name: str) -> "Weights":
        """Those that `named` put under this name."""
        prefix = f"{name}."
        mine = ((key, value) for key, value in self.arrays.items() if key.startswith(prefix))
        return Weights(self.design, {key.removeprefix(prefix): value for key, value in mine})

    def tensors(self) -> Tensors:
        """On the CPU."""
        import torch

        return {name: torch.from_numpy(each) for name, each in self.arrays.items()}


def named(**parts: dict[str, Value]) -> dict[str, Value]:
    """Merge dictionaries, prefixing each key with its dictionary's name."""
    return {f"{name}.{key}": value for name, part in parts.items() for key, value in part.items()}


@dataclass(frozen=True)
class Chance:
    """The only source of chance in a draw."""

    seed: int

    @cached_property
    def generator(self) -> "torch.Generator":
        import torch

        return torch.Generator(devices.best_device()).manual_seed(self.seed)


class Engine(Protocol):
    """Learns each edge's nodes and start. `AttributeModel` adds durations and attributes."""

    @classmethod
    def train(cls, schema: Schema, samples: Samples, options: Any, run: Run) -> Self:
        """Learn from all samples but `samples.held_out`, which only say when to stop."""

    @classmethod
    def restore(cls, schema: Schema, weights: Weights) -> Self: ...

    def weights(self) -> Weights: ...

    def generate(self, orders: Orders, chance: Chance) -> Samples:
        """One sample for each order, in the same order, and none empty.

        Within a sample, ticks rise by at least `schema.min_gap` and stay in the window.
        """
