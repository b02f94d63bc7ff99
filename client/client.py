"""`Client`, the entry point to a service."""

from collections.abc import Iterator
from datetime import date
from typing import Literal, Self, TypeVar, Unpack
from urllib.parse import quote

from tggan.client.connection import Connection, Json
from tggan.client.datasets import Dataset
from tggan.client.errors import ProblemError, UsageError
from tggan.client.forecasters import Forecaster
from tggan.client.models import Generation, Model
from tggan.client.options import UploadOptions, reading_query
from tggan.client.resource import Job, Resource
from tggan.client.uploads import Table, name_of, send_table

Kind = TypeVar("Kind", bound=Resource)


class Client:
    """`url` and `key` default to TGGAN_URL and TGGAN_KEY, and then to this machine's service.

    A call that finds the service busy or restarting is tried `retries` more times. Progress bars
    appear in a terminal or a notebook, unless `progress` says otherwise. Lists come newest first.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 7,
        progress: bool | None = None,
    ) -> None:
        self._connection = Connection(url, key, retries, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def upload(self, table: Table, *later: Table, **options: Unpack[UploadOptions]) -> Dataset:
        """Store an edge list, from a path, a binary file, or a pandas or Polars frame.

        Several become one dataset. If one of them is refused, none is kept.
        """
        dataset = Dataset(self._connection, self._send(table, {**options}))
        try:
            return dataset.add(*later)
        except Exception:
            dataset.delete()
            raise

    def preview(self, table: Table, **options: Unpack[UploadOptions]) -> Json:
        """How `upload` would understand it. Nothing is stored."""
        return self._send(table, {**options, "dry_run": True})

    def dataset(self, reference: str) -> Dataset:
        """By id, or else the newest of that name."""
        return self._find(Dataset, "datasets", reference)

    def datasets(self) -> Iterator[Dataset]:
        return self._list(Dataset, "datasets")

    def model(self, reference: str) -> Model:
        """By id, `name@3` or `name@latest`. The result stays with that one version."""
        return self._get(Model, "models", reference)

    def models(self) -> Iterator[Model]:
        return self._list(Model, "models")

    def job(self, id: str) -> Job:
        return self._get(Job, "jobs", id)

    def jobs(self) -> Iterator[Job]:
        return self._list(Job, "jobs")

    def generation(self, id: str) -> Generation:
        return self._get(Generation, "generations", id)

    def generations(self) -> Iterator[Generation]:
        return self._list(Generation, "generations")

    def forecaster(self, reference: str) -> Forecaster:
        """By id, or else the newest of that name."""
        return self._find(Forecaster, "forecasters", reference)

    def forecasters(self) -> Iterator[Forecaster]:
        return self._list(Forecaster, "forecasters")

    def create_key(
        self,
        name: str,
        role: Literal["consumer", "owner"] = "consumer",
        expires: str | date | None = None,
    ) -> Json:
        """The answer's `key` is the secret, which is shown only this once."""
        request = {"name": name, "role": role, "expires": expires and str(expires)}
        made = self._connection.call("POST", "/v1/keys", json=request)
        if made["key"] is None:  # the first answer was lost on the way, and the secret with it
            self.revoke_key(made["id"])
            return self.create_key(name, role, expires)
        return made

    def list_keys(self) -> Iterator[Json]:
        return self._connection.pages("/v1/keys")

    def revoke_key(self, name: str) -> None:
        self._connection.call("DELETE", _path("keys", name))

    def me(self) -> Json:
        """The name and role of this client's key."""
        return self._connection.call("GET", "/v1/keys/me")

    def ledger(self, population: str = "default") -> Json:
        """The privacy budget, and what has been spent of it."""
        return self._connection.call("GET", _path("populations", population))

    def set_budget(
        self,
        budget: float | None = None,
        population: str = "default",
        *,
        per: Literal["lifetime", "year"] | None = None,
    ) -> Json:
        """With `per="year"`, it limits each calendar year of trips, and no longer a whole life."""
        path = _path("populations", population)
        return self._connection.call("PATCH", path, json={"budget": budget, "per": per})

    def events(self) -> Iterator[Json]:
        """Who did what."""
        return self._connection.pages("/v1/events")

    def _send(self, table: Table, options: Json) -> Json:
        options["name"] = options.get("name") or name_of(table)
        return send_table(self._connection, "POST", "/v1/datasets", table, reading_query(options))

    def _get(self, kind: type[Kind], collection: str, id: str) -> Kind:
        return kind(self._connection, self._connection.call("GET", _path(collection, id)))

    def _find(self, kind: type[Kind], collection: str, reference: str) -> Kind:
        try:
            return self._get(kind, collection, reference)
        except ProblemError as problem:
            listed = self._list(kind, collection) if problem.status == 404 else ()
            for each in listed:
                if each["name"] == reference:
                    return each
            raise

    def _list(self, kind: type[Kind], collection: str) -> Iterator[Kind]:
        return (
            kind(self._connection, each) for each in self._connection.pages(f"/v1/{collection}")
        )


def _path(collection: str, id: str) -> str:
    if not id.strip(".") or "/" in id:
        raise UsageError(f'"{id}" is not a name or an id.')
    return f"/v1/{collection}/{quote(id, safe='@')}"
