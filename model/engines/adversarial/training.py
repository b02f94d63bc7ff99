"""The course of a training: a warm start if one is wanted, then the contest with the critic."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np
import torch

from tggan.model.core.samples import Samples
from tggan.model.engines.adversarial.checks import Checks
from tggan.model.engines.adversarial.generator import Generator, Shape
from tggan.model.engines.adversarial.settings import Settings
from tggan.model.engines.adversarial.trainer import Rivals
from tggan.model.engines.adversarial.walks import WalkSampler
from tggan.model.engines.run import Run, Tensors

DIVERGED = 1e6  # a loss this large does not come back
WARM_GAIN = 3e-3  # the least fall in the held-out loss that counts as one
WARM_PASSES, FEWEST_WARM_STEPS = 40, 200  # bound the warm start where nothing is held out
WARM_SHARE = 0.3  # of the progress shown


@dataclass
class Standing:
    """How far training is. With the networks and their optimisers, it is the whole checkpoint."""

    step: int = 0
    warmed_at: int = -1  # the step at which the critic joined
    best: float = math.inf  # of this phase
    stale: int = 0  # checks since then


class Training:
    def __init__(self, samples: Samples, shape: Shape, settings: Settings, run: Run) -> None:
        self.settings, self.run = settings, run
        held = samples.held_out
        seen = samples.keep_samples(~held)
        unseen = samples.keep_samples(held) if held.any() else seen
        self.sampler = WalkSampler(seen, shape.clock.ticks, settings, run.device)
        self.checks = Checks(unseen, shape, settings, run.device)
        self.rivals = Rivals(shape, settings, run.device)
        self.standing = Standing()
        self.warm_steps = min(settings.warm_steps, settings.max_steps // 2)
        if not held.any():
            passes = WARM_PASSES * len(seen.tick) // (settings.batch_size * settings.walk_length)
            self.warm_steps = min(self.warm_steps, max(passes, FEWEST_WARM_STEPS))
        if saved := run.resume():
            self.rivals.restore(saved)
            step, warmed_at, best, stale = saved["standing"].tolist()
            self.standing = Standing(int(step), int(warmed_at), best, int(stale))

    def finish(self) -> Generator:
        """Train to the end, and give the best generator that the critic has trained."""
        standing = self.standing
        if standing.warmed_at < 0:
            self._warm_up()
            self.rivals.return_to_best()
            self.standing = Standing(standing.step, warmed_at=standing.step)
        if self.run.stopped != "diverged":
            self._contest()
        return self.rivals.best

    def _warm_up(self) -> None:
        """It takes at most half of the time and of the steps, so the critic always has its turn."""
        settings, standing, run = self.settings, self.standing, self.run
        going = self.warm_steps > standing.step
        while going:
            walks, rng = self._dice()
            batch = self.sampler.draw(settings.batch_size, walks)
            losses = self._count(self.rivals.warm_step(batch, rng, standing.step))
            if losses is None:
                return
            run.advance(WARM_SHARE * self._share(standing.step, self.warm_steps))
            going = standing.step < self.warm_steps and run.seconds < run.max_seconds / 2
            if standing.step % settings.check_every == 0 or not going:
                going &= self._check("held_out_loss", self.checks.loss, losses, WARM_GAIN)
            if going:
                run.checkpoint(self._state)

    def _contest(self) -> None:
        settings, standing, run = self.settings, self.standing, self.run
        size, began = settings.batch_size, WARM_SHARE * (standing.warmed_at > 0)
        going = True
        while going:
            walks, rng = self._dice()
            taken = standing.step - standing.warmed_at
            of_critic = self.rivals.critic_steps(
                self.sampler.draw(size * settings.critic_steps, walks), rng
            )
            of_generator = self.rivals.generator_step(self.sampler.draw(size, walks), rng, taken)
            losses = self._count(of_critic | of_generator)
            if losses is None:
                return
            share = self._share(taken + 1, settings.max_steps - standing.warmed_at)
            going = run.advance(began + (1 - began) * share)
            if going and standing.step >= settings.max_steps:
                going, run.stopped = False, "max_steps"
            if (taken + 1) % settings.check_every == 0 or not going:
                going &= self._check("mmd", self.checks.mmd, losses)
            if going:
                run.checkpoint(self._state)

    def _dice(self) -> tuple[np.random.Generator, torch.Generator]:
        """Seeded by the step, so that a resumed training goes on exactly as it would have."""
        walks = np.random.default_rng([self.run.seed, self.standing.step])
        return walks, torch.Generator(self.run.device).manual_seed(int(walks.integers(2**63)))

    def _count(self, losses: Tensors) -> dict[str, float] | None:
        """Count a step, and fetch its losses in one wait for the device. None if it diverged."""
        self.standing.step += 1
        norm, *values = torch.stack([self.rivals.norm(), *losses.values()]).tolist()
        fetched = dict(zip(losses, values, strict=True))
        if math.isfinite(norm) and all(abs(value) < DIVERGED for value in values):
            return fetched
        self.run.record(self.standing.step, **fetched)
        self.run.stopped = "diverged"
        return None

    def _check(
        self,
        name: str,
        judge: Callable[[Generator], float],
        losses: dict[str, float],
        gain: float = 0,
    ) -> bool:
        """Keep the weights if they are the best so far. False once patience has run out."""
        standing, figure = self.standing, judge(self.rivals.average)
        self.run.record(standing.step, **losses, **{name: figure})
        standing.stale = 0 if figure < standing.best - gain else standing.stale + 1
        if figure <= standing.best:
            standing.best = figure
            self.rivals.keep_as_best()
        return standing.stale < self.settings.patience

    def _share(self, taken: int, most: int) -> float:
        """Of this phase, supposing that it finds one more best."""
        settings = self.settings
        ahead = settings.check_every * (1.5 * settings.patience - self.standing.stale)
        return taken / min(taken + ahead, most)

    def _state(self) -> Tensors:
        standing = torch.tensor(astuple(self.standing), dtype=torch.float64)
        return self.rivals.state() | {"standing": standing}
