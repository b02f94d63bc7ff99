"""The training loop: an optional warm start, then adversarial training, with early stopping."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np
import torch

from tggan.model.core.arrays import Floats, places_in_runs
from tggan.model.core.samples import Orders, Samples
from tggan.model.engines.adversarial.assembly import assemble
from tggan.model.engines.adversarial.networks.generator import DataShape, Generator
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.settings import AdversarialSettings
from tggan.model.engines.adversarial.trainer import Trainer, likelihood_loss
from tggan.model.engines.adversarial.walks import WalkSampler
from tggan.model.engines.run import Run, Tensors
from tggan.model.measures.continuous import CONTINUOUS_MEASURES, Contacts
from tggan.model.measures.mmd import mmd

DIVERGED = 1e6  # training does not recover from a loss this large
WARM_GAIN = 3e-3  # the least fall in the held-out loss that counts as an improvement
WARM_PASSES, FEWEST_WARM_STEPS = 40, 200  # bound the warm start where nothing is held out
WARM_SHARE = 0.3  # of the progress shown

MOST_SAMPLES, MOST_EDGES, FIRST_EDGES = 500, 10_000, 500  # the last is for each sample
BATCHES = 12  # of walks


@dataclass
class TrainingState:
    """The loop's position. A checkpoint holds this, the networks and their optimisers."""

    step: int = 0
    warmed_at: int = -1  # the step at which the critic joined
    best: float = math.inf  # of this phase
    stale: int = 0  # validations since the best one


