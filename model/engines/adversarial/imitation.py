"""The generator's likelihood of real walks, which warms it up and then anchors it."""

from torch import Tensor
from torch.nn import functional as F

from tggan.model.engines.adversarial.chance import Chance
from tggan.model.engines.adversarial.generator import Generator
from tggan.model.engines.adversarial.walks import Walks


def imitation_loss(generator: Generator, walks: Walks, chance: Chance) -> Tensor:
    """The negative log likelihood, for each edge."""
    brief, told = walks.brief, generator.briefing(walks.brief)
    inputs = generator.encode(brief.starts, walks.nodes, walks.ticks, told, generator.node_table())
    outputs, _ = generator.recurrent(inputs, generator.begin(told, chance))
    for_profile, for_edges, _ = outputs.split([2, outputs.shape[1] - 3, 1], 1)

    for_start, for_opening = for_profile.unbind(1)
    total = _surprise(generator.start_out(for_start), brief.starts)
    opening = generator.time_out.loss(
        for_opening, generator.opening(brief), walks.ticks[:, 0], chance
    )
    total = total + (opening * ~brief.starts).sum()

    def real(values: Tensor) -> Tensor:
        """(walks, length, ...) to (edges, ...), without the padding."""
        return values.flatten(0, 1).index_select(0, walks.real)

    for_source, for_target, for_time = real(for_edges.unflatten(1, (-1, 3))).unbind(1)
    source, target = real(walks.nodes.unflatten(1, (-1, 2))).unbind(1)
    recent = generator.recent(walks.nodes)
    total = total + _surprise(generator.node_logits(for_source, real(recent[:, :-1:2])), source)
    logits = generator.node_logits(for_target, real(recent[:, 1::2]), source)
    total = total + _surprise(logits, target)

    walk, step = walks.real // walks.ends.shape[1], walks.real % walks.ends.shape[1]
    room = generator.room(brief.size[walk], brief.place[walk] + step, real(walks.ticks[:, :-1]))
    total = total + generator.time_out.loss(for_time, room, real(walks.ticks[:, 1:]), chance).sum()
    if not generator.counts:
        total = total + _surprise(generator.end_out(real(outputs[:, 5::3])), real(walks.ends))
    return total / len(walks.real)


def _surprise(logits: Tensor, choice: Tensor) -> Tensor:
    return F.cross_entropy(logits, choice.long(), reduction="sum")
