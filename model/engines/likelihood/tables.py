"""Statistics counted before training: time bins, node groups, flows and count tables."""

import numpy as np
import torch
from torch import Tensor

from tggan.model.core.arrays import Ints
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.engines.likelihood.nodes.count_tables import (
    CountFeatures,
    CountTables,
    TableCounter,
)
from tggan.model.engines.likelihood.nodes.flows import FOLDS, flows_by_fold, moves
from tggan.model.engines.likelihood.time.days import date_weights, week_bins
from tggan.model.engines.likelihood.time.mixture import CLOCK_BINS, GAP_BINS, time_bins
from tggan.model.engines.node_groups import group_tables
from tggan.model.engines.protocol import named
from tggan.model.engines.run import Tensors
from tggan.model.engines.split import Split

PERIODS = 6  # parts of the day, or of the window, with equal numbers of edges
SOURCE_TABLES, TARGET_TABLES = 2, 3
PROFILE_CELLS = 96  # of the window, for its profile of edges


def source_keys(period: Tensor, last_target: Tensor) -> Tensor:
    """Keys of the source tables: the period of the day, and the last edge's target."""
    return torch.stack([period, PERIODS + last_target])


def target_keys(period: Tensor, source: Tensor, nodes: int) -> Tensor:
    """Keys of the target tables: the source, it with the period, and it for reversed edges."""
    return torch.stack([source, nodes + source * PERIODS + period, nodes * (1 + PERIODS) + source])


def count_tables(
    schema: Schema, samples: Samples, split: Split
) -> tuple[Tensors, list[CountFeatures]]:
    """The tables, and their features for the sources and the targets of `split.seen`."""
    nodes, learned = len(schema.nodes.names), split.learned
    tables = group_tables(schema.nodes, samples.source[learned], samples.target[learned])
    tables |= _time_tables(schema, samples, split)
    group = tables["group"].numpy()
    fold = torch.tensor(np.where(learned, split.owner % FOLDS, FOLDS)[split.seen])
    evidence = []
    for end, (anchor, node) in moves(samples, nodes).items():
        flows = flows_by_fold(group, anchor, node, split)
        tables[f"{end}.flows"] = flows[:, -1].contiguous()
        count = support = torch.zeros(0, len(split.seen))
        if group[-1] < nodes:
            clock = samples.tick % schema.timeline.cycle
            period = torch.searchsorted(tables["periods"], torch.tensor(clock), right=True)
            lookups, count, support = _lookups(end, group[:-1], period, anchor, node, split)
            tables |= named(**{end: vars(lookups)})
        chance = count / support.clamp(min=1)
        evidence.append(CountFeatures(chance, support, fold * flows.shape[2], flows.flatten(1)))
    return tables, evidence


def _lookups(
    end: str, group: Ints, period: Tensor, anchor: Ints, node: Ints, split: Split
) -> tuple[CountTables, Tensor, Tensor]:
    """One end's count tables, and each seen edge's leave-one-out counts of cell and key."""
    nodes = len(group)
    if end == "source":
        keys, count = source_keys(period, torch.tensor(anchor)).numpy(), PERIODS + nodes + 1
    else:
        keys, count = (
            target_keys(period, torch.tensor(anchor), nodes).numpy(),
            nodes * (2 + PERIODS),
        )
    entries, figures = [], []
    for table, key in enumerate(keys):
        backwards = end == "target" and table == TARGET_TABLES - 1
        cells = (key - anchor + node) * nodes + anchor if backwards else key * nodes + node
        counter = TableCounter(cells, nodes, split)
        entries.append(counter.entries)
        figures.append(counter.evidence(key[split.seen] * nodes + node[split.seen], split.seen))
    lookups = CountTables.of(
        count, entries, group, np.bincount(node[split.learned], minlength=nodes)
    )
    of_cell, of_key = torch.tensor(np.array(figures), dtype=torch.float32).unbind(1)
    return lookups, of_cell, of_key


def _time_tables(schema: Schema, samples: Samples, split: Split) -> Tensors:
    day = schema.timeline.cycle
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
    cells = min(PROFILE_CELLS, schema.timeline.ticks)
    crowd = np.histogram(every, cells, (0, schema.timeline.ticks))[0] + 1 + len(every) / cells / 200
    tables["crowd"] = torch.tensor(np.r_[0, np.cumsum(crowd / crowd.sum())]).float()
    if schema.timeline.day_ticks:
        tables["day_gaps"] = time_bins(days_ahead, GAP_BINS)
        tables["weeks"] = week_bins(schema.timeline)
        tables["dates"] = date_weights(schema.timeline, samples)
    return tables