class TrainingLoop:
    def __init__(
        self, samples: Samples, shape: DataShape, settings: AdversarialSettings, run: Run
    ) -> None:
        self.settings, self.run = settings, run
        held = samples.held_out
        seen = samples.keep_samples(~held)
        unseen = samples.keep_samples(held) if held.any() else seen
        self.sampler = WalkSampler(seen, shape.clock.ticks, settings, run.device)
        self.validation = Validation(unseen, shape, settings, run.device)
        self.trainer = Trainer(shape, settings, run.device)
        self.state = TrainingState()
        self.warm_steps = min(settings.warm_steps, settings.max_steps // 2)
        if not held.any():
            passes = WARM_PASSES * len(seen.tick) // (settings.batch_size * settings.walk_length)
            self.warm_steps = min(self.warm_steps, max(passes, FEWEST_WARM_STEPS))
        if saved := run.resume():
            self.trainer.restore(saved)
            step, warmed_at, best, stale = saved["standing"].tolist()
            self.state = TrainingState(int(step), int(warmed_at), best, int(stale))

    def finish(self) -> Generator:
        """Train until stopped, and return the best generator of the adversarial phase."""
        state = self.state
        if state.warmed_at < 0:
            self._warm_up()
            self.trainer.return_to_best()
            self.state = TrainingState(state.step, warmed_at=state.step)
        if self.run.stopped != "diverged":
            self._train_adversarially()
        return self.trainer.best

    def _warm_up(self) -> None:
        """Uses at most half of the time and steps, so the adversarial phase always runs."""
        settings, state, run = self.settings, self.state, self.run
        going = self.warm_steps > state.step
        while going:
            walks, rng = self._step_rngs()
            batch = self.sampler.draw(settings.batch_size, walks)
            losses = self._finish_step(self.trainer.warm_step(batch, rng, state.step))
            if losses is None:
                return
            run.advance(WARM_SHARE * self._share(state.step, self.warm_steps))
            going = state.step < self.warm_steps and run.seconds < run.max_seconds / 2
            if state.step % settings.check_every == 0 or not going:
                going &= self._check("held_out_loss", self.validation.loss, losses, WARM_GAIN)
            if going:
                run.checkpoint(self._state)

    def _train_adversarially(self) -> None:
        settings, state, run = self.settings, self.state, self.run
        size, began = settings.batch_size, WARM_SHARE * (state.warmed_at > 0)
        going = True
        while going:
            walks, rng = self._step_rngs()
            taken = state.step - state.warmed_at
            of_critic = self.trainer.critic_steps(
                self.sampler.draw(size * settings.critic_steps, walks), rng
            )
            of_generator = self.trainer.generator_step(self.sampler.draw(size, walks), rng, taken)
            losses = self._finish_step(of_critic | of_generator)
            if losses is None:
                return
            share = self._share(taken + 1, settings.max_steps - state.warmed_at)
            going = run.advance(began + (1 - began) * share)
            if going and state.step >= settings.max_steps:
                going, run.stopped = False, "max_steps"
            if (taken + 1) % settings.check_every == 0 or not going:
                going &= self._check("mmd", self.validation.mmd, losses)
            if going:
                run.checkpoint(self._state)

    def _step_rngs(self) -> tuple[np.random.Generator, torch.Generator]:
        """Seeded by the step, so that a resumed training goes on exactly as it would have."""
        walks = np.random.default_rng([self.run.seed, self.state.step])
        return walks, torch.Generator(self.run.device).manual_seed(int(walks.integers(2**63)))

    def _finish_step(self, losses: Tensors) -> dict[str, float] | None:
        """Count a step, and fetch its losses in one device sync. None if it diverged."""
        self.state.step += 1
        norm, *values = torch.stack([self.trainer.norm(), *losses.values()]).tolist()
        fetched = dict(zip(losses, values, strict=True))
        if math.isfinite(norm) and all(abs(value) < DIVERGED for value in values):
            return fetched
        self.run.record(self.state.step, **fetched)
        self.run.stopped = "diverged"
        return None

    def _check(
        self,
        name: str,
        metric: Callable[[Generator], float],
        losses: dict[str, float],
        gain: float = 0,
    ) -> bool:
        """Keep the weights if they are the best so far. False once patience has run out."""
        state, figure = self.state, metric(self.trainer.average)
        self.run.record(state.step, **losses, **{name: figure})
        state.stale = 0 if figure < state.best - gain else state.stale + 1
        if figure <= state.best:
            state.best = figure
            self.trainer.keep_as_best()
        return state.stale < self.settings.patience

    def _share(self, taken: int, most: int) -> float:
        """Estimated progress of this phase, assuming one more improvement."""
        settings = self.settings
        ahead = settings.check_every * (1.5 * settings.patience - self.state.stale)
        return taken / min(taken + ahead, most)

    def _state(self) -> Tensors:
        state = torch.tensor(astuple(self.state), dtype=torch.float64)
        return self.trainer.state() | {"standing": state}


class Validation:
    """Scores a generator on held-out samples, with fixed seeds so that only the weights vary."""

    def __init__(
        self,
        samples: Samples,
        shape: DataShape,
        settings: AdversarialSettings,
        device: torch.device,
    ) -> None:
        self.shape, self.settings, self.device = shape, settings, device
        rng = np.random.default_rng(0)
        sampler = WalkSampler(samples, shape.clock.ticks, settings, device)
        self.walks = [sampler.draw(settings.batch_size, rng) for _ in range(BATCHES)]

        mean_edges = np.minimum(samples.lengths, FIRST_EDGES).mean()
        count = min(MOST_SAMPLES, int(MOST_EDGES / mean_edges))
        real = samples.keep_samples(rng.permutation(len(samples.lengths)) < count)
        self.real = self._measure(real.keep_edges(places_in_runs(real.lengths) < FIRST_EDGES))
        rows = np.tile(np.arange(len(real.lengths)), count // len(real.lengths))
        self.orders = Orders(real.window[rows], real.context[rows], real.lengths[rows])

    @torch.inference_mode()
    def loss(self, generator: Generator) -> float:
        random = RandomSource(self._rng())
        return (
            float(sum(likelihood_loss(generator, walks, random) for walks in self.walks)) / BATCHES
        )

    def mmd(self, generator: Generator) -> float:
        """0 where there are too few samples to compare."""
        made = self._measure(assemble(generator, self.orders, self._rng(), FIRST_EDGES))
        return float(np.mean([mmd(*pair) or 0 for pair in zip(self.real, made, strict=True)]))

    def _rng(self) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(0)

    def _measure(self, samples: Samples) -> list[Floats]:
        chosen, nodes = self.settings.stop_measure, self.shape.nodes
        if chosen == "node_degree":
            return [node_degree(samples, nodes)]
        contacts = Contacts(samples, nodes, self.shape.clock.ticks)
        if chosen == "all":
            return [node_degree(samples, nodes), *map(contacts.measure, CONTINUOUS_MEASURES)]
        return [contacts.measure(chosen)]


def node_degree(samples: Samples, nodes: int) -> Floats:
    """(samples, nodes) each node's edges, as in appendix A.3. It tells nodes apart."""
    cells = samples.sample * nodes + np.stack([samples.source, samples.target])
    degrees = np.bincount(cells.ravel(), minlength=len(samples.lengths) * nodes)
    return degrees.reshape(-1, nodes).astype(float)
