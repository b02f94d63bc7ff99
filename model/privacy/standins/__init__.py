"""Stand-in samples, drawn from the noisy tables alone. They are what an engine learns from."""

import math
from dataclasses import replace

import numpy as np

from tggan.model.arrays import Floats, Ints, run_starts
from tggan.model.errors import InputError
from tggan.model.privacy import hops as cells
from tggan.model.privacy.standins.drawing import Distributions, within
from tggan.model.privacy.standins.marks import draw_durations, draw_values
from tggan.model.privacy.standins.walks import Walker
from tggan.model.privacy.tables import Tables, is_rest_day
from tggan.model.privacy.volumes import window_shares
from tggan.model.samples import Orders, Samples
from tggan.model.schema import Schema, Volumes

# Enough that sampling adds little to the noise, and few enough to train on quickly.
FEWEST_EDGES, MOST_EDGES, EDGES_FOR_EACH = 20_000, 250_000, 2
FITTING_EDGES, FITTING_ROUNDS = 40_000, 6


def draw_stand_ins(tables: Tables, seed: int | None) -> tuple[Schema, Samples]:
    """The same seed gives the same stand-ins. Drawing them any number of times costs nothing."""
    found, rng = tables.findings, np.random.default_rng(seed)
    if not found.nodes.names or not found.windows:
        raise InputError(
            f"No {'date' if found.nodes.names else 'node'} is shared widely enough to be named at "
            f"epsilon {found.request.epsilon:g}. Upload more data, raise epsilon, or group the "
            "nodes into zones. The measurement was charged.",
            "epsilon",
        )
    windows = np.array(found.windows)
    volume = window_shares(tables.counts["dates"], found.timeline, windows) * found.edges
    windows, volume = windows[volume > 0], volume[volume > 0]
    timeline = replace(found.timeline, origin=float(found.timeline.time(windows[0])))
    schema = Schema(
        found.layout, timeline, found.nodes, Volumes([], [], [], []), found.attributes, found.durations
    )
    windows -= windows[0]
    rest_day = is_rest_day(timeline, found.rest_days, windows)

    wanted = int(np.clip(EDGES_FOR_EACH * found.edges, FEWEST_EDGES, MOST_EDGES))
    position, lengths = _draw_orders(tables, schema, rest_day, volume / volume.sum() * wanted, rng)
    walker = Walker(tables, schema.min_gap, rng)
    for _ in range(FITTING_ROUNDS):
        some = rng.random(len(lengths)) < FITTING_EDGES / wanted
        walker.fit(rest_day[position][some], lengths[some])
    samples = _draw_samples(tables, schema, walker, windows[position], rest_day[position], lengths)

    # Each window's stand-ins together weigh its noisy volume, however many were drawn.
    weights = (volume / np.bincount(position, lengths, len(volume)).clip(1))[position]
    return replace(schema, volumes=Volumes.of(samples, weights)), samples


def _draw_orders(
    tables: Tables, schema: Schema, rest_day: Ints, edges: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """For each sample, its position among the windows, and its length."""
    cuts = cells.LENGTH_CUTS
    shares = tables.counts["lengths"].shares() / ((cuts[:-1] + cuts[1:] - 1) / 2)
    counts = edges * shares.sum(1)[rest_day]
    position = np.repeat(np.arange(len(edges)), np.ceil(counts).astype(np.int64))
    lengths = within(cuts, Distributions(shares).draw(rest_day[position], rng), rng)
    fitting = (schema.timeline.ticks - 1) // schema.min_gap + 1 if schema.min_gap else math.inf
    return position, lengths.clip(max=min(fitting, cells.LONGEST))


def _draw_samples(
    tables: Tables, schema: Schema, walker: Walker, window: Ints, rest_day: Ints, lengths: Ints
) -> Samples:
    edges, rng = walker.walk(rest_day, lengths), walker.rng
    hops = walker.hops(rest_day, lengths, edges)
    source, target = edges.source, edges.target
    if not schema.layout.directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    codes = {
        each.key: draw_values(tables.counts[f"shares of {each.key}"], hops, rng)
        for each in schema.attributes
    }
    constant = [codes[each.key][run_starts(lengths)] for each in schema.sample_attributes]
    varying = [codes[each.key] for each in schema.edge_attributes]
    reach = (source != target).astype(np.int64)
    return Samples(
        window=window,
        context=np.column_stack([schema.timeline.kinds(window), *constant]),
        lengths=lengths,
        source=source,
        target=target,
        tick=edges.tick,
        duration=schema.durations
        and draw_durations(tables.counts["durations"], schema.durations, hops, reach, rng),
        values=np.column_stack(varying) if varying else None,
    )
