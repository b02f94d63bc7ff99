"""A model, and the stored results that it gives."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal, Unpack

import httpx

from tggan.client.connection import Json
from tggan.client.counts import Counts
from tggan.client.download import Download
from tggan.client.errors import JobError, ProblemError
from tggan.client.files import Format, check_suffix, whole_file
from tggan.client.forecasters import Forecaster, start_forecaster
from tggan.client.options import (
    CountsOptions,
    ForecastOptions,
    GenerationOptions,
    Unit,
    generation_fields,
)
from tggan.client.resource import Job, Product
from tggan.client.synthetic import Synthetic


class Generation(Product):
    """A file that the service keeps for a while."""

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Wait for it and download it. A later call goes on where an interrupted one stopped."""
        check_suffix(Path(path), self["format"])
        self.wait()
        with whole_file(Path(path), resume=self.id) as file:
            self.write(file, start=file.tell() if file.seekable() else 0)
        return Path(path)

    def write(self, file: IO[bytes], start: int = 0) -> None:
        def request(headers: dict[str, str]) -> httpx.Response:
            path = f"{self._path}/download"
            return self._connection.send("GET", path, headers=headers, stream=True)

        if start != self.wait()["size"]:
            Download(self._connection, request, start).write(file, self["size"])


class Model(Product):
    @property
    def reference(self) -> str:
        """Such as `city@3`."""
        return f"{self['name']}@{self['version']}"

    def generate(self, **options: Unpack[GenerationOptions]) -> Synthetic:
        """With no size given, there are about as many edges as in the training data."""
        return Synthetic(self._connection, self._path, generation_fields(options))

    def counts(self, **options: Unpack[CountsOptions]) -> Counts:
        """Edges by group, each with a 90% interval for the real count. It costs no budget."""
        return Counts(self._connection, self._path, generation_fields(options))

    def store(self, format: Format = "csv", **options: Unpack[GenerationOptions]) -> Generation:
        """Have the service make a file first. This suits very large requests."""
        request = {"model_id": self.id, "format": format, **generation_fields(options)}
        answer = self._connection.call("POST", "/v1/generations", json=request)
        return Generation(self._connection, answer)

    def nodes(self) -> list[Json]:
        """The nodes that it knows, with their attributes."""
        response = self._connection.send("GET", f"{self._path}/nodes", params={"format": "json"})
        return list(response.json())

    def report(self) -> Json:
        """Fidelity and leak figures. It waits until they are made."""
        return dict(self._report("json").json())

    def save_report(self, path: str | os.PathLike[str]) -> Path:
        """As one HTML page or, if the name ends in .json, as JSON."""
        path = Path(path)
        with whole_file(path) as file:
            file.write(self._report("json" if path.suffix.lower() == ".json" else "html").content)
        return path

    def remake_report(self, *, forecast: bool = False) -> Job:
        """`forecast` adds how well a forecaster does after learning from synthetic data."""
        answer = self._connection.call("POST", f"{self._path}/report", json={"forecast": forecast})
        return Job(self._connection, answer)

    def release(
        self,
        to: str | Sequence[str],
        basis: Literal["not_personal"] | None = None,
        unit: Unit | None = None,
        *,
        replaces: Sequence[str] | None = None,
    ) -> Json:
        """`to` names all the consumer keys that may use it from now on. Gives the statement.

        `unit` confirms what a private model protects, where that is not a person. `basis` declares
        that the nodes of a model of real rows are not people, nor its rows their movements.
        With `replaces=model["released_to"]`, it is refused if someone has changed those since.
        """
        request: Json = {"to": _names(to), "basis": basis}
        request |= {"unit": unit} if unit else {}
        request |= {} if replaces is None else {"replaces": _names(replaces)}
        return self._connection.call("POST", f"{self._path}/release", json=request)

    def statement(self) -> Json:
        """Why it may be shared, what is not protected, and what its data is good for."""
        return self._connection.call("GET", f"{self._path}/release")

    def save_statement(self, path: str | os.PathLike[str]) -> Path:
        """As one HTML page to print, for a privacy officer."""
        page = self._connection.send("GET", f"{self._path}/release", params={"format": "html"})
        with whole_file(Path(path)) as file:
            file.write(page.content)
        return Path(path)

    def withdraw(self) -> None:
        self._connection.call("DELETE", f"{self._path}/release")

    def forecast(self, **options: Unpack[ForecastOptions]) -> Forecaster:
        """Start training a forecaster on this model's synthetic output."""
        return start_forecaster(self._connection, {"model_id": self.id, **options})

    def _report(self, format: str) -> httpx.Response:
        path, params = f"{self.wait()._path}/report", {"format": format}
        try:
            return self._connection.send("GET", path, params=params)
        except ProblemError as problem:
            if not (job := problem.document.get("links", {}).get("job")):
                raise
        with suppress(JobError):  # the service's next answer says why there is no report
            Job(self._connection, self._connection.call("GET", job)).wait()
        return self._connection.send("GET", path, params=params)


def _names(keys: str | Sequence[str]) -> list[str]:
    return [keys] if isinstance(keys, str) else list(keys)
