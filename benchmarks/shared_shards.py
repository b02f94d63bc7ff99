"""One large private measurement on one worker and then on two, on Postgres, Redis and S3.

python -m benchmarks.shared_shards [--people 1240000] [--weeks 2]

A measurement lasts from the start of its job until its tables are stored. The fit is left out,
since it reads no rows and runs on one worker. It exits with 1 if it misses its target.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click
import psutil
from sqlalchemy import select

from benchmarks.harness.installation import Installation, installed
from benchmarks.harness.service import eventually
from benchmarks.harness.weeks import weekly_files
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
        installed(True, generators=1, shard_rows=shard_rows) as installation,
    ):
        path = "/v1/datasets"
        for file in weekly_files(Path(folder, "trips.parquet"), people, weeks):
            dataset = installation.owner.call("POST", path, content=file.read_bytes())
            path = dataset["links"]["files"]
        first = installation.programs["train"].workers
        one = _measure(installation, dataset["id"], 3.0, eventually(first))
        with pool.running(installation.store, {"train": 1}) as (second,):
            both = [*eventually(first), psutil.Process(eventually(lambda: second.process).pid)]
            two = _measure(installation, dataset["id"], 3.001, both)  # other tables, as good
    figures = {"trips": dataset["edges"], "one_worker": one, "two_workers": two}
    speed_up = one["seconds"] / two["seconds"]
    click.echo(json.dumps(figures | {"speed_up": round(speed_up, 2)}))
    sys.exit(speed_up < LEAST_SPEED_UP)


def _measure(
    installation: Installation, dataset_id: str, epsilon: float, workers: list[psutil.Process]
) -> dict[str, Any]:
    def cpu() -> list[float]:
        return [sum(worker.cpu_times()[:2]) for worker in workers]

    before: list[float] = []
    while not before or sum(cpu()) - sum(before) > 0.1:  # until they are idle
        before = cpu()
        time.sleep(1)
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
    spent = [round(now - then, 1) for now, then in zip(cpu(), before, strict=True)]
    owner.call("POST", f"/v1/jobs/{job_id}/cancel")
    time.sleep(3)  # a worker that does not stop at once is replaced
    return {"seconds": round(measured_at - job.started_at, 1), "cpu_seconds": spent}


if __name__ == "__main__":
    main()
