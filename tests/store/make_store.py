"""Save a small store as this release makes it: `python -m tests.store.make_store`.

Run it once for each release, and never change the archive of one that is out.
"""

import shutil
import tempfile
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from tests.stores import QUICK, add_stored, add_trips, drain, opened
from tggan.model.options.adversarial import AdversarialOptions
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.training import TrainingOptions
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
        print(shutil.make_archive(str(ARCHIVES / version("tggan")), "zip", folder))
