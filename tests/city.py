"""One real service with a simulated city and its private model, for tests that act as users."""

import os
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import psutil
import pytest

from benchmarks.harness.installation import TGGAN, Program
from benchmarks.harness.servers import Redis
from benchmarks.harness.service import Tggan, eventually, workers_under
from tggan.client import Client
from tggan.model.simulation.city import simulate_city, simulate_stops

BUDGET = 50
DISTRIBUTED = os.environ.get("TEST_STACK") == "distributed"


class City(Tggan):
    """Has `trips` and `stops` (paths), `service` (the owner's client), `dataset` and `model`."""

    workers = None  # a `tggan worker`, where they are not the service's own

    def __enter__(self):
        super().__enter__()
        self.trips, self.stops = self.home.with_name("trips.csv"), self.home.with_name("stops.csv")
        simulate_city(people=2000).write_csv(self.trips)
        simulate_stops().write_csv(self.stops)
        self.service = self._clients.enter_context(Client(self.url, self.key))
        return self

    def populate(self):
        self.dataset = self.service.upload(self.trips, name="city")
        self.dataset.set_nodes(self.stops, public=True)
        self.model = self.dataset.train(options={"max_steps": 60}).wait()
        self.service.set_budget(BUDGET)

    @contextmanager
    def training_held(self):
        """Trainings, reports and forecasters stay queued meanwhile."""
        if self.workers:
            held = eventually(self.workers.workers)
        else:
            held = eventually(lambda: workers_under(self.process.pid, ["train"]))
        with ExitStack() as stack:
            if not self.workers:  # none may be stopped while it has SQLite's one lock
                database = sqlite3.connect(self.home / "tggan.db", timeout=60)
                stack.enter_context(closing(database)).execute("BEGIN IMMEDIATE")
            for process in held:
                process.suspend()
            eventually(lambda: all(each.status() == psutil.STATUS_STOPPED for each in held))
        try:
            yield
        finally:
            for process in held:
                process.resume()

    def tidy(self):
        """Remove what a test added, so that the next one finds only the city."""
        service = self.service
        for listed in (service.forecasters, service.generations, service.models, service.datasets):
            for made in list(listed()):
                if made.id not in (self.dataset.id, self.model.id):
                    made.delete()
        if self.model.refresh()["released_to"]:
            self.model.withdraw()
        own = service.me()["id"]
        for key in list(service.list_keys()):
            if key["id"] != own:
                service.revoke_key(key["id"])
        service.set_budget(BUDGET, per="lifetime")


@contextmanager
def distributed_city(folder, request):
    """On Postgres, Celery and object storage. The API and the workers share no folder."""
    postgres, storage = map(request.getfixturevalue, ("postgres", "object_storage"))
    with ExitStack() as stack:
        urls = {
            "database_url": postgres.new_database(),
            "broker_url": stack.enter_context(Redis()).url,
            "storage_url": storage.new_folder(),
        }
        with storage.in_environment():
            city = stack.enter_context(City(folder / "home", **urls))
            environment = city.environment() | {"TGGAN_HOME": str(folder / "workers")}
        command = [*TGGAN, "worker", "--processes", "1"]
        city.workers = Program(command, environment, folder / "workers.log")
        stack.callback(city.workers.kill)
        yield city


@pytest.fixture(scope="session")
def _shared_city(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("city")
    with distributed_city(folder, request) if DISTRIBUTED else City(folder / "home") as city:
        city.populate()
        yield city


@pytest.fixture
def city(_shared_city):
    yield _shared_city
    _shared_city.tidy()
