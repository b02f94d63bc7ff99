"""The HTTP calls that are timed. Each returns once its result has been read and dropped."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from benchmarks.features.arguments import Json
from benchmarks.features.inputs import Input
from benchmarks.harness import measuring
from benchmarks.harness.service import Tggan, answer

Downloads = dict[str, Callable[[], object]]

TOP_LINKS = 100
STREAMS = {
    "CSV": ("edges", "csv"),
    "JSON": ("edges", "json"),
    "NDJSON": ("edges", "ndjson"),
    "Parquet": ("edges", "parquet"),
    "graphs, NDJSON": ("graphs", "ndjson"),
    "graphs, JSON": ("graphs", "json"),
}


class Http:
    def __init__(self, tggan: Tggan) -> None:
        self.tggan = tggan

    def upload(self, input: Input) -> str:
        """Each upload has a population of its own, so that no privacy budget runs out."""
        query = urlencode({**input.reading, "population": secrets.token_hex(4)})
        return str(measuring.upload(self.tggan, input.file, query)["id"])

    def train(self, dataset: str, request: Json) -> str:
        return self._make("/v1/models", {"dataset_id": dataset, **request})

    def downloads(self, model: str, request: Json) -> Downloads:
        def stored() -> None:
            generation = self._make("/v1/generations", {"model_id": model, **request})
            self._fetch(f"/v1/generations/{generation}/download")

        streams: Downloads = {
            name: partial(self._fetch, f"/v1/models/{model}/{kind}", format=format, **request)
            for name, (kind, format) in STREAMS.items()
        }
        return streams | {"stored CSV": stored}

    def count_edges(self, model: str, request: Json) -> int:
        """By downloading them as CSV."""
        return self._fetch(f"/v1/models/{model}/edges", **request) - 1

    def report(self, model: str) -> None:
        self._make(f"/v1/models/{model}/report", {})
        self._fetch(f"/v1/models/{model}/report", format="html")

    def forecast(self, dataset: str, request: Json) -> str:
        return self._make("/v1/forecasters", {"dataset_id": dataset, **request})

    def links(self, forecaster: str) -> None:
        self._fetch(f"/v1/forecasters/{forecaster}/links", top=TOP_LINKS)

    def embeddings(self, forecaster: str) -> None:
        self._fetch(f"/v1/forecasters/{forecaster}/embeddings", format="csv")

    def _make(self, path: str, request: Json) -> str:
        """The answer is a job, or names one."""
        made = answer(self.tggan.owner.post(path, json=request))
        job = self.tggan.wait({"job_id": made["id"]} | made)
        if job["status"] != "succeeded":
            raise RuntimeError(f"The job of POST {path} failed. {job['error']}")
        return str(made["id"])

    def _fetch(self, path: str, **query: Any) -> int:
        """Gives the number of lines."""
        with self.tggan.owner.stream("GET", path, params=query) as response:
            return sum(piece.count(b"\n") for piece in response.raise_for_status().iter_raw())
