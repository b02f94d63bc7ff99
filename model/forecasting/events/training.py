"""Train the network: on the earlier edges for its report, and then on all of them."""

from typing import Any

import numpy as np
import polars as pl
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tggan.model.core.arrays import Ints
from tggan.model.core.dataset import Dataset
from tggan.model.forecasting import limits
from tggan.model.forecasting.events import accuracy
from tggan.model.forecasting.events.forecaster import EventForecaster
from tggan.model.forecasting.events.history.events import Events
from tggan.model.forecasting.events.history.features import WIDTH, History
from tggan.model.forecasting.events.network import Network
from tggan.model.forecasting.events.reading import Reader, edges_of
from tggan.model.forecasting.events.report import EventReport
from tggan.model.forecasting.events.sampling import Sampler
from tggan.model.forecasting.report import verdict
from tggan.model.forecasting.stage import Stage
from tggan.model.options.forecasting import ForecastOptions

WARM_UP = 0.05  # the first edges have too little past to learn from
TEST_FROM = 0.85
MOST_EXAMPLES, MOST_TESTED = 60_000, 2000  # edges
EDGES_AT_ONCE = 512
HIDDEN = 64
BATCH = 128
STEP_SIZE = 8e-3
PASSES, FEWEST_STEPS, MOST_STEPS = 11, 300, 3600
# With fewer bursts than these to learn from, the weights are held back more, up to a limit.
AMPLE, WEIGHT_DECAY, DROPOUT, MOST_SCARCITY = 30_000, 0.1, 0.05, 3.5
FIRST_SHARE = 0.25  # of the steps, taken before the report
STRANGER = pl.Series([""])  # no node has an empty name


def train_events(dataset: Dataset, options: ForecastOptions, stage: Stage) -> EventForecaster:
    reader, seed = Reader.of(dataset), stage.run.seed
    edges = edges_of(dataset)
    limits.check_edges(len(edges), dataset.layout.directed)
    events = Events.of(edges, dataset.layout.directed, STRANGER)
    limits.check_times(len(events.times))
    period, rng = float(np.ptp(events.times)), np.random.default_rng(seed)
    history = History(events, period)
    sampler = Sampler(history, int(events.numbers(STRANGER)[0]), rng)

    start, cut = _boundary(events, WARM_UP, 1, 2), _boundary(events, TEST_FROM, 2, 1)
    start = min(start, np.searchsorted(events.tick, events.tick[cut] - 1))
    share = min(MOST_EXAMPLES / (len(events) - start), 1)
    early, late = (
        _some(rows, share * len(rows), rng) for rows in (range(start, cut), range(cut, len(events)))
    )
    examples = _Examples(history, sampler, np.r_[early, late], stage.part(0, 0.3))
    torch.manual_seed(seed)
    bursts = float((1 / history.burst_sizes[np.r_[early, late]]).sum())
    scarcity = min(AMPLE / bursts, MOST_SCARCITY)
    scorer = _Scorer(examples.features[: len(early)], scarcity).to(stage.run.device)
    steps = options.steps or int(np.clip(PASSES * bursts / BATCH, FEWEST_STEPS, MOST_STEPS))
    first_steps = max(int(FIRST_SHARE * steps), 1)
    scorer.fit(examples, len(early), first_steps, stage.part(0.3, 0.45), "before_test")

    tested, trial = _some(range(cut, len(events)), MOST_TESTED, rng), scorer.network(period)
    methods = accuracy.ranking(trial, history, sampler, tested)
    calibration = accuracy.calibration(trial, history, sampler, late)
    scorer.fit(examples, len(examples.features), steps - first_steps, stage.part(0.5, 1), "all")
    report = EventReport(
        variant=options.variant,
        training_edges=cut,
        test_edges=len(tested),
        rivals=accuracy.RIVALS,
        verdict=verdict(methods, "MRR", "edges"),
        methods=methods,
        calibration=calibration,
        history=stage.run.history(),
    )
    return EventForecaster(reader, scorer.network(period), edges, seed, report)


