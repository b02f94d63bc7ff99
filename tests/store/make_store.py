"""Save a small store as this release makes it: `python -m tests.store.make_store`.

Run it once for each release, and never change the archive of one that is out.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness.measuring import finish_jobs
from benchmarks.harness.service import Tggan, answer
from tests.stores import QUICK, add_stored, add_trips, drain, opened
from tggan.model.options.adversarial import AdversarialOptions
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.simulation.blocks import simulate_blocks
from tggan.model.simulation.city import simulate_city
from tggan.model.simulation.scooters import scooter_trips
from tggan.store.records import forecasters
from tggan.worker.runtime.in_process import LocalRunner

ARCHIVES = Path(__file__).parent / "released"
PRIVATE = replace(QUICK, name="private", privacy=PrivacyOptions(epsilon=8))
ADVERSARIAL = replace(
    QUICK,
    name="adversarial",
    training=TrainingOptions(engine="adversarial", seed=1),
    options=AdversarialOptions(max_steps=2),
)


def make(home):
    with opened(home, result_seconds=1e10) as store:
        dataset = add_trips(store, people=600)
        with closing(LocalRunner(store)) as runner:
            runner.actor = "owner"
            for spec in (PRIVATE, ADVERSARIAL, QUICK):
                model = runner.train(dataset.id, spec)
        add_stored(store, model, samples=20)
        with store.write() as db:
            forecasters.add(db, dataset, ForecastOptions(max_seconds=1))
        drain(store, "train")
        drain(store, "generate")
    (home / "trips.csv").unlink()


def add_other_kinds(home):
    """The other engines, several files, coordinates, an `events` forecaster, and all counts."""
    city = simulate_city(people=600, days=5, stops=8).sort("started_at")
    edges = simulate_blocks(nodes=60, snapshots=6, migrants=2).edges
    with Tggan(home, result_seconds=10**10) as service:
        parts = service.upload(city[:2000].write_csv(), name="parts", population="others")
        answer(service.owner.post(parts["links"]["files"], content=city[2000:].write_csv()))
        service.train(parts, epsilon=8, options={})
        scooters = service.upload(scooter_trips(60).write_csv(), name="scooters")
        service.train(scooters, epsilon=None, options={})
        graph = service.upload(edges.write_csv(), name="graph")
        service.train(graph, engine="ties", options={})
        request = {"dataset_id": graph["id"], "variant": "events", "max_seconds": 1}
        service.wait(answer(service.owner.post("/v1/forecasters", json=request)))
        for model in answer(service.owner.get("/v1/models"))["items"]:
            answer(service.owner.get(model["links"]["counts"], params={"format": "json"}))
        finish_jobs(service)
        jobs = answer(service.owner.get("/v1/jobs"))["items"]
        assert {job["status"] for job in jobs} == {"succeeded"}
        service.stop()
    with closing(sqlite3.connect(home / "tggan.db")) as db:
        db.execute("VACUUM")  # and closing folds its log into the file
    (home / "owner.key").write_text("")  # the next start makes another


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(home := Path(folder, "home"))
        add_other_kinds(home)
        print(shutil.make_archive(str(ARCHIVES / version("tggan")), "zip", home))
