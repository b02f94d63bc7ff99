"""The generator (equation 2): one LSTM reads and writes x, t0, then u, v and t for each edge.

The output after an edge's time gives the end flag as well as the next source, so a walk can end
after any edge.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.adversarial.networks.layers import (
    INPUT,
    ConditionEncoder,
    LstmStack,
    LstmState,
    projection,
)
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.settings import AdversarialSettings
from tggan.model.engines.adversarial.time.bins import BinLimits, BinnedTime
from tggan.model.engines.adversarial.time.continuous import ContinuousTime
from tggan.model.engines.adversarial.time.encoding import TimeBudget, TimeEncoder, TimeScale
from tggan.model.engines.adversarial.walks import Condition
from tggan.model.engines.layers import NEVER

NOISE = 16
RECALL_GAIN = 4.0  # lets a recalled node outweigh a large vocabulary after few steps


@dataclass(frozen=True)
class DataShape:
    """The properties of the data that size the networks."""

    nodes: int
    loops: bool
    context_sizes: list[int]
    clock: TimeScale
    cuts: BinLimits
    longest: int  # the edges of the longest sample


class Generator(nn.Module):
    def __init__(self, shape: DataShape, settings: AdversarialSettings) -> None:
        super().__init__()
        self.shape, self.settings, self.clock = shape, settings, shape.clock
        self.counts = settings.ending == "volume"
        layers, width = settings.generator_layers, settings.generator_layers[-1]
        # `briefing` is this encoder's key in stored weights.
        self.briefing = ConditionEncoder(shape.context_sizes, self.counts, settings.walk_length)
        self.first_memory = projection(NOISE + INPUT, INPUT, 2 * sum(layers))
        self.recurrent = LstmStack(layers)

        self.start_in = nn.Embedding(2, INPUT)
        self.node_in = nn.Embedding(shape.nodes, settings.generator_embedding)
        self.node_dense = nn.Linear(settings.generator_embedding, INPUT)
        self.recalled_in = nn.Parameter(torch.randn(settings.recall, INPUT) / 2)
        self.time_in = TimeEncoder(self.clock, INPUT)

        self.start_out = projection(width, settings.flag_projection, 2)
        self.end_out = projection(width, settings.flag_projection, 2)
        self.node_out = projection(width, settings.node_projection, shape.nodes + settings.recall)
        self.time_out = (
            BinnedTime(width, settings.time_projection, self.clock, shape.cuts)
            if settings.time_decoder == "bins"
            else ContinuousTime(width, self.clock, settings)
        )

    def begin(self, conditioning: Tensor, random: RandomSource) -> LstmState:
        """The initial LSTM state, from fresh noise and the walks' encoded `Condition`."""
        draw = random.uniform if self.settings.noise == "uniform" else random.normal
        memory = self.first_memory(
            torch.cat([draw(len(conditioning), NOISE), conditioning[:, 0]], 1)
        ).tanh()
        parts = memory.split([2 * width for width in self.settings.generator_layers], -1)
        halves = (part.chunk(2, -1) for part in parts)
        return [(output.contiguous(), cell.contiguous()) for output, cell in halves]

    def node_table(self) -> Tensor:
        """(nodes, INPUT) each node's encoding (equation 5)."""
        table: Tensor = self.node_dense(self.node_in.weight)
        return table

    def recent(self, nodes: Tensor) -> Tensor:
        """(walks, endpoints + 1, recall): the endpoints before each, and -1 where there is none."""
        recall = self.settings.recall
        return F.pad(nodes, (recall, 0), value=-1).unfold(1, recall, 1)

    def encode_recalled(self, nodes: Tensor, recent: Tensor) -> Tensor:
        """Which of the recent endpoints each node repeats."""
        return (recent == nodes[..., None]).float() @ self.recalled_in

    def node_logits(self, state: Tensor, recent: Tensor, source: Tensor | None = None) -> Tensor:
        """(edges, nodes) for sources or, given the (edges,) sources, for targets."""
        scores: Tensor = self.node_out(state)
        logits, bonus = scores.tensor_split([self.shape.nodes], -1)
        logits = logits.scatter_add(1, recent.clamp(min=0), RECALL_GAIN * bonus * (recent >= 0))
        if source is None or self.shape.loops:
            return logits
        return logits.scatter_(1, source[:, None], NEVER)

    def budget(self, size: Tensor, place: Tensor, before: Tensor) -> TimeBudget:
        """The time budget of the edges at `place` in samples of `size`, after ticks `before`."""
        left = (size - place).clamp(min=1) if self.counts else torch.ones_like(place)
        return TimeBudget(before, before.add(place > 0, alpha=self.clock.min_gap), left)

    def start_budget(self, condition: Condition) -> TimeBudget:
        """The time budget of the tick before a walk: the whole window."""
        zeros = torch.zeros_like(condition.size)
        return TimeBudget(zeros, zeros, zeros + 1)

    def encode(
        self, starts: Tensor, nodes: Tensor, ticks: Tensor, conditioning: Tensor, table: Tensor
    ) -> Tensor:
        """Embed `TruncatedWalks` fields as (walks, 3 + 3 * length, INPUT).

        The first three steps are a blank, x and t0. The others are each edge's u, v and t.
        """
        times = self.time_in(self.clock.moments(ticks)) + conditioning[:, : ticks.shape[1]]
        start = self.start_in(starts.long())
        profile = torch.stack([torch.zeros_like(start), start], 1)
        ends = F.embedding(nodes, table) + self.encode_recalled(nodes, self.recent(nodes)[:, :-1])
        ends = torch.cat([profile, ends], 1).unflatten(1, (-1, 2))
        return torch.cat([ends, times[:, :, None]], 2).flatten(1, 2)