def _boundary(events: Events, share: float, before: int, after: int) -> int:
    """The first event of the time at that share of them, with so many times on either side."""
    tick = np.clip(events.tick[int(share * len(events))], before, len(events.times) - after)
    return int(np.searchsorted(events.tick, tick))


def _some(rows: range, most: float, rng: np.random.Generator) -> Ints:
    count = min(max(round(most), 1), len(rows))
    return rows.start + np.sort(rng.choice(len(rows), count, replace=False))


class _Examples:
    """Each is (edges, candidates, ...)."""

    def __init__(self, history: History, sampler: Sampler, rows: Ints, stage: Stage) -> None:
        candidates = sampler.candidates(rows)
        self.features = torch.empty(len(rows), len(candidates.rates), WIDTH, dtype=torch.float16)
        for start in stage.through(range(0, len(rows), EDGES_AT_ONCE)):
            part = slice(start, start + EDGES_AT_ONCE)
            features = torch.from_numpy(history.features(candidates.triples[part]))
            self.features[part] = features.half().permute(2, 1, 0)
        self.log_rates = torch.tensor(np.log(candidates.rates).T, dtype=torch.float32)
        self.weights = torch.tensor(candidates.weights.T, dtype=torch.float32)


class _Scorer(nn.Module):
    """`Network` while it learns, on standardised features."""

    centre: Tensor
    scale: Tensor

    def __init__(self, features: Tensor, scarcity: float) -> None:
        super().__init__()
        self._weight_decay, self._dropout = WEIGHT_DECAY * scarcity**2, DROPOUT * scarcity
        some = features[:: len(features) // 4000 + 1].flatten(0, 1).float()
        self.register_buffer("centre", some.mean(0))
        self.register_buffer("scale", 1 / (some.std(0) + 0.5))
        self.first, self.second = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, HIDDEN // 2)
        self.out, self.line = nn.Linear(HIDDEN // 2, 1), nn.Linear(WIDTH, 1)
        nn.init.zeros_(self.line.weight)
        nn.init.constant_(self.line.bias, -5)

    def forward(self, features: Tensor) -> Tensor:
        """features: (edges, candidates, features) -> (edges, candidates)."""
        # The candidates of an edge lose the same features, so they are still compared fairly.
        scale = F.dropout(self.scale.expand(len(features), 1, -1), self._dropout)
        inputs = features.float().sub_(self.centre).mul_(scale)
        hidden = F.silu(self.second(F.silu(self.first(inputs))))
        odds: Tensor = self.line(inputs) + self.out(hidden)
        return odds[..., 0]

    def fit(self, examples: _Examples, count: int, steps: int, stage: Stage, name: str) -> None:
        """On the first `count` edges."""
        matrices, biases = ([p for p in self.parameters() if p.dim() == dim] for dim in (2, 1))
        groups: list[dict[str, Any]] = [{"params": matrices}, {"params": biases, "weight_decay": 0}]
        optimizer = torch.optim.AdamW(groups, weight_decay=self._weight_decay, fused=True)
        device = self.centre.device
        labels = torch.zeros(BATCH, examples.weights.shape[1], device=device)
        labels[:, 0] = 1
        for step, done in stage.steps(steps):
            for group in optimizer.param_groups:
                group["lr"] = STEP_SIZE * min(1 - done, (step + 1) / 50)
            batch = torch.randint(count, (BATCH,))
            features, log_rates, weights = (
                each.index_select(0, batch).to(device)
                for each in (examples.features, examples.log_rates, examples.weights)
            )
            loss = F.binary_cross_entropy_with_logits(self(features) - log_rates, labels, weights)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            stage.record(step, steps, name, loss)

    @torch.no_grad()
    def network(self, period: float) -> Network:
        layers = {}
        for name, layer in self.named_children():
            assert isinstance(layer, nn.Linear)
            weight, bias = layer.weight.data, layer.bias.data
            if layer in (self.first, self.line):
                weight = weight * self.scale
                bias = bias - weight @ self.centre
            layers[name] = torch.column_stack([weight, bias]).cpu().numpy()
        return Network(layers, period)
