"""The budget under races, retries, crashes and deletions, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta

import pytest

from tests.stores import QUICK, add_model, add_trips
from tggan.model.errors import InputError
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingDates
from tggan.store.errors import LeaseLostError
from tggan.store.queue import answers, jobs, leases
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


def test_a_retry_goes_on_with_its_charge_and_the_first_answers_stay(store, trips):
    model = ask(store, trips)
    crashed = start(store, model)
    lost = charge(store, model, crashed)
    second = charge(store, model, start(store, model))
    assert (second, states(store)) == (lost, ["measuring"])
    for content in (b"first", b"late"):
        with store.write() as db:
            assert answers.keep(db, answers.of_charge(lost), 1, "step", content).content == b"first"
    with pytest.raises(LeaseLostError):
        charge(store, model, crashed)
    keep(store, model, second, b"first")
    keep(store, model, lost, b"late")
    with store.read() as db:
        assert measurements.stored_tables(db, measurements.MeasurementSpec.of(model)) == b"first"


def test_a_measurement_that_cannot_go_on_cannot_overspend(store, trips):
    model, twin = ask(store, trips, 9.0), ask(store, trips, 9.0)
    lost = charge(store, model, start(store, model))
    with store.write() as db:
        answers.close(db, answers.of_charge(lost))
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
    with pytest.raises(measurements.BudgetError, match='"budget": 15'):
        ask(store, trips, 15.0)
    with store.write() as db:
        ledger.change_budget(db, "default", 15, "owner")
    ask(store, trips, 15.0)
    for budget in (10, float("nan"), float("inf")):
        with pytest.raises(InputError, match="spent already"), store.write() as db:
            ledger.change_budget(db, "default", budget, "owner")


def test_the_selections_delta_has_a_cap_of_its_own(store, trips):
    for epsilon in (2.1, 2.2):
        ask(store, trips, epsilon, delta=1e-5)
    with pytest.raises(measurements.BudgetError, match=r'smaller delta.*"budget": 16'):
        ask(store, trips, 2.4, delta=1e-5)
    assert (view(store).delta, view(store).budget_delta) == (1e-5, 1e-5)
    set_budget(store, 16)
    ask(store, trips, 2.4, delta=1e-5)
    assert (view(store).delta, view(store).budget_delta) == (1.25e-5, 1.5e-5)


def set_budget(store, budget=None, per=None):
    with store.write() as db:
        return ledger.change_budget(db, "default", budget, "owner", per)


def years(store):
    return {each.year: round(each.spent, 1) for each in view(store).years}


def test_a_yearly_budget_holds_a_model_each_month_for_years(store, tmp_path):
    months = [date(2021 + number // 12, number % 12 + 1, 1) for number in range(49)]
    rows = [f"c{card},a,b,{month} 08:00" for month in months[:-1] for card in range(200)]
    (tmp_path / "trips").write_text("\n".join(["card_id,origin,destination,started_at", *rows]))
    saved = datasets.save_file(store, tmp_path / "trips", "trips", ReadOptions(), "dataset_1")
    with store.write() as db:
        trips = datasets.add(db, saved, "trips", "owner")

    def train(first, last=None, epsilon=3.0):
        dates = TrainingDates(str(months[first]), str(months[(last or first) + 1] - timedelta(1)))
        return add_model(store, trips, replace(QUICK, privacy=PrivacyOptions(epsilon), dates=dates))

    for month in range(9):
        train(month)
    with pytest.raises(
        measurements.BudgetError, match=r'"per": "year", "budget": 13.*without a limit'
    ):
        train(9)
    set_budget(store, 13, "year")
    assert years(store) == {2021: 9.6}
    with pytest.raises(InputError, match="needs its dates"):
        ask(store, trips)
    for month in range(9, 48):
        train(month)
    assert years(store) == dict.fromkeys(range(2021, 2025), 11.4)
    assert view(store).spent > 26
    assert view(store).delta == pytest.approx(5e-6 + 48 * 2.5e-7)
    train(11, 12)  # December and January
    assert years(store) == {2021: 12.0, 2022: 12.0, 2023: 11.4, 2024: 11.4}
    with pytest.raises(measurements.BudgetError, match="in 2022 to epsilon 13"):
        train(23, 24, epsilon=4.5)
    with pytest.raises(InputError, match="spent already"):
        set_budget(store, per="lifetime")


def test_what_was_spent_without_dates_counts_in_every_year_until_then(store, trips):
    ask(store, trips, 9.0)
    spent = view(store).spent
    assert set_budget(store, per="year").spent == spent
    dated = replace(
        QUICK, privacy=PrivacyOptions(9.0), dates=TrainingDates("2024-05-01", "2024-05-31")
    )
    with pytest.raises(measurements.BudgetError, match="in 2024"):
        add_model(store, trips, dated)
