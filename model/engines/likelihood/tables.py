"""What the engine counts from the data before it trains: bins, groups and lookups."""

from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from tggan.model.arrays import Ints
from tggan.model.engines.groups import group_tables
from tggan.model.engines.layers import NEVER
from tggan.model.engines.likelihood.lookups import Evidence, Lookups, Tally
from tggan.model.engines.likelihood.times import CLOCK_BINS, GAP_BINS, time_bins
from tggan.model.engines.protocol import named
from tggan.model.engines.run import Tensors
from tggan.model.engines.split import Split
from tggan.model.samples import Samples
from tggan.model.schema import Schema

PERIODS = 6  # parts of the day, or of the window, with equal numbers of edges
SOURCE_TABLES, TARGET_TABLES = 2, 3
FOLDS = 8
SMOOTHING = 2


def source_keys(period: Tensor, last_target: Tensor) -> Tensor:
    """Who is active at this time, and who follows the last edge's target."""
    return torch.stack([period, PERIODS + last_target])


def target_keys(period: Tensor, source: Tensor, nodes: int) -> Tensor:
    """Where the source's edges go, where they go at this time, and who sends to it."""
    return torch.stack([source, nodes + source * PERIODS + period, nodes * (1 + PERIODS) + source])


def count_tables(
    schema: Schema, samples: Samples, split: Split
) -> tuple[Tensors, Evidence, Evidence]:
    """The tables, and their evidence on the sources and the targets of `split.seen`."""
    nodes, learned = len(schema.nodes.names), split.learned
    tables = group_tables(schema.nodes, samples.source[learned], samples.target[learned])
    tables |= _time_tables(schema, samples, split)
    clock = torch.tensor(samples.tick % (schema.timeline.day_ticks or schema.timeline.ticks))
    period = torch.searchsorted(tables["periods"], clock, right=True)
    last_target = np.roll(samples.target, 1)
    last_target[samples.starts] = nodes
    source, target = torch.tensor(samples.source), torch.tensor(samples.target)

    cells = source_keys(period, torch.tensor(last_target)).mul_(nodes).add_(source)
    sources = _count(
        tables, "source", PERIODS + nodes + 1, last_target, source, cells, cells, split
    )
    cells = target_keys(period, source, nodes).mul_(nodes).add_(target)
    counted = [*cells[:-1], (nodes * (1 + PERIODS) + target) * nodes + source]
    targets = _count(
        tables, "target", nodes * (2 + PERIODS), samples.source, target, cells, counted, split
    )
    return tables, sources, targets


def _count(
    tables: Tensors,
    end: str,
    keys: int,
    anchor: Ints,
    node: Tensor,
    asked: Tensor,
    counted: Tensor | list[Tensor],
    split: Split,
) -> Evidence:
    """Add the lookups for one end of an edge to `tables`. The last one finds a node in a group."""
    group = tables["group"][:-1].numpy()
    nodes, entries, figures = len(group), [], []
    for asked_cells, counted_cells in zip(asked, counted, strict=True):
        tally = Tally(counted_cells.numpy(), nodes, split)
        entries.append(tally.entries)
        figures.append(tally.evidence(asked_cells.numpy()[split.seen], split.seen))
    # Each node has a fifth of an edge to begin with, so that none is impossible.
    weight = 5 * np.bincount(node.numpy()[split.learned], minlength=nodes) + 1
    order = np.argsort(group, kind="stable")
    entries.append(((keys + group[order]) * nodes + order, weight[order]))
    lookups = Lookups.of(keys + group.max() + 1, entries, nodes)
    in_group = torch.tensor(weight / np.bincount(group, weight)[group]).log().float()
    flows = _flows(tables["group"].numpy(), anchor, node.numpy(), split)
    tables |= named(**{end: asdict(lookups) | {"in_group": in_group, "flows": flows[-1]}})
    fold = torch.tensor(np.where(split.learned, split.owner % FOLDS, FOLDS)[split.seen])
    count, support = torch.tensor(np.array(figures), dtype=torch.float32).unbind(1)
    return Evidence((count / support.clamp(min=1)).log().clamp(min=NEVER), support, fold, flows)


def _flows(group: Ints, anchor: Ints, node: Ints, split: Split) -> Tensor:
    """(FOLDS + 1, groups + 1, groups): without each fold of people in turn, and then with all."""
    shape = (FOLDS + 1, group[-1] + 1, group[-1])
    moved = split.learned & (anchor != node)  # staying put has a way of its own
    cells = np.ravel_multi_index(
        (split.owner[moved] % FOLDS, group[anchor[moved]], group[node[moved]]), shape
    )
    counts = torch.tensor(np.bincount(cells, minlength=np.prod(shape)).reshape(shape)).float()
    counts = counts.sum(0) - counts
    usual = counts.sum(1, keepdim=True) + 1
    usual = usual / usual.sum(2, keepdim=True)
    totals = counts.sum(2, keepdim=True)
    smoothing = 1 + SMOOTHING * (counts == 1).sum(2, keepdim=True)
    return ((counts + smoothing * usual) / (totals + smoothing) / usual).log()


def _time_tables(schema: Schema, samples: Samples, split: Split) -> Tensors:
    day = schema.timeline.day_ticks or schema.timeline.ticks
    later = split.learned.copy()
    later[samples.starts] = False
    now = (np.roll(samples.tick, 1) + schema.min_gap)[later]
    tick, every = np.maximum(samples.tick[later], now), samples.tick[split.learned]
    days_ahead = tick // day - now // day
    tables = {
        "gaps": time_bins((tick - now)[days_ahead == 0], GAP_BINS),
        "clock": time_bins(every % day, CLOCK_BINS),
        "periods": torch.tensor(np.quantile(every % day, np.arange(1, PERIODS) / PERIODS)).long(),
    }
    if schema.timeline.day_ticks:
        tables["day_gaps"] = time_bins(days_ahead, GAP_BINS)
        tables["days"] = time_bins(every // day, CLOCK_BINS)
    return tables
