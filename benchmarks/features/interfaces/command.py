"""The `tggan` command. Each call is a new process, whose start is part of its cost."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.features.arguments import Json
from benchmarks.features.inputs import Input
from benchmarks.features.interfaces import TOP_LINKS, Downloads, upload_options

TGGAN = Path(sys.executable).with_name("tggan")


class Command:
    """It runs in `folder`. Of the TGGAN_ variables, it sees `settings` alone."""

    name = "command"

    def __init__(self, folder: Path, **settings: object) -> None:
        self.folder = folder
        self.environment = {name: text for name, text in os.environ.items() if name[:6] != "TGGAN_"}
        self.environment |= {f"TGGAN_{name.upper()}": str(text) for name, text in settings.items()}

    def run(self, *words: str | Path, **options: Any) -> str:
        """Gives what it printed."""
        line = [TGGAN, *words, *_flags(options)]
        done = subprocess.run(
            line, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"tggan {words[0]} failed. {done.stderr}")
        return done.stdout

    def upload(self, input: Input) -> str:
        return self._make("upload", input.file, **upload_options(input))

    def train(self, dataset: str, request: Json) -> str:
        return self._make("train", dataset, **request)

    def downloads(self, model: str, request: Json) -> Downloads:
        generate = partial(self.run, "generate", model, **request)
        return {
            "CSV": partial(generate, out="edges.csv"),
            "graphs": partial(generate, out="graphs.ndjson", format="graphs"),
            "stored CSV": partial(generate, "--stored", out="edges.csv"),
        }

    def report(self, model: str) -> None:
        self.run("report", model, "--again", out="report.html")

    def forecast(self, dataset: str, request: Json) -> str:
        return self._make("forecast", "train", dataset=dataset, **request)

    def links(self, forecaster: str) -> None:
        self.run("forecast", "links", forecaster, top=TOP_LINKS)

    def embeddings(self, forecaster: str) -> None:
        self.run("forecast", "embeddings", forecaster, out="embeddings.csv")

    def _make(self, *words: str | Path, **options: Any) -> str:
        return str(json.loads(self.run(*words, "--json", **options))["id"])


def _flags(options: Json) -> Iterator[str]:
    for name, value in options.items():
        text = value if isinstance(value, str) else json.dumps(value)
        yield {"true": f"--{name}", "false": f"--no-{name}"}.get(text, f"--{name}={text}")
