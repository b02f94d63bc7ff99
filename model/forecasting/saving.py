"""Train a forecaster, and yield the files that `Results` reads."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from safetensors.numpy import save

from tggan.model.core.arrays import Ints
from tggan.model.core.dataset import Dataset
from tggan.model.core.stored import to_json
from tggan.model.core.timeline import Timeline
from tggan.model.forecasting import limits, results
from tggan.model.forecasting.dyngraph2vec import Dyngraph2vec
from tggan.model.forecasting.dyngraph2vec.neighbourhoods import Neighbourhoods
from tggan.model.forecasting.events.report import EventSummary
from tggan.model.forecasting.events.training import train_events
from tggan.model.forecasting.graphs.diffusion import directions
from tggan.model.forecasting.graphs.evolution import Evolution
from tggan.model.forecasting.graphs.snapshots import SnapshotSequence, tally
from tggan.model.forecasting.protocol import Forecast
from tggan.model.forecasting.report import ForecastSummary
from tggan.model.forecasting.results import Index, SnapshotFacts
from tggan.model.forecasting.stage import Stage
from tggan.model.forecasting.training import train
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.writing import encode_table

File = tuple[str, bytes]

SOURCES_AT_ONCE = 256


def trained(
    dataset: Dataset, options: ForecastOptions, stage: Stage, timeline: Timeline | None = None
) -> tuple[ForecastSummary | EventSummary, Iterator[File]]:
    """Any variant. `timeline` is for synthetic rows, whose windows are those of their model."""
    limits.check_options(options)
    if options.variant == "events":
        forecaster = train_events(dataset, options, stage)
        return forecaster.summary(), forecaster.files()
    evolution = Evolution.of(dataset, options, timeline)
    return evolution.summary(stage.run.seed), forecaster_files(evolution, options, stage)


def forecaster_files(
    evolution: Evolution, options: ForecastOptions, stage: Stage
) -> Iterator[File]:
    snapshots = evolution.snapshots
    if options.variant != "hybrid":
        limits.check_stored(Neighbourhoods(snapshots).count_active(options.lookback), options)
    forecaster, report = train(snapshots, options, stage.part(0, 0.8))
    yield results.REPORT, to_json(report)
    yield results.NODES, encode_table(evolution.names.to_frame(), "parquet")
    index = Index(options.variant, snapshots.directed, describe(evolution))
    yield results.INDEX, to_json(replace(index, bipartite=evolution.windows.layout.bipartite))
    following = forecaster.forecasts(snapshots)(len(snapshots))
    yield from _links(following, evolution, stage.part(0.8, 0.95))
    if isinstance(forecaster, Dyngraph2vec):
        yield from _embeddings(forecaster, snapshots, stage.part(0.95, 1))
    else:
        points = directions(snapshots.nodes, options.dimensions, stage.run.seed)
        yield results.DIFFUSION, save(snapshots.arrays() | {"points": points.astype(np.float16)})


def describe(evolution: Evolution) -> list[SnapshotFacts]:
    snapshots = evolution.snapshots
    pair = np.tile(np.arange(len(snapshots.pairs)), 2)
    ends = tally(np.r_[snapshots.source, snapshots.target], pair, snapshots.nodes, len(pair) // 2)
    nodes = (ends @ snapshots.present).count_nonzero(axis=0)
    links = snapshots.present.count_nonzero(axis=0) // (1 if snapshots.directed else 2)
    rows = zip(evolution.windows.starts(), nodes.tolist(), links.tolist(), strict=True)
    return [SnapshotFacts(snapshot, *row) for snapshot, row in enumerate(rows)]


def _links(forecast: Forecast, evolution: Evolution, stage: Stage) -> Iterator[File]:
    """Each node's best links and best new ones, and the same for the whole graph."""
    snapshots, sides = evolution.snapshots, evolution.sides
    best: list[pl.DataFrame] = []
    for start in stage.through(range(0, snapshots.nodes, results.BLOCK)):
        block = np.arange(start, min(start + results.BLOCK, snapshots.nodes))
        parts = np.split(block, range(SOURCES_AT_ONCE, len(block), SOURCES_AT_ONCE))
        links = pl.concat(_shortlist(forecast, snapshots, sources) for sources in parts)
        if sides:
            source, target = (pl.Series(sides).gather(links[end]) for end in ("source", "target"))
            links = links.filter(~source & target if snapshots.directed else source != target)
        kept = _leading(links, limits.TOP_OF_NODE, "source")
        yield results.NODE_LINKS.format(block=start // results.BLOCK), encode_table(kept, "parquet")
        # Twice as many, since an undirected link may be there in both directions.
        best = [_leading(pl.concat([*best, links]), 2 * limits.TOP_OVERALL)]
    (links,) = best
    if not snapshots.directed and sides:
        links = links.filter(pl.Series(sides).gather(links["target"]))
    elif not snapshots.directed:
        ends = "source", "target"
        links = links.with_columns(source=pl.min_horizontal(ends), target=pl.max_horizontal(ends))
        links = links.unique(ends, keep="first", maintain_order=True)
    yield results.BEST_LINKS, encode_table(_leading(links, limits.TOP_OVERALL), "parquet")


def _shortlist(forecast: Forecast, snapshots: SnapshotSequence, sources: Ints) -> pl.DataFrame:
    row, target, score = forecast.shortlist(sources)
    new = ~snapshots.find(sources[row], target)[1]
    return pl.DataFrame({"source": sources[row], "target": target, "score": score, "new": new})


def _leading(links: pl.DataFrame, count: int, *groups: str) -> pl.DataFrame:
    """The best of each group, among the links seen before and among the new ones, best first."""
    ordered = links.sort("score", descending=True, maintain_order=True)
    return ordered.filter(pl.int_range(pl.len()).over("new", *groups) < count)


def _embeddings(
    forecaster: Dyngraph2vec, snapshots: SnapshotSequence, stage: Stage
) -> Iterator[File]:
    """Nodes without a link in the lookback all have one embedding, which is stored once."""
    forecasts = forecaster.forecasts(snapshots)
    idle = forecasts(0).embeddings(np.zeros(1, np.int64)).astype(np.float16)
    for snapshot in stage.each(len(snapshots)):
        forecast = forecasts(snapshot + 1)
        active = forecast.active()
        parts = np.array_split(active, len(active) // results.BLOCK + 1)
        values = np.concatenate([forecast.embeddings(part) for part in parts]).astype(np.float16)
        name = results.EMBEDDINGS.format(snapshot=snapshot)
        yield name, save({"idle": idle, "active": active, "values": values})
