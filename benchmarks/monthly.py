"""A file each month for years: add it, train on its dates, and release the model, through HTTP.

python -m benchmarks.monthly --months 36
"""

import argparse
import json
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from benchmarks.harness.service import Tggan, answer
from tggan.model.simulation.city import simulate_city

FIRST_YEAR, LEDGER = 2021, "/v1/populations/default"


def first_day(month: int) -> date:
    return date(FIRST_YEAR + month // 12, month % 12 + 1, 1)


def month_of_trips(month: int, people: int) -> str:
    """Three days, with the same card ids each month."""
    trips = simulate_city(people=people, days=3, stops=5, seed=month)
    times = pl.col("started_at", "ended_at")
    trips = trips.with_columns(times.str.to_datetime())
    shift = first_day(month) - trips["started_at"].dt.date().min()
    return trips.with_columns(times + shift).write_csv(datetime_format="%F %T")


def run(service: Tggan, months: int, people: int, budget: float) -> dict[str, Any]:
    owner, (consumer, reader) = service.owner, service.new_key()
    answer(owner.patch(LEDGER, json={"per": "year", "budget": budget}))
    dataset = service.upload(month_of_trips(0, people), name="monthly")
    for month in range(months):
        if month:
            trips = month_of_trips(month, people)
            dataset = answer(owner.post(dataset["links"]["files"], content=trips))
        start, end = first_day(month), first_day(month + 1) - timedelta(1)
        model = service.train(dataset, start=str(start), end=str(end), options={"max_steps": 1})
        for job in answer(owner.get("/v1/jobs", params={"kind": "report", "limit": 1}))["items"]:
            owner.post(f"/v1/jobs/{job['id']}/cancel")  # no release needs it
        released = answer(owner.post(model["links"]["release"], json={"to": [consumer]}))
        learned = answer(reader.get(model["links"]["self"]))["description"]
        assert learned["start"][:7] == str(start)[:7], learned
        print(f"Released {start:%Y-%m}.", flush=True)
    ledger = answer(owner.get(LEDGER))
    return {
        "files": len(dataset["files"]),
        "measurements": len(ledger["charges"]),
        **{name: ledger[name] for name in ("years", "spent", "delta")},
        "last_statement": released["summary"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=36)
    parser.add_argument("--people", type=int, default=600)
    parser.add_argument("--budget", type=float, default=13)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, Tggan(Path(folder, "home")) as service:
        print(json.dumps(run(service, **vars(arguments)), indent=2))


if __name__ == "__main__":
    main()
