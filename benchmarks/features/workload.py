"""One input on a running service, with the dataset and models that features share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from benchmarks.features.arguments import Arguments, Json
from benchmarks.features.calls import Http
from benchmarks.features.figures import Figures
from benchmarks.features.inputs import Input
from benchmarks.harness import measuring
from benchmarks.harness.measuring import Usage
from benchmarks.harness.service import answer


@dataclass
class Workload:
    """What a feature needs from another is made on demand, so each can be measured alone."""

    input: Input
    arguments: Arguments
    figures: Figures
    http: Http
    models: dict[str, str] = field(default_factory=dict)  # by engine

    @property
    def dataset(self) -> Json:
        if self.input.name not in self.figures.datasets:
            self.keep(self.http.upload(self.input))
        return self.figures.datasets[self.input.name]

    def keep(self, dataset: str) -> None:
        """As the one that the other features work on."""
        described = answer(self.http.tggan.owner.get(f"/v1/datasets/{dataset}"))
        self.figures.datasets[self.input.name] = described

    @cached_property
    def can_be_private(self) -> bool:
        request = {"dataset_id": self.dataset["id"], "dry_run": True}
        quote = self.http.tggan.owner.post("/v1/models", json=request).json()
        if not quote.get("privacy"):
            why = quote.get("detail", "It has no person column and no unit.")
            print(f"No private model of {self.input.name} is measured. {why}", file=sys.stderr)
        return bool(quote.get("privacy"))

    def model(self, engine: str = "likelihood") -> str:
        if engine not in self.models:
            self.models[engine] = self.http.train(
                self.dataset["id"], self.arguments.training(engine)
            )
        return self.models[engine]

    def request(self, edges: int) -> Json:
        """For about this many."""
        return {"seed": self.arguments.seed, "scale": edges / self.dataset["edges"]}

    @contextmanager
    def measured(self) -> Iterator[Usage]:
        """It begins once earlier jobs have ended."""
        measuring.finish_jobs(self.http.tggan)
        with measuring.measured(self.http.tggan) as cost:
            yield cost

    @contextmanager
    def recorded(self, work: str) -> Iterator[None]:
        with self.measured() as cost:
            yield
        self.figures.add_work(work, self.input.name, cost)
