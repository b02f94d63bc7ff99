"""One large stored generation on one worker and then on two.

python -m benchmarks.scaling [FILE] [--edges 10000000] [--distributed]
"""

import hashlib
import json
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import psutil

from benchmarks.harness.installation import Caller, installed
from benchmarks.harness.service import eventually
from tggan.model.simulation.city import simulate_city
from tggan.worker.runtime import pool


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("--edges", default=10_000_000, show_default=True)
@click.option("--distributed", is_flag=True, help="On Postgres, Redis and S3.")
def main(file: Path | None, edges: int, distributed: bool) -> None:
    """FILE is by default a simulated city."""
    with installed(distributed, generators=1) as installation, ExitStack() as stack:
        owner = installation.owner
        upload = file.read_bytes() if file else simulate_city().write_csv()
        dataset = owner.call(
            "POST", "/v1/datasets?train=true&epsilon=null&max_seconds=30", content=upload
        )
        owner.finish(dataset["job_id"])
        for job in owner.call("GET", "/v1/jobs?kind=report")["items"]:
            owner.finish(job["id"])
        request = {"model_id": dataset["model_id"], "seed": 1, "scale": edges / dataset["edges"]}
        one = _generate(owner, request)
        (second,) = stack.enter_context(pool.running(installation.store, {"generate": 1}))
        worker = psutil.Process(eventually(lambda: second.process).pid)
        _generate(owner, request)  # so that it has loaded the model too
        two = _generate(owner, request)
        figures = {
            "one_worker": one,
            "two_workers": two,
            "speed_up": round(one["seconds"] / two["seconds"], 2),
            "same_bytes": one.pop("digest") == two.pop("digest"),
            "worker_megabytes": round(worker.memory_info().rss / 1e6),
        }
    click.echo(json.dumps(figures, indent=2))


def _generate(owner: Caller, request: dict[str, Any]) -> dict[str, Any]:
    began = time.perf_counter()
    generation = owner.call("POST", "/v1/generations", json=request)
    owner.finish(generation["job_id"])
    seconds = time.perf_counter() - began
    generation, digest = owner.call("GET", generation["links"]["self"]), hashlib.sha256()
    with owner.http.stream("GET", generation["links"]["download"]) as answer:
        for piece in answer.raise_for_status().iter_bytes():
            digest.update(piece)
    owner.call("DELETE", generation["links"]["self"])
    return {
        "edges": generation["edges"],
        "seconds": round(seconds, 2),
        "edges_a_second": round(generation["edges"] / seconds),
        "bytes_an_edge": round(generation["size"] / generation["edges"], 1),
        "digest": digest.hexdigest(),
    }


if __name__ == "__main__":
    main()
