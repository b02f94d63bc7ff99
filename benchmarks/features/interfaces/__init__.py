"""The three ways to call a service, as one protocol."""

import secrets
from collections.abc import Callable
from typing import Protocol

from benchmarks.features.arguments import Json
from benchmarks.features.inputs import Input

Downloads = dict[str, Callable[[], object]]

TOP_LINKS = 100


class Interface(Protocol):
    """Each call returns once its result is there. Those that make something give its id."""

    name: str

    def upload(self, input: Input) -> str: ...

    def train(self, dataset: str, request: Json) -> str: ...

    def downloads(self, model: str, request: Json) -> Downloads:
        """Each form in which it can fetch the same edges. One of them is "CSV"."""

    def report(self, model: str) -> None:
        """Have it made anew, and fetch the page."""

    def forecast(self, dataset: str, request: Json) -> str: ...

    def links(self, forecaster: str) -> None: ...

    def embeddings(self, forecaster: str) -> None: ...


def upload_options(input: Input) -> Json:
    """Each upload has a population of its own, so that no privacy budget runs out."""
    return {**input.reading, "population": secrets.token_hex(4)}
