"""One large private measurement on one worker and then on two, on Postgres, Redis and S3.

python -m benchmarks.shared_shards [--people 1240000] [--weeks 2]

A measurement lasts from the start of its job until its tables are stored. The fit is left out,
since it reads no rows and runs on one worker. It exits with 1 if it misses its target.
"""

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import psutil
from sqlalchemy import select

from benchmarks.harness.installation import Installation, installed
from benchmarks.harness.service import eventually, workers_under
from benchmarks.harness.weeks import weekly_files
from tggan.store.queue import helpers
from tggan.store.tables import ChargeRow, JobRow, MeasurementRow
from tggan.worker.runtime import pool

LEAST_SPEED_UP = 1.7


@click.command()
@click.option("--people", default=1_240_000, show_default=True)
@click.option("--weeks", default=2, show_default=True)
@click.option("--shard-rows", type=int, help="By default that of the service.")
def main(people: int, weeks: int, shard_rows: int | None) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        installed(
            True, generators=1, shard_rows=shard_rows, worker_idle_seconds=1e6
        ) as installation,
    ):
        path = "/v1/datasets"
        for file in weekly_files(Path(folder, "trips.parquet"), people, weeks):
            dataset = installation.owner.call("POST", path, content=file.read_bytes())
            path = dataset["links"]["files"]
        one = _measure(installation, dataset["id"], 3.0, workers=1)
        with pool.running(installation.store, {"train": 1}):
            two = _measure(installation, dataset["id"], 3.001, workers=2)  # other tables, as good
    figures = {"trips": dataset["edges"], "one_worker": one, "two_workers": two}
    speed_up = one["seconds"] / two["seconds"]
    click.echo(json.dumps(figures | {"speed_up": round(speed_up, 2)}))
    sys.exit(speed_up < LEAST_SPEED_UP)


def _measure(
    installation: Installation, dataset_id: str, epsilon: float, workers: int
) -> dict[str, Any]:
    def idle() -> dict[psutil.Process, float] | None:
        earlier = _cpu_seconds()
        time.sleep(1)
        now = _cpu_seconds()
        with installation.store.read() as db:
            ready = helpers.idle_workers(db) == len(now) == workers and now.keys() == earlier.keys()
        return now if ready and sum(now.values()) - sum(earlier.values()) < 0.1 else None

    before = eventually(idle, "the workers to be idle")
    owner, request = installation.owner, {"dataset_id": dataset_id, "epsilon": epsilon}
    job_id = owner.call("POST", "/v1/models", json=request)["job_id"]
    stored = select(MeasurementRow.created_at).join(ChargeRow).where(ChargeRow.job_id == job_id)
    while True:
        time.sleep(1)
        with installation.store.read() as db:
            job, measured_at = db.find(JobRow, job_id), db.scalar(stored)
        if measured_at and job.started_at:
            break
        if job.finished_at:
            raise SystemExit(f"The training ended as {job.status}: {job.error}")
    spent = [round(now - before[worker], 1) for worker, now in _cpu_seconds().items()]
    owner.call("POST", f"/v1/jobs/{job_id}/cancel")
    return {"seconds": round(measured_at - job.started_at, 1), "cpu_seconds": spent}


def _cpu_seconds() -> dict[psutil.Process, float]:
    """Of each training worker. One that does not stop at a cancel is replaced."""
    spent = {}
    for worker in workers_under(os.getpid(), ["train"]):
        with suppress(psutil.NoSuchProcess):
            spent[worker] = sum(worker.cpu_times()[:2])
    return spent


if __name__ == "__main__":
    main()
