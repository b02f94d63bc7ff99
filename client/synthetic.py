"""One request for synthetic edges."""

from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

import httpx

from tggan.client.connection import Connection, Json
from tggan.client.download import Download
from tggan.client.files import Format
from tggan.client.tables import RemoteTable

if TYPE_CHECKING:
    import networkx as nx
    from torch_geometric.data import TemporalData

_GRAPHS = {"graphs": ("graphs", "ndjson"), "graphs_json": ("graphs", "json")}


class Synthetic(RemoteTable):
    """The first download fixes the seed, so every method gives the same edges."""

    def __init__(self, connection: Connection, model_path: str, fields: Json) -> None:
        self._connection, self._model_path, self._fields = connection, model_path, fields
        self.note: str | None = None
        """After a download, what to know about it: that its dates were never learned, say."""

    @property
    def seed(self) -> int | None:
        return self._fields.get("seed")

    def write(self, file: IO[bytes], format: Format = "csv") -> None:
        self._download(format).write(file)

    def graphs(self) -> Iterator["nx.Graph[str]"]:
        """One multigraph for each sample, as they arrive."""
        from tggan.client.graphs import read_graphs

        return read_graphs(self._download("graphs"))

    def to_temporal_data(self) -> "TemporalData":
        """For PyTorch Geometric, in time order. A node's number is its place in `Model.nodes`."""
        from tggan.client.tensors import read_temporal_data

        with self._parquet("numeric") as file:
            return read_temporal_data(file)

    def _download(self, format: Format) -> Download:
        kind, encoding = _GRAPHS.get(format, ("edges", format))

        def request(headers: dict[str, str]) -> httpx.Response:
            path, query = f"{self._model_path}/{kind}", {**self._fields, "format": encoding}
            response = self._connection.send(
                "GET", path, params=query, headers=headers, stream=True
            )
            self._fields["seed"] = int(response.headers["Tggan-Seed"])
            self.note = response.headers.get("Tggan-Note")
            return response

        return Download(self._connection, request)
