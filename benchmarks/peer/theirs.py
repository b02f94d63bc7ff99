"""The peer, in an environment and a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.peer import Costs

PEER = "mostlyai-engine==2.7.3"
HERE = Path(__file__).parent


def install(folder: Path) -> Path:
    """The Python of an environment that has the peer."""
    python, done = folder / "bin" / "python", folder / PEER
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for wanted in (["--requirement", str(HERE / "requirements.txt")], ["--no-deps", PEER]):
            subprocess.run([str(python), "-m", "pip", "install", "--quiet", *wanted], check=True)
        done.touch()
    return python


def run(python: Path, train: Path, out: Path, samples: int, cap: float | None) -> Costs:
    """On one thread, where it needs the least CPU time."""
    command = [python, HERE / "mostly.py", train, out, f"--samples={samples}"]
    command += [f"--cap={cap}"] if cap else []
    printed = subprocess.check_output(
        [str(word) for word in command], env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    return Costs(**json.loads(printed.splitlines()[-1]))
