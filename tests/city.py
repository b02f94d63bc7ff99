"""One real service with a simulated city and its private model, for tests that act as users."""

import pytest

from benchmarks.harness.service import Tggan
from tggan.client import Client
from tggan.model.simulation.city import simulate_city, simulate_stops

BUDGET = 50


class City(Tggan):
    """Has `trips` and `stops` (paths), `service` (the owner's client), `dataset` and `model`."""

    def populate(self):
        self.trips, self.stops = self.home.with_name("trips.csv"), self.home.with_name("stops.csv")
        simulate_city(people=2000).write_csv(self.trips)
        simulate_stops().write_csv(self.stops)
        self.service = self._clients.enter_context(Client(self.url, self.key))
        self.dataset = self.service.upload(self.trips, name="city")
        self.dataset.set_nodes(self.stops, public=True)
        self.model = self.dataset.train(options={"max_steps": 60}).wait()
        self.service.set_budget(BUDGET)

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
        service.set_budget(BUDGET)


@pytest.fixture(scope="session")
def _shared_city(tmp_path_factory):
    with City(tmp_path_factory.mktemp("city") / "home") as city:
        city.populate()
        yield city


@pytest.fixture
def city(_shared_city):
    yield _shared_city
    _shared_city.tidy()
