"""One request for synthetic edges."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING

import httpx

from tggan.client.connection import Connection, Json
from tggan.client.download import Download
from tggan.client.files import Format
from tggan.client.tables import RemoteTable

if TYPE_CHECKING:
    import networkx as nx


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
        import networkx as nx

        # For small samples, networkx.node_link_graph takes twice as long: it copies each graph.
        for data in map(json.loads, _lines(self._download("graphs"))):
            graph: nx.Graph[str] = nx.MultiDiGraph() if data["directed"] else nx.MultiGraph()
            graph.graph.update(data["graph"])
            for node in data["nodes"]:
                graph.add_node(node.pop("id"), **node)
            for edge in data["edges"]:
                graph.add_edge(edge.pop("source"), edge.pop("target"), **edge)
            yield graph

    def _download(self, format: Format) -> Download:
        kind, format = ("graphs", "ndjson") if format == "graphs" else ("edges", format)

        def request(headers: dict[str, str]) -> httpx.Response:
            path, query = f"{self._model_path}/{kind}", {**self._fields, "format": format}
            response = self._connection.send(
                "GET", path, params=query, headers=headers, stream=True
            )
            self._fields["seed"] = int(response.headers["Tggan-Seed"])
            self.note = response.headers.get("Tggan-Note")
            return response

        return Download(self._connection, request)


def _lines(pieces: Iterable[bytes]) -> Iterator[str]:
    unfinished = bytearray()
    for piece in pieces:
        unfinished += piece
        if b"\n" in piece:
            whole, _, unfinished = unfinished.rpartition(b"\n")
            yield from whole.decode().split("\n")
