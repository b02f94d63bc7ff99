"""Maximum likelihood training, with weight averaging and early stopping on held-out edges."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass

import torch
from torch import Tensor, nn

from tggan.model.engines.optimiser import Soap
from tggan.model.engines.run import Run, Tensors
from tggan.model.engines.split import Split

PATIENCE = 2  # validations without a gain before the learning rate starts to decay
LEAST_GAIN = 2e-3  # nats for each edge
COOLING = 0.3  # the share of the steps over which it decays
WARM_UP, CHECK_EVERY = 10, 40  # steps
DECAY, NODE_DECAY = 0.05, 0.25  # of the weights
BATCH, CHECK_BATCH = 520, 2000  # no powers of two, for the reason that `batch_size` gives


@dataclass(frozen=True)
class Schedule:
    steps: int  # at most
    batch: int
    rate: float
    limited: bool  # whether the user set the steps
    resumable: bool = True


@dataclass
class _Position:
    step: int
    last_step: int
    cools_from: int
    stale: int = 0
    best: float = math.inf


def fit(
    network: nn.Module,
    log_prob: Callable[[Tensor], Tensor],
    split: Split,
    schedule: Schedule,
    run: Run,
) -> None:
    """Leave the best weights in `network`. `log_prob` takes the positions of a batch of edges."""
    _Fitting(network, log_prob, split, schedule, run).go()


def _decay(name: str, weights: Tensor) -> float:
    """Per-node weights can memorise people, so they get the strongest weight decay."""
    if weights.dim() == 1 or name.endswith("bias"):
        return 0.0
    return NODE_DECAY if name.endswith(("free", "groups.weight")) else DECAY


class _Fitting:
    def __init__(
        self,
        network: nn.Module,
        log_prob: Callable[[Tensor], Tensor],
        split: Split,
        schedule: Schedule,
        run: Run,
    ) -> None:
        self.network, self.log_prob, self.schedule, self.run = network, log_prob, schedule, run
        self.training = torch.as_tensor(split.training, device=run.device)
        self.validation = torch.as_tensor(split.validation, device=run.device)
        self.optimiser = Soap(network, _decay)
        self.weights = self.optimiser.weights
        self.average, self.best = self.weights.clone(), self.weights.clone()
        self.at = _Position(0, schedule.steps, round(schedule.steps * (1 - COOLING)))

    def go(self) -> None:
        if self.schedule.resumable and (state := self.run.resume()):
            self._restore(state)
        at, batch = self.at, self.schedule.batch
        check_every = max(min(len(self.training) // batch, self.schedule.steps // 10), CHECK_EVERY)
        order, losses = self.training[:0], []
        in_time = True
        while in_time and at.step < at.last_step:
            if len(order) < batch:
                order = self.training[torch.randperm(len(self.training), device=self.run.device)]
            losses.append(self._step(order[:batch]))
            order = order[batch:]
            in_time = self.run.advance(at.step / at.last_step)
            if at.step % check_every == 0 or at.step == at.last_step or not in_time:
                self._check(float(torch.stack(losses).mean()))
                losses = []
        at_limit = self.schedule.limited and at.step == self.schedule.steps
        if at_limit and self.run.stopped == "converged":
            self.run.stopped = "max_steps"
        self.weights.copy_(self.best)
        self.network.eval()

    def _step(self, edges: Tensor) -> Tensor:
        at, loss = self.at, -self.log_prob(edges).mean()
        at.step += 1
        cooled = min((at.last_step - at.step + 1) / max(at.last_step - at.cools_from, 1), 1)
        self.optimiser.step(loss, at.step, self.schedule.rate * min(at.step / WARM_UP, cooled))
        self.average.lerp_(self.weights, max(0.005 if cooled == 1 else 0.05, 10 / (at.step + 9)))
        return loss.detach()

    def _check(self, training_loss: float) -> None:
        at, current = self.at, self.weights.clone()
        self.weights.copy_(self.average)
        self.network.eval()
        with torch.no_grad():
            total = sum(self.log_prob(edges).sum() for edges in self.validation.split(CHECK_BATCH))
        self.network.train()
        self.weights.copy_(current)
        loss = -float(total) / len(self.validation)
        self.run.record(at.step, training=training_loss, held_out=loss)
        if not math.isfinite(loss):
            self.run.stopped, at.last_step = "diverged", at.step
            return
        at.stale = 0 if loss < at.best - LEAST_GAIN else at.stale + 1
        # Always keep the last weights: only after the decay do they match the data's rates.
        if loss < at.best or at.step == at.last_step:
            at.best = loss
            self.best.copy_(self.average)
        if at.stale >= PATIENCE and at.step < at.cools_from:
            at.cools_from, at.last_step = at.step, int(at.step / (1 - COOLING))
            self.weights.copy_(self.best)
        if self.schedule.resumable:
            self.run.checkpoint(self._state)

    def _vectors(self) -> Tensors:
        return self.optimiser.state() | {"average": self.average, "best": self.best}

    def _state(self) -> Tensors:
        position = torch.tensor(list(asdict(self.at).values()), dtype=torch.float64)
        return self._vectors() | {"position": position}

    def _restore(self, state: Tensors) -> None:
        for name, vector in self._vectors().items():
            vector.copy_(state.get(name, vector))  # a checkpoint of 0.1.0 has no axes
        step, last_step, cools_from, stale, best = state["position"].tolist()
        self.at = _Position(int(step), int(last_step), int(cools_from), int(stale), best)
