import polars as pl
import pytest
import torch
from sqlalchemy import select

from tests.stores import QUICK, files_in, opened, settings_at, write_trips
from tggan.model.errors import InputError
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.store.tables import ChargeRow, EventRow, JobRow
from tggan.worker.inline import synthesize


@pytest.fixture
def run(tmp_path):
    def run(file, out, **more):
        quick = {"training": QUICK.training, "options": QUICK.options}
        return synthesize(
            file, tmp_path / out, settings=settings_at(tmp_path / "home"), **quick, **more
        )

    return run


def column(tmp_path, wanted):
    with opened(tmp_path / "home") as store, store.read() as db:
        return db.scalars(select(wanted)).all()


def test_people_are_protected_by_default_and_a_second_run_is_free(run, tmp_path):
    trips = write_trips(tmp_path / "trips.csv", people=1500)
    seeded = {"generation": GenerationOptions(seed=5)}
    first, second = run(trips, "first.csv", **seeded), run(trips, "second.parquet", **seeded)
    assert first.model.learns_from == second.model.learns_from == "private_stand_ins"
    assert len(column(tmp_path, ChargeRow.id)) == 1
    made = pl.read_csv(tmp_path / "first.csv")
    assert (made.columns, len(made)) == (pl.read_csv(trips).columns, first.edges)
    assert len(pl.read_parquet(tmp_path / "second.parquet")) == second.edges == first.edges
    assert column(tmp_path, EventRow.action).count("model.training_requested") == 2
    assert set(column(tmp_path, JobRow.status)) == {"succeeded", "cancelled"}


def test_it_logs_the_same_details_as_the_service(run, tmp_path):
    trips = write_trips(tmp_path / "trips.csv", people=1500)
    model = run(trips, "out.csv", privacy=PrivacyOptions(epsilon=4), name="May").model
    with opened(tmp_path / "home") as store, store.read() as db:
        logged = {event.action: event.details for event in db.scalars(select(EventRow))}
    assert logged["dataset.uploaded"] == {"name": "trips", "population": "default"}
    assert logged["model.training_requested"] == {
        "name": "May",
        "version": 1,
        "dataset_id": model.dataset_id,
        "learns_from": "private_stand_ins",
        "epsilon": 4,
    }
    assert logged["model.downloaded"]["format"] == "csv"


def test_a_refused_run_keeps_no_copy_of_the_real_rows(run, tmp_path):
    with pytest.raises(InputError, match="people"):
        run(write_trips(tmp_path / "trips.csv", people=5), "out.csv")
    with opened(tmp_path / "home") as store:
        assert files_in(store, "datasets") == []


def test_it_takes_a_name_and_logs_a_new_population(run, tmp_path):
    trips = write_trips(tmp_path / "trips.csv")
    made = run(trips, "out.csv", privacy=QUICK.privacy, name="May", population="north")
    assert made.model.name == "May"
    assert "population.created" in column(tmp_path, EventRow.action)


@pytest.mark.parametrize("given", [{"name": "a@1"}, {"name": "a" * 101}, {"population": "a/b"}])
def test_a_name_that_the_api_could_not_address_is_refused(run, tmp_path, given):
    with pytest.raises(InputError) as refusal:
        run(write_trips(tmp_path / "trips.csv"), "out.csv", **given)
    assert [refusal.value.field] == list(given)


def test_it_trains_on_one_thread_and_gives_the_caller_theirs_back(run, tmp_path):
    threads, before = {}, torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        run(
            write_trips(tmp_path / "trips.csv"),
            "out.csv",
            privacy=QUICK.privacy,
            on_progress=lambda progress: threads.update({progress.stage: torch.get_num_threads()}),
        )
        assert (threads["training"], threads["generating"], torch.get_num_threads()) == (1, 1, 2)
    finally:
        torch.set_num_threads(before)


def test_a_report_comes_on_request(run, tmp_path):
    made = run(write_trips(tmp_path / "trips.csv"), "out.csv", privacy=QUICK.privacy, report=True)
    assert made.report.verdict.summary


@pytest.mark.parametrize(
    ("out", "cause"),
    [("trips.csv", "real data"), ("out.txt", "which format"), ("no/out.csv", "cannot be written")],
)
def test_a_bad_place_to_write_is_refused_before_any_work(run, tmp_path, out, cause):
    trips = write_trips(tmp_path / "trips.csv")
    with pytest.raises(InputError, match=cause):
        run(trips, out)
    assert list(tmp_path.iterdir()) == [trips]


def test_ctrl_c_cancels_the_job_and_leaves_the_earlier_file(run, tmp_path):
    def interrupt(progress):
        if progress.stage == "training":
            raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        run(
            write_trips(tmp_path / "trips.csv"),
            "out.csv",
            privacy=QUICK.privacy,
            on_progress=interrupt,
        )
    assert column(tmp_path, JobRow.status) == ["cancelled"]
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"home", "out.csv", "trips.csv"}
