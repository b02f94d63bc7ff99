"""The losses and optimiser steps of the generator and the critic."""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.adversarial.networks.critic import Critic, generated_input, real_input
from tggan.model.engines.adversarial.networks.generator import DataShape, Generator
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.settings import AdversarialSettings
from tggan.model.engines.adversarial.walks import TruncatedWalks
from tggan.model.engines.run import Tensors

WARM_LEARNING_RATE, WARM_NORM = 8e-3, 2.0  # gradients are clipped to that norm
LEAST_TEMPERATURE = 0.5  # Gumbel temperature


class Trainer(nn.Module):
    """The networks and their optimisers.

    `average` is the generator's moving average, which is validated; `best` is its best state.
    """

    def __init__(
        self, shape: DataShape, settings: AdversarialSettings, device: torch.device
    ) -> None:
        super().__init__()
        self.shape, self.settings = shape, settings
        self.generator = Generator(shape, settings)
        self.average = copy.deepcopy(self.generator).eval().requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.critic = Critic(shape, settings)
        self.to(device)
        self._weights, self._averages, self._critics = (
            list(network.parameters()) for network in (self.generator, self.average, self.critic)
        )
        self._kept = list(zip(self.average.buffers(), self.generator.buffers(), strict=True))
        self.optimisers = {
            "warm": _adam(self.generator, WARM_LEARNING_RATE, settings.generator_l2, (0.9, 0.99)),
            "generator": _adam(
                self.generator, settings.generator_learning_rate, settings.generator_l2
            ),
            "critic": _adam(self.critic, settings.critic_learning_rate, settings.critic_l2),
        }

    def warm_step(self, walks: TruncatedWalks, rng: torch.Generator, step: int) -> Tensors:
        """A likelihood step. Like the others, it returns losses without a device sync."""
        loss = likelihood_loss(self.generator, walks, RandomSource(rng))
        gradient = _gradient(loss, self._weights)
        self._descend("warm", gradient / (gradient.norm() / WARM_NORM).clamp(min=1), step)
        return {"loss": loss.detach()}

    def critic_steps(self, walks: TruncatedWalks, rng: torch.Generator) -> Tensors:
        """One step for each batch in `walks`. The generator makes all its walks at once."""
        random, size = RandomSource(rng), self.settings.batch_size
        real = real_input(walks, self.shape.clock)
        with torch.no_grad():
            fake = generated_input(self.generator, walks.condition, random)
        for first in range(0, len(walks.ticks), size):
            rows = slice(first, first + size)
            distance, penalty = self.critic.distance_and_penalty(
                real.take(rows), fake.take(rows), walks.condition.take(rows), random
            )
            self.optimisers["critic"].zero_grad()
            loss = self.settings.gradient_penalty * penalty - distance
            loss.backward(inputs=self._critics)
            self.optimisers["critic"].step()
        return {"wasserstein": distance.detach(), "gradient_penalty": penalty.detach()}

    def generator_step(self, walks: TruncatedWalks, rng: torch.Generator, step: int) -> Tensors:
        """Mix the normalised adversarial and likelihood gradients by `critic_share`."""
        settings = self.settings
        cooled = settings.temperature * math.exp(-settings.cooling * step)
        temperature = max(cooled, min(LEAST_TEMPERATURE, settings.temperature))
        fake = generated_input(
            self.generator, walks.condition, RandomSource(rng, temperature, settings.relaxation)
        )
        loss = -self.critic(fake, walks.condition).mean()
        losses, gradient = {"generator_loss": loss.detach()}, _gradient(loss, self._weights)
        if settings.critic_share < 1:
            loss = likelihood_loss(self.generator, walks, RandomSource(rng))
            losses["loss"] = loss.detach()
            anchor = F.normalize(_gradient(loss, self._weights), dim=0)
            gradient = anchor.lerp(F.normalize(gradient, dim=0), settings.critic_share)
        self._descend("generator", gradient, step)
        return losses

    def keep_as_best(self) -> None:
        self.best.load_state_dict(self.average.state_dict())

    def return_to_best(self) -> None:
        for network in (self.generator, self.average):
            network.load_state_dict(self.best.state_dict())

    def norm(self) -> Tensor:
        """The norm of the generator's weights, which is finite only if they all are."""
        return nn.utils.get_total_norm(self._weights, foreach=True)

    def state(self) -> Tensors:
        moments = {
            f"adam.{name}.{index}.{key}": value
            for name, optimiser in self.optimisers.items()
            for index, entries in optimiser.state_dict()["state"].items()
            for key, value in entries.items()
        }
        return self.state_dict() | moments

    def restore(self, saved: Tensors) -> None:
        self.load_state_dict({name: saved[name] for name in self.state_dict()})
        for name, optimiser in self.optimisers.items():
            state: dict[int, Tensors] = {}
            for path, value in saved.items():
                if path.startswith(f"adam.{name}."):
                    index, key = path.split(".")[2:]
                    state.setdefault(int(index), {})[key] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})

    @torch.no_grad()
    def _descend(self, optimiser: str, gradient: Tensor, step: int) -> None:
        """Apply a flattened gradient to the generator, and update the moving average."""
        parts = gradient.split([weight.numel() for weight in self._weights])
        for weight, part in zip(self._weights, parts, strict=True):
            weight.grad = part.view_as(weight)
        self.optimisers[optimiser].step()
        pace = max(1 - self.settings.averaging, 4 / (step + 4))
        torch._foreach_lerp_(tuple(self._averages), tuple(self._weights), pace)
        for kept, current in self._kept:
            kept.copy_(current)


