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
from tggan.model.engines.adversarial.settings import Settings
from tggan.model.engines.adversarial.walks import Walks
from tggan.model.engines.run import Tensors

WARM_LEARNING_RATE = 8e-3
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
        self.optimisers = {
            "warm": _adam(self.generator, WARM_LEARNING_RATE, settings.generator_l2, (0.9, 0.99)),
            "generator": _adam(
                self.generator, settings.generator_learning_rate, settings.generator_l2
            ),
            "critic": _adam(self.critic, settings.critic_learning_rate, settings.critic_l2),
        }

    def warm_step(self, walks: Walks, rng: torch.Generator, step: int) -> dict[str, float]:
        loss = self.generator.loss(walks, Chance(rng))
        self.generator.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.generator.parameters(), 2.0, foreach=True)
        self.optimisers["warm"].step()
        self._follow(step)
        return {"loss": loss.item()}

    def critic_steps(self, walks: Walks, rng: torch.Generator) -> dict[str, float]:
        """One step for each batch in `walks`. The generator makes all its walks at once."""
        chance, size = Chance(rng), self.settings.batch_size
        with torch.no_grad():
            all_real = show_real(walks, self.shape)
            all_fake = show_generated(self.generator, walks.brief, chance)
        for first in range(0, len(walks.ticks), size):
            rows = slice(first, first + size)
            real, fake, brief = all_real.take(rows), all_fake.take(rows), walks.brief.take(rows)
            distance = self.critic(real, brief).mean() - self.critic(fake, brief).mean()
            penalty = self.critic.penalty(real, fake, brief, chance)
            self.critic.zero_grad()
            loss = self.settings.gradient_penalty * penalty - distance
            loss.backward(inputs=list(self.critic.parameters()))
            self.optimisers["critic"].step()
        return {"wasserstein": distance.item(), "gradient_penalty": penalty.item()}

    def generator_step(self, walks: Walks, rng: torch.Generator, step: int) -> dict[str, float]:
        """Follow the critic and, for the rest of the gradient's length, the likelihood."""
        settings, weights = self.settings, list(self.generator.parameters())
        cooled = settings.temperature * math.exp(-settings.cooling * step)
        temperature = max(cooled, min(COLDEST, settings.temperature))
        fake = show_generated(
            self.generator, walks.brief, Chance(rng, temperature, settings.relaxation)
        )
        loss = -self.critic(fake, walks.brief).mean()
        losses, gradient = {"generator_loss": loss.item()}, _gradient(loss, weights)
        if settings.critic_share < 1:
            loss = self.generator.loss(walks, Chance(rng))
            losses["loss"] = loss.item()
            anchor = F.normalize(_gradient(loss, weights), dim=0)
            gradient = anchor.lerp(F.normalize(gradient, dim=0), settings.critic_share)
        for weight, part in zip(weights, gradient.split([w.numel() for w in weights]), strict=True):
            weight.grad = part.view_as(weight)
        self.optimisers["generator"].step()
        self._follow(step)
        return losses

    def keep_as_best(self) -> None:
        self.best.load_state_dict(self.average.state_dict())

    def return_to_best(self) -> None:
        for network in (self.generator, self.average):
            network.load_state_dict(self.best.state_dict())

    def is_finite(self) -> bool:
        return bool(nn.utils.get_total_norm(self.generator.parameters(), foreach=True).isfinite())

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
    def _follow(self, step: int) -> None:
        pace = max(1 - self.settings.averaging, 4 / (step + 4))
        ours, theirs = (tuple(net.parameters()) for net in (self.average, self.generator))
        torch._foreach_lerp_(ours, theirs, pace)
        for kept, current in zip(self.average.buffers(), self.generator.buffers(), strict=True):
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
