"""Stand-in samples, drawn from the noisy tables alone. They are what an engine learns from."""

from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints, run_starts
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema, Volumes
from tggan.model.errors import InputError
from tggan.model.privacy import hops as cells
from tggan.model.privacy.standins.drawing import Distributions, within
from tggan.model.privacy.standins.marks import draw_durations, draw_values
from tggan.model.privacy.standins.walks import Walker
from tggan.model.privacy.tables import Findings, Tables, is_rest_day
from tggan.model.privacy.volumes import window_shares

# Enough that sampling adds little to the noise, and few enough to train on quickly.
FEWEST_EDGES, MOST_EDGES, EDGES_FOR_EACH = 20_000, 250_000, 2


def draw_stand_ins(tables: Tables, seed: int | None) -> tuple[Schema, Samples]:
    """The same seed gives the same stand-ins. Drawing them any number of times costs nothing."""
    found, rng = tables.findings, np.random.default_rng(seed)
    if not found.nodes.names or not found.windows:
        raise InputError(
            f"No {'date' if found.nodes.names else 'node'} is shared widely enough to be named at "
            f"epsilon {found.request.epsilon:g}. Upload more data, raise epsilon, add a public "
            "node table, or group the nodes into zones. The measurement was charged.",
            "epsilon",
        )
    windows = np.array(found.windows)
    volume = window_shares(tables.counts["dates"], found.timeline, windows) * found.edges
    windows, volume = windows[volume > 0], volume[volume > 0]
    schema = _schema(found, windows[0])
    wanted = int(np.clip(EDGES_FOR_EACH * found.edges, FEWEST_EDGES, MOST_EDGES))
    alone = found.request.unit == "row" and not found.layout.having("person", "sample")
    draw = _draw_whole_windows if alone else _draw_journeys
    return draw(tables, schema, windows - windows[0], volume, wanted, rng)


def _schema(found: Findings, first_window: Ints) -> Schema:
    return Schema(
        found.layout,
        replace(found.timeline, origin=float(found.timeline.time(first_window))),
        found.nodes,
        Volumes([], [], [], []),
        found.attributes,
        found.durations,
        loops=found.loops,
    )


def _draw_journeys(
    tables: Tables,
    schema: Schema,
    windows: Ints,
    volume: Floats,
    wanted: int,
    rng: np.random.Generator,
) -> tuple[Schema, Samples]:
    table = tables.counts["lengths"]
    bins = 1 if tables.findings.request.unit == "row" else table.summed(0).extent()
    cuts = cells.LENGTH_CUTS[: bins + 1]
    # The table counts edges, and a long sample has many.
    shares = replace(table, values=table.values[:, :bins]).shares() * 2 / (cuts[:-1] + cuts[1:] - 1)
    rest_day = is_rest_day(schema.timeline, tables.findings.rest_days, windows)
    counts = volume / volume.sum() * wanted * shares.sum(1)[rest_day]
    position = np.repeat(np.arange(len(windows)), np.ceil(counts).astype(np.int64))
    lengths = within(cuts, Distributions(shares).draw(rest_day[position], rng), rng)
    if schema.min_gap:
        lengths = lengths.clip(max=(schema.timeline.ticks - 1) // schema.min_gap + 1)
    samples = _draw_samples(tables, schema, windows[position], lengths, rng)
    # Each window's stand-ins together weigh its noisy volume, however many were drawn.
    weights = (volume / np.bincount(position, lengths))[position]
    return replace(schema, volumes=Volumes.of(samples, weights)), samples


def _draw_whole_windows(
    tables: Tables,
    schema: Schema,
    windows: Ints,
    volume: Floats,
    wanted: int,
    rng: np.random.Generator,
) -> tuple[Schema, Samples]:
    """Where rows were counted one by one, and a sample is a window of the whole graph."""
    schema = replace(
        schema,
        attributes=tuple(replace(each, per_sample=False) for each in schema.attributes),
        durations=schema.durations and replace(schema.durations, pause=None),
    )
    # Rounded as a running total, so that windows with less than one edge keep their sum.
    sizes = np.diff(np.ceil(np.cumsum(volume)), prepend=0).astype(np.int64)
    windows, sizes = windows[sizes > 0], sizes[sizes > 0]
    picked = np.sort(
        np.resize(rng.permutation(len(windows)), -(-wanted * len(sizes) // sizes.sum()))
    )
    window, lengths = windows[picked], sizes[picked].clip(max=MOST_EDGES)
    edges = _draw_samples(
        tables, schema, window.repeat(lengths), np.ones(lengths.sum(), np.int64), rng
    )
    order = np.lexsort((edges.tick, np.repeat(np.arange(len(lengths)), lengths)))
    samples = Samples(
        window,
        schema.timeline.kinds(window),
        lengths,
        edges.source[order],
        edges.target[order],
        edges.tick[order],
        None if edges.duration is None else edges.duration[order],
        None if edges.values is None else edges.values[order],
    )
    volumes = Volumes.of(Orders(windows, schema.timeline.kinds(windows), sizes))
    return replace(schema, volumes=volumes), samples


def _draw_samples(
    tables: Tables, schema: Schema, window: Ints, lengths: Ints, rng: np.random.Generator
) -> Samples:
    rest_day = is_rest_day(schema.timeline, tables.findings.rest_days, window)
    walker = Walker(tables, schema.min_gap, rng)
    walker.fit(rest_day, lengths)
    source, target, hops = walker.walk(rest_day, lengths)
    codes = {
        each.key: draw_values(tables.counts[f"shares of {each.key}"], hops, rng)
        for each in schema.attributes
    }
    constant = [codes[each.key][run_starts(lengths)] for each in schema.sample_attributes]
    varying = [codes[each.key] for each in schema.edge_attributes]
    duration = None
    if schema.durations is not None:
        reach = tables.findings.reach.of(source, target)
        duration = draw_durations(tables.counts["durations"], schema.durations, hops, reach, rng)
    if not schema.layout.directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    return Samples(
        window=window,
        context=np.column_stack([schema.timeline.kinds(window), *constant]),
        lengths=lengths,
        source=source,
        target=target,
        tick=hops.tick,
        duration=duration,
        values=np.column_stack(varying) if varying else None,
    )
