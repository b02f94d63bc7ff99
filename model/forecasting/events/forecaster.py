"""A trained `events` forecaster: a network, and the edges that it has observed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import ENDS
from tggan.model.core.layout import OTHER_SIDE
from tggan.model.core.stored import from_json, to_json
from tggan.model.errors import InputError
from tggan.model.forecasting import limits, results
from tggan.model.forecasting.events.history.events import Events, Triples
from tggan.model.forecasting.events.history.features import History
from tggan.model.forecasting.events.network import Network
from tggan.model.forecasting.events.reading import Reader
from tggan.model.forecasting.events.reading.times import show_time
from tggan.model.forecasting.events.report import EventReport, EventSummary

LATEST = 300  # sources and targets, whose pairs are the candidates for the overall list of links


@dataclass(frozen=True)
class _Settings:
    reader: Reader
    seed: int


@dataclass(frozen=True)
class EventForecaster:
    reader: Reader
    network: Network
    edges: pl.DataFrame  # `source`, `target` and `time`, in any order
    seed: int
    report: EventReport

    @classmethod
    def load(cls, read: Callable[[str], bytes]) -> Self:
        report = results.Results(read).report()
        assert isinstance(report, EventReport)
        settings = from_json(_Settings, read(results.SETTINGS))
        edges = pl.read_parquet(BytesIO(read(results.EDGES)))
        return cls(
            settings.reader, Network.load(read(results.NETWORK)), edges, settings.seed, report
        )

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield results.INDEX, to_json(results.Index("events", self._directed, []))
        yield results.REPORT, to_json(self.report)
        yield results.SETTINGS, to_json(_Settings(self.reader, self.seed))
        yield results.NETWORK, self.network.dump()
        self.edges.write_parquet(edges := BytesIO(), compression="lz4", statistics=False)
        yield results.EDGES, edges.getvalue()

    def summary(self) -> EventSummary:
        times = self.edges["time"].to_numpy()
        first, last = (
            show_time(float(time), self.reader.layout) for time in (times.min(), times.max())
        )
        nodes = pl.concat(self.edges.select(ENDS)).n_unique()
        return EventSummary(nodes, len(times), self._directed, first, last, self.seed)

    def observing(self, path: Path) -> Self:
        """With the edges of that file too, and the same network."""
        edges = pl.concat([self.edges, self.reader.edges(path)])
        limits.check_edges(len(edges), self._directed)
        return replace(self, edges=edges)

    def scores(self, path: Path) -> pl.DataFrame:
        """The rows of that file, in order, each with a `score`."""
        triples, cells = self.reader.triples(path)
        return cells.with_columns(score=self.chances(triples))

    def chances(self, rows: pl.DataFrame) -> Floats:
        """Of each `source`, `target` and `time`. Undirected, it is the mean of both ends'."""
        events = Events.of(self.edges, self._directed, *rows.select(ENDS))
        source, target = map(events.numbers, rows.select(ENDS))
        triples = Triples(source, target, rows["time"].to_numpy())
        history = History(events.around(triples), self.network.period)
        chances = self.network.chances(history, triples)
        if self._directed:
            return chances
        return (chances + self.network.chances(history, Triples(target, source, triples.time))) / 2

    def links(self, top: int, node: str | None = None, new: bool = False) -> pl.DataFrame:
        """The likeliest edges just after the last, as `Results.links` gives them."""
        limits.check_top(top, node)
        edges = self.edges.sort("time", descending=True, maintain_order=True)
        times = edges["time"].unique(maintain_order=True)
        soon = times[0] - float(np.median(np.diff(times.head(100))))
        pairs = edges.select(ENDS)
        if not self._directed:
            turned = pairs.select(source="target", target="source")
            pairs = (
                pl.concat(each.with_row_index() for each in (pairs, turned))
                .sort("index")
                .drop("index")
            )
        pairs = pairs.unique(maintain_order=True)
        sources, targets = (pairs[end].unique(maintain_order=True) for end in ENDS)
        if node is None:
            sources, targets = sources.head(LATEST), targets.head(LATEST)
        elif node in sources or node in targets:
            sources = pl.Series("source", [node])
        else:
            raise InputError("The forecaster has no such node. Spell it as the data does.", "node")
        known = pairs.filter(pl.col("source").is_in(sources.implode()))
        fresh = sources.to_frame().join(targets.to_frame(), how="cross").join(known, ENDS, "anti")
        links = pl.concat([known.with_columns(new=False), fresh.with_columns(new=True)])
        links = links.filter("new") if new else links
        if not edges["source"].is_in(receivers := edges["target"].unique().implode()).any():
            source, target = (pl.col(end).is_in(receivers) for end in ENDS)
            either_way = node is not None and not self._directed
            links = links.filter(source != target if either_way else ~source & target)
        if node is None and not self._directed:
            links = links.unique(
                [pl.min_horizontal(ENDS).alias("low"), pl.max_horizontal(ENDS).alias("high")],
                maintain_order=True,
            )
        scores = self.chances(links.with_columns(time=soon)) if len(links) else np.empty(0)
        links = links.insert_column(2, pl.Series("score", scores))
        prefix = OTHER_SIDE * self.reader.layout.bipartite
        links = links.with_columns(pl.col("target").str.strip_prefix(prefix))
        return links.sort("score", *ENDS, descending=[True, False, False]).head(top)

    @property
    def _directed(self) -> bool:
        return self.reader.layout.directed
