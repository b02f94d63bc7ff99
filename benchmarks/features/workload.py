"""One input on a running service: what the measurements of its features share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from benchmarks.features.arguments import Arguments, Json
from benchmarks.features.figures import Figures
from benchmarks.features.inputs import Input
from benchmarks.features.interfaces import Interface
from benchmarks.features.interfaces.http import Http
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
    interfaces: list[Interface]
    models: dict[str, str] = field(default_factory=dict)  # by engine

    @property
    def job_interfaces(self) -> list[Interface]:
        """All of them wait for the same job. What each adds to it shows on the small input."""
        every = self.arguments.thorough or self.input.name == "small"
        return self.interfaces if every else self.interfaces[:1]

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
    def recorded(self, work: str, interface: Interface) -> Iterator[None]:
        with self.measured() as cost:
            yield
        self.figures.add_work((work, interface.name), self.input.name, cost)
