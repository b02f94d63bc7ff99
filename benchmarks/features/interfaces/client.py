"""The Python client."""

import importlib
from collections import deque
from pathlib import Path

from benchmarks.features.arguments import Json
from benchmarks.features.inputs import Input
from benchmarks.features.interfaces import TOP_LINKS, Downloads, upload_options
from tggan.client import Client


class PythonClient:
    name = "client"

    def __init__(self, client: Client, folder: Path) -> None:
        self.client, self.folder = client, folder

    def upload(self, input: Input) -> str:
        return self.client.upload(input.file, **upload_options(input)).id

    def train(self, dataset: str, request: Json) -> str:
        return self.client.dataset(dataset).train(**request).wait().id

    def downloads(self, model: str, request: Json) -> Downloads:
        for library in ("networkx", "pandas", "pyarrow.parquet"):
            importlib.import_module(library)  # or the first download that needs one would pay
        found, out = self.client.model(model), self.folder / "edges.csv"
        data = found.generate(**request)
        return {
            "CSV": lambda: data.save(out),
            "Parquet": lambda: data.save(out.with_suffix(".parquet")),
            "Polars frame": data.to_polars,
            "pandas frame": data.to_pandas,
            "Arrow batches": lambda: deque(data.batches(), maxlen=0),
            "networkx graphs": lambda: deque(data.graphs(), maxlen=0),
            "stored CSV": lambda: found.store(**request).save(out),
        }

    def report(self, model: str) -> None:
        found = self.client.model(model)
        found.remake_report().wait()
        found.save_report(self.folder / "report.html")

    def forecast(self, dataset: str, request: Json) -> str:
        return self.client.dataset(dataset).forecast(**request).wait().id

    def links(self, forecaster: str) -> None:
        self.client.forecaster(forecaster).links(TOP_LINKS)

    def embeddings(self, forecaster: str) -> None:
        self.client.forecaster(forecaster).embeddings().save(self.folder / "embeddings.csv")
