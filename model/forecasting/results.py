"""The format of a trained forecaster's files, and a reader that needs no torch."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
import polars as pl
from safetensors.numpy import load

from tggan.model.core.layout import OTHER_SIDE
from tggan.model.core.stored import from_json
from tggan.model.errors import InputError
from tggan.model.forecasting.events.report import EventReport
from tggan.model.forecasting.graphs.diffusion import diffuse, walk_matrix
from tggan.model.forecasting.graphs.snapshots import Singles, SnapshotSequence
from tggan.model.forecasting.limits import check_top
from tggan.model.forecasting.report import ForecastReport
from tggan.model.options.forecasting import Variant

FORMAT = 2
INDEX, REPORT, NODES = "index.json", "report.json", "nodes.parquet"
BEST_LINKS = "links.parquet"
NODE_LINKS = "links-{block}.parquet"
EMBEDDINGS = "embeddings-{snapshot}.safetensors"  # of a published variant
DIFFUSION = "diffusion.safetensors"  # from which the hybrid's are computed
SETTINGS, NETWORK, EDGES = "settings.json", "network.safetensors", "edges.parquet"  # of events
BLOCK = 2048  # nodes in one file of links


@dataclass(frozen=True)
class SnapshotFacts:
    snapshot: int
    start: str
    nodes: int  # that have a link
    links: int


@dataclass(frozen=True)
class Index:
    variant: Variant
    directed: bool
    snapshots: list[SnapshotFacts]
    format_version: int = FORMAT
    bipartite: bool = False  # as in `Layout`


class Results:
    def __init__(self, read: Callable[[str], bytes]) -> None:
        self._read = read
        index = read(INDEX)
        if (found := json.loads(index)["format_version"]) > FORMAT:
            raise InputError(f"This forecaster has format {found}, which needs a newer tggan.")
        self.index = from_json(Index, index)

    def report(self) -> ForecastReport | EventReport:
        if self.index.variant == "events":
            return from_json(EventReport, self._read(REPORT))
        return from_json(ForecastReport, self._read(REPORT))

    def snapshots(self) -> list[SnapshotFacts]:
        if self.index.variant == "events":
            raise InputError(
                "The events variant has no snapshots, and no embeddings. Train a hybrid for those."
            )
        return self.index.snapshots

    def links(self, top: int, node: str | None = None, new: bool = False) -> pl.DataFrame:
        """`source`, `target`, `score` and `new`, best first."""
        check_top(top, node)
        if node is None:
            links = self._table(BEST_LINKS)
        else:
            number = self._number(node)
            links = self._table(NODE_LINKS.format(block=number // BLOCK)).filter(source=number)
        links = (links.filter("new") if new else links).head(top)
        source, target = (self._names.gather(links[end]) for end in ("source", "target"))
        target = target.str.strip_prefix(OTHER_SIDE * self.index.bipartite)
        return links.with_columns(source=source, target=target)

    def embeddings(self, snapshot: int = -1, node: str | None = None) -> pl.DataFrame:
        """`node`, then `e0`, `e1`..., from this snapshot and those before it."""
        count = len(self.snapshots())
        if not -count <= snapshot < count:
            raise InputError(
                f"There are {count} snapshots. Give one from 0 to {count - 1}, or -1 for the last.",
                "snapshot",
            )
        wanted = slice(None) if node is None else slice(number := self._number(node), number + 1)
        values = self._embeddings(snapshot % count)[wanted]
        columns = [f"e{dimension}" for dimension in range(values.shape[1])]
        return pl.DataFrame(values, columns, orient="row").insert_column(0, self._names[wanted])

    def _embeddings(self, snapshot: int) -> Singles:
        if self.index.variant == "hybrid":
            arrays = load(self._read(DIFFUSION))
            points = arrays.pop("points").astype(np.float32)
            return diffuse(walk_matrix(SnapshotSequence.from_arrays(arrays), snapshot + 1), points)
        arrays = load(self._read(EMBEDDINGS.format(snapshot=snapshot)))
        values = np.tile(arrays["idle"], (len(self._names), 1))
        values[arrays["active"]] = arrays["values"]
        return values.astype(np.float32)

    @cached_property
    def _names(self) -> pl.Series:
        return self._table(NODES)["node"]

    def _number(self, node: str) -> int:
        number = self._names.index_of(node)
        if number is None:
            raise InputError(
                "The forecaster has no such node. Spell it as the data does; "
                "the embeddings list them all.",
                "node",
            )
        return number

    def _table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(BytesIO(self._read(name)))
