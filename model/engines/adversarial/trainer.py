"""The two networks, their optimisers, and one step of each kind."""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.adversarial.chance import Chance
from tggan.model.engines.adversarial.critic import Critic, show_generated, show_real
from tggan.model.engines.adversarial.generator import Generator, Shape
from tggan.model.engines.adversarial.imitation import imitation_loss
from tggan.model.engines.adversarial.settings import Settings
from tggan.model.engines.adversarial.walks import Walks
from tggan.model.engines.run import Tensors

WARM_LEARNING_RATE, WARM_NORM = 8e-3, 2.0  # a longer gradient is cut to that norm
COLDEST = 0.5  # Gumbel temperature


class Rivals(nn.Module):
    """`average` follows the generator and is what gets checked; `best` is its best state."""

    def __init__(self, shape: Shape, settings: Settings, device: torch.device) -> None:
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

    def warm_step(self, walks: Walks, rng: torch.Generator, step: int) -> Tensors:
        """Like the other steps, it gives its losses without waiting for the device."""
        loss = imitation_loss(self.generator, walks, Chance(rng))
        gradient = _gradient(loss, self._weights)
        self._descend("warm", gradient / (gradient.norm() / WARM_NORM).clamp(min=1), step)
        return {"loss": loss.detach()}

    def critic_steps(self, walks: Walks, rng: torch.Generator) -> Tensors:
        """One step for each batch in `walks`. The generator makes all its walks at once."""
        chance, size = Chance(rng), self.settings.batch_size
        real = show_real(walks, self.shape.clock)
        with torch.no_grad():
            fake = show_generated(self.generator, walks.brief, chance)
        for first in range(0, len(walks.ticks), size):
            rows = slice(first, first + size)
            distance, penalty = self.critic.judge(
                real.take(rows), fake.take(rows), walks.brief.take(rows), chance
            )
            self.optimisers["critic"].zero_grad()
            loss = self.settings.gradient_penalty * penalty - distance
            loss.backward(inputs=self._critics)
            self.optimisers["critic"].step()
        return {"wasserstein": distance.detach(), "gradient_penalty": penalty.detach()}

    def generator_step(self, walks: Walks, rng: torch.Generator, step: int) -> Tensors:
        """Follow the critic and, for the rest of the gradient's length, the likelihood."""
        settings = self.settings
        cooled = settings.temperature * math.exp(-settings.cooling * step)
        temperature = max(cooled, min(COLDEST, settings.temperature))
        fake = show_generated(
            self.generator, walks.brief, Chance(rng, temperature, settings.relaxation)
        )
        loss = -self.critic(fake, walks.brief).mean()
        losses, gradient = {"generator_loss": loss.detach()}, _gradient(loss, self._weights)
        if settings.critic_share < 1:
            loss = imitation_loss(self.generator, walks, Chance(rng))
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
        """Of the generator's weights. It is finite while they all are."""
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
        """Move the generator down a flat gradient, and its average after it."""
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
    """The L2 penalty spares embeddings and biases."""
    tables = {id(part.weight) for part in network.modules() if isinstance(part, nn.Embedding)}
    spared = [w for w in network.parameters() if w.dim() == 1 or id(w) in tables]
    dense = [w for w in network.parameters() if w.dim() > 1 and id(w) not in tables]
    groups: list[dict[str, Any]] = [{"params": dense, "weight_decay": l2}, {"params": spared}]
    return torch.optim.Adam(groups, rate, betas, fused=True)
