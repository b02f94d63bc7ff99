"""Link forecasts and node embeddings."""

from typing import IO, Self

from tggan.client.connection import Connection, Json
from tggan.client.files import Format
from tggan.client.resource import Product
from tggan.client.tables import RemoteTable
from tggan.client.uploads import Table, send_table, table_response


class Result(RemoteTable):
    """A table of a forecaster."""

    def __init__(self, connection: Connection, path: str, query: Json) -> None:
        self._connection, self._path, self._query = connection, path, query

    def write(self, file: IO[bytes], format: Format = "csv") -> None:
        query = {**self._query, "format": format}
        file.write(self._connection.send("GET", self._path, params=query).content)


class Scores(RemoteTable):
    """Rows with their scores. Each method sends them anew, and sees the edges added by then."""

    def __init__(self, connection: Connection, path: str, triples: Table) -> None:
        self._connection, self._path, self._triples = connection, path, triples

    def write(self, file: IO[bytes], format: Format = "csv") -> None:
        query = {"format": format}
        file.write(
            table_response(self._connection, "POST", self._path, self._triples, query).content
        )


class Forecaster(Product):
    def scores(self, triples: Table) -> Scores:
        """These rows of `source`, `target` and `time` in order, each with a `score`.

        It follows from the edges strictly before the row's time. This needs `variant="events"`.
        """
        return Scores(self._connection, f"{self._path}/scores", triples)

    def add_edges(self, edges: Table) -> Self:
        """Let an `events` forecaster observe further edges, without training again."""
        self.data = send_table(self._connection, "POST", f"{self._path}/edges", edges, {})
        return self

    def links(self, top: int = 20, *, node: str | None = None, new: bool = False) -> list[Json]:
        """The likeliest next links, best first: `source`, `target`, `score`, `new`.

        `node` keeps those of one node, and `new` those that were never seen before.
        """
        query = {"top": top, "node": node, "new": new}
        return list(self._connection.call("GET", f"{self._path}/links", params=query)["links"])

    def embeddings(self, snapshot: int = -1, *, node: str | None = None) -> Result:
        """The columns `node`, `e0`, `e1` and so on. A negative snapshot counts from the end."""
        query = {"snapshot": snapshot, "node": node}
        return Result(self._connection, f"{self._path}/embeddings", query)

    def snapshots(self) -> list[Json]:
        return list(self._connection.call("GET", f"{self._path}/snapshots")["snapshots"])

    def report(self) -> Json:
        """Its accuracy on the last part of its data, beside simple baselines."""
        return self._connection.call("GET", f"{self._path}/report")


def start_forecaster(connection: Connection, request: Json) -> Forecaster:
    return Forecaster(connection, connection.call("POST", "/v1/forecasters", json=request))
