"""Link forecasts and node embeddings."""

from typing import IO

from tggan.client.connection import Connection, Json
from tggan.client.files import Format
from tggan.client.resource import Product
from tggan.client.tables import RemoteTable


class Result(RemoteTable):
    """A table of a forecaster."""

    def __init__(self, connection: Connection, path: str, query: Json) -> None:
        self._connection, self._path, self._query = connection, path, query

    def write(self, file: IO[bytes], format: Format = "csv") -> None:
        query = {**self._query, "format": format}
        file.write(self._connection.send("GET", self._path, params=query).content)


class Forecaster(Product):
    def links(self, top: int = 20, *, node: str | None = None, new: bool = False) -> list[Json]:
        """The likeliest links of the next snapshot, best first: `source`, `target`, `score`, `new`.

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
        """Its accuracy on the last snapshots, beside simple baselines."""
        return self._connection.call("GET", f"{self._path}/report")


def start_forecaster(connection: Connection, request: Json) -> Forecaster:
    return Forecaster(connection, connection.call("POST", "/v1/forecasters", json=request))