def _gradient(loss: Tensor, weights: list[nn.Parameter]) -> Tensor:
    parts = torch.autograd.grad(loss, weights, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def _adam(
    network: nn.Module, rate: float, l2: float, betas: tuple[float, float] = (0.5, 0.9)
) -> torch.optim.Adam:
    """Adam, with no L2 penalty on embeddings and biases."""
    tables = {id(part.weight) for part in network.modules() if isinstance(part, nn.Embedding)}
    spared = [w for w in network.parameters() if w.dim() == 1 or id(w) in tables]
    dense = [w for w in network.parameters() if w.dim() > 1 and id(w) not in tables]
    groups: list[dict[str, Any]] = [{"params": dense, "weight_decay": l2}, {"params": spared}]
    return torch.optim.Adam(groups, rate, betas, fused=True)


def likelihood_loss(generator: Generator, walks: TruncatedWalks, random: RandomSource) -> Tensor:
    """The mean negative log likelihood of real edges, under teacher forcing."""
    condition, conditioning = walks.condition, generator.briefing(walks.condition)
    inputs = generator.encode(
        condition.starts, walks.nodes, walks.ticks, conditioning, generator.node_table()
    )
    outputs, _ = generator.recurrent(inputs, generator.begin(conditioning, random))
    for_profile, for_edges, _ = outputs.split([2, outputs.shape[1] - 3, 1], 1)

    for_start, for_start_time = for_profile.unbind(1)
    total = _cross_entropy(generator.start_out(for_start), condition.starts)
    start_loss = generator.time_out.loss(
        for_start_time, generator.start_budget(condition), walks.ticks[:, 0], random
    )
    total = total + (start_loss * ~condition.starts).sum()

    def real(values: Tensor) -> Tensor:
        """(walks, length, ...) to (edges, ...), without the padding."""
        return values.flatten(0, 1).index_select(0, walks.real)

    for_source, for_target, for_time = real(for_edges.unflatten(1, (-1, 3))).unbind(1)
    source, target = real(walks.nodes.unflatten(1, (-1, 2))).unbind(1)
    recent = generator.recent(walks.nodes)
    total = total + _cross_entropy(
        generator.node_logits(for_source, real(recent[:, :-1:2])), source
    )
    logits = generator.node_logits(for_target, real(recent[:, 1::2]), source)
    total = total + _cross_entropy(logits, target)

    walk, step = walks.real // walks.ends.shape[1], walks.real % walks.ends.shape[1]
    budget = generator.budget(
        condition.size[walk], condition.place[walk] + step, real(walks.ticks[:, :-1])
    )
    total = (
        total + generator.time_out.loss(for_time, budget, real(walks.ticks[:, 1:]), random).sum()
    )
    if not generator.counts:
        total = total + _cross_entropy(generator.end_out(real(outputs[:, 5::3])), real(walks.ends))
    return total / len(walks.real)


def _cross_entropy(logits: Tensor, choice: Tensor) -> Tensor:
    return F.cross_entropy(logits, choice.long(), reduction="sum")
