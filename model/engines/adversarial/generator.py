"""The generator (equation 2): one LSTM reads and writes x, t0, then u, v and t for each edge.

The output after an edge's time gives the end flag as well as the next source, so a walk can end
after any edge.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tggan.model.engines.adversarial.bins import BinnedTime, Cuts
from tggan.model.engines.adversarial.chance import Chance
from tggan.model.engines.adversarial.clock import Clock, Room
from tggan.model.engines.adversarial.continuous import ContinuousTime
from tggan.model.engines.adversarial.layers import INPUT, Briefing, Memory, Recurrent, projection
from tggan.model.engines.adversarial.settings import Settings
from tggan.model.engines.adversarial.walks import Brief, Walks
from tggan.model.engines.layers import NEVER

NOISE = 16
RECALL_GAIN = 4.0  # lets a recalled node outweigh a large vocabulary after few steps


@dataclass(frozen=True)
class Shape:
    """What the networks take from the data."""

    nodes: int
    loops: bool
    context_sizes: list[int]
    clock: Clock
    cuts: Cuts
    longest: int  # the edges of the longest sample


class Generator(nn.Module):
    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__()
        self.shape, self.settings, self.clock = shape, settings, shape.clock
        self.counts = settings.ending == "volume"
        layers, width = settings.generator_layers, settings.generator_layers[-1]
        self.briefing = Briefing(shape.context_sizes, self.counts)
        self.first_memory = projection(NOISE + INPUT, INPUT, 2 * sum(layers))
        self.recurrent = Recurrent(layers)

        self.start_in = nn.Embedding(2, INPUT)
        self.node_in = nn.Embedding(shape.nodes, settings.generator_embedding)
        self.node_dense = nn.Linear(settings.generator_embedding, INPUT)
        self.recalled_in = nn.Parameter(torch.randn(settings.recall, INPUT) / 2)
        self.time_in = nn.Linear(self.clock.feature_size, INPUT)

        self.start_out = projection(width, settings.flag_projection, 2)
        self.end_out = projection(width, settings.flag_projection, 2)
        self.node_out = projection(width, settings.node_projection, shape.nodes + settings.recall)
        self.time_out = (
            BinnedTime(width, settings.time_projection, self.clock, shape.cuts)
            if settings.time_decoder == "bins"
            else ContinuousTime(width, self.clock, settings)
        )

    def begin(self, brief: Brief, chance: Chance) -> Memory:
        """The memory before a walk, from fresh noise."""
        draw = chance.uniform if self.settings.noise == "uniform" else chance.normal
        told = self.briefing(brief, brief.size.new_zeros(1))[:, 0]
        memory = self.first_memory(torch.cat([draw(len(told), NOISE), told], 1)).tanh()
        parts = memory[None].split([2 * width for width in self.settings.generator_layers], -1)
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

    def encode_times(self, moments: Tensor, brief: Brief, ahead: Tensor) -> Tensor:
        """moments: (walks, steps, moment_size), each after `ahead` edges of the walk."""
        encoded: Tensor = self.time_in(self.clock.features(moments)) + self.briefing(brief, ahead)
        return encoded

    def node_logits(self, state: Tensor, recent: Tensor, source: Tensor | None) -> Tensor:
        """(edges, nodes) for sources or, given the (edges,) sources, for targets."""
        scores: Tensor = self.node_out(state)
        logits, bonus = scores.tensor_split([self.shape.nodes], -1)
        logits = logits.scatter_add(1, recent.clamp(min=0), RECALL_GAIN * bonus * (recent >= 0))
        if source is None or self.shape.loops:
            return logits
        return logits.scatter_(1, source[:, None], NEVER)

    def room(self, brief: Brief, before: Tensor, ahead: Tensor) -> Room:
        """For the edges that follow the (walks, steps) ticks `before`, flattened."""
        place = brief.place[:, None] + ahead
        left = (brief.size[:, None] - place).clamp(min=1) if self.counts else torch.ones_like(place)
        earliest = before + self.clock.min_gap * (place > 0)
        return Room(before.flatten(), earliest.flatten(), left.flatten())

    def opening(self, brief: Brief) -> Room:
        """For the tick before a walk, which may be anywhere in the window."""
        zeros = torch.zeros_like(brief.size)
        return Room(zeros, zeros, zeros + 1)

    def read(
        self, brief: Brief, nodes: Tensor, ticks: Tensor, table: Tensor, chance: Chance
    ) -> tuple[Tensor, Memory]:
        """Feed given walks, laid out as in `Walks`. Outputs are (walks, 1 + length, 3, width).

        Row 0 follows the noise, x and t0. Each other row follows an edge's u, v and t.
        """
        ahead = torch.arange(ticks.shape[1], device=ticks.device)
        times = self.encode_times(self.clock.moments(ticks), brief, ahead)
        start = self.start_in((brief.place == 0).long())
        profile = torch.stack([torch.zeros_like(start), start], 1)
        ends = F.embedding(nodes, table) + self.encode_recalled(nodes, self.recent(nodes)[:, :-1])
        ends = torch.cat([profile, ends], 1).unflatten(1, (-1, 2))
        inputs = torch.cat([ends, times[:, :, None]], 2).flatten(1, 2)
        outputs, memory = self.recurrent(inputs, self.begin(brief, chance))
        return outputs.unflatten(1, (-1, 3)), memory

    def loss(self, walks: Walks, chance: Chance) -> Tensor:
        """The negative log likelihood of real walks, for each edge."""
        brief, alive, later = walks.brief, walks.alive, ~walks.starts
        outputs, _ = self.read(brief, walks.nodes, walks.ticks, self.node_table(), chance)
        total = F.cross_entropy(
            self.start_out(outputs[:, 0, 0]), walks.starts.long(), reduction="sum"
        )
        opening = self.time_out.loss(
            outputs[:, 0, 1], self.opening(brief), walks.ticks[:, 0], chance
        )
        total = total + (opening * later).sum()

        recent = self.recent(walks.nodes)
        source, target = walks.nodes[:, ::2][alive], walks.nodes[:, 1::2][alive]
        logits = self.node_logits(outputs[:, :-1, 2][alive], recent[:, :-1:2][alive], None)
        total = total + F.cross_entropy(logits, source, reduction="sum")
        logits = self.node_logits(outputs[:, 1:, 0][alive], recent[:, 1::2][alive], source)
        total = total + F.cross_entropy(logits, target, reduction="sum")

        ahead = torch.arange(alive.shape[1], device=alive.device)
        room = self.room(brief, walks.ticks[:, :-1], ahead).take(alive.flatten())
        ticks = walks.ticks[:, 1:][alive]
        total = total + self.time_out.loss(outputs[:, 1:, 1][alive], room, ticks, chance).sum()
        if not self.counts:
            logits = self.end_out(outputs[:, 1:, 2][alive])
            total = total + F.cross_entropy(logits, walks.ends[alive].long(), reduction="sum")
        return total / alive.sum()
