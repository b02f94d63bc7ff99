"""The budget under races, retries, crashes and deletions, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.stores import QUICK, add_model, add_trips
from tggan.model.errors import InputError
from tggan.model.options.privacy import PrivacyOptions
from tggan.store.errors import LeaseLostError
from tggan.store.queue import jobs, leases
from tggan.store.records import datasets, ledger, measurements
from tggan.store.tables import JobRow


@pytest.fixture
def trips(store):
    return add_trips(store, people=300)


def ask(store, trips, epsilon=3.0, **options):
    return add_model(store, trips, replace(QUICK, privacy=PrivacyOptions(epsilon, **options)))


def start(store, model):
    """Claim its job, anew if a worker had it."""
    with store.write() as db:
        db.find(JobRow, model.job_id).lease_until = None
        db.flush()
        return leases.claim(db, "train", "tester", model.job_id)


def charge(store, model, job):
    with store.write() as db:
        return measurements.charge(db, measurements.MeasurementSpec.of(model), job.id, job.attempt)


def keep(store, model, charge_id, tables):
    with store.write() as db:
        measurements.keep_tables(db, measurements.MeasurementSpec.of(model), charge_id, tables)


def view(store):
    with store.read() as db:
        return ledger.view(db, "default")


def states(store):
    return [each.state for each in view(store).charges]


def test_requests_that_race_get_nine_measurements_from_a_budget_of_ten(store, trips):
    uploads = [trips, add_trips(store, people=300), add_trips(store, people=300)]

    def accepted(number):
        try:
            return bool(ask(store, uploads[number % 3], 3 - number / 1000))
        except measurements.BudgetError:
            return False

    with ThreadPoolExecutor(6) as threads:
        assert sum(threads.map(accepted, range(14))) == 9
    assert 9 < view(store).spent <= view(store).budget == 10


def test_jobs_with_the_same_settings_share_one_draw(store, trips):
    models = [ask(store, trips) for _ in range(4)]
    assert states(store) == ["reserved"]
    claimed = [start(store, model) for model in models]
    with ThreadPoolExecutor(4) as threads:
        charges = list(threads.map(charge, [store] * 4, models, claimed))
    (only,) = filter(None, charges)
    assert states(store) == ["measuring"]
    keep(store, models[0], only, b"tables")
    later = ask(store, trips)
    assert charge(store, later, start(store, later)) is None
    assert states(store) == ["measured"]


def test_a_retry_that_finds_a_charge_without_tables_pays_again(store, trips):
    model = ask(store, trips)
    crashed = start(store, model)
    lost = charge(store, model, crashed)
    second = charge(store, model, start(store, model))
    assert states(store) == ["spent", "measuring"]
    with pytest.raises(LeaseLostError):
        charge(store, model, crashed)
    keep(store, model, second, b"first")
    keep(store, model, lost, b"late")
    with store.read() as db:
        assert measurements.stored_tables(db, measurements.MeasurementSpec.of(model)) == b"first"


def test_crashes_cannot_overspend(store, trips):
    model, twin = ask(store, trips, 9.0), ask(store, trips, 9.0)
    charge(store, model, start(store, model))
    for each in (model, twin):
        with pytest.raises(measurements.BudgetError, match="PATCH /v1/populations/default"):
            charge(store, each, start(store, each))
    with store.write() as db:
        jobs.cancel(db, twin.job_id)
    assert states(store) == ["spent"]


def test_cancelling_frees_a_reservation_but_deleting_refunds_nothing(store, trips):
    waiting, drawn = ask(store, trips, 4.0), ask(store, trips, 5.0)
    keep(store, drawn, charge(store, drawn, start(store, drawn)), b"tables")
    with store.write() as db:
        jobs.cancel(db, waiting.job_id)
    spent = view(store).spent
    assert states(store) == ["measured"]
    with store.write() as db:
        jobs.cancel(db, drawn.job_id)
        datasets.delete(db, trips.id, "owner")
        jobs.delete(db, drawn.job_id)
    assert (states(store), view(store).spent) == (["spent"], spent)


def test_a_budget_can_be_raised_and_never_falls_below_what_is_spent(store, trips):
    with pytest.raises(measurements.BudgetError, match='"budget": 14'):
        ask(store, trips, 15.0)
    with store.write() as db:
        ledger.change_budget(db, "default", 14, "owner")
    ask(store, trips, 15.0)
    for budget in (10, float("nan"), float("inf")):
        with pytest.raises(InputError, match="spent already"), store.write() as db:
            ledger.change_budget(db, "default", budget, "owner")


def test_no_budget_makes_up_for_a_spent_delta(store, trips):
    for epsilon in (2.1, 2.2, 2.3):
        ask(store, trips, epsilon, delta=1e-5)
    with pytest.raises(measurements.BudgetError, match="smaller delta"):
        ask(store, trips, 2.4, delta=1e-5)
    assert ask(store, trips, 2.4, delta=1e-7)
