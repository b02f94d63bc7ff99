import numpy as np
import polars as pl
import pytest

from tests.model.evaluation import trips
from tggan.model.errors import InputError
from tggan.model.evaluation import evaluate
from tggan.model.evaluation.evaluate import draw_rows, evaluate_files, evaluate_model
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.simulation.city import simulate_city, simulate_stops
from tggan.model.training import train as train_model


@pytest.fixture(scope="module")
def trained():
    dataset = trips.dataset_of(trips.city(people=600))
    options = LikelihoodOptions(max_steps=200)
    return dataset, train_model(*prepare(dataset), TrainingOptions(seed=0), options)


def test_a_model_is_compared_with_the_people_it_never_learned_from(trained):
    dataset, model = trained
    _, samples = prepare(dataset)

    report = evaluate_model(dataset, model, private=False)

    assert report.unseen
    assert report.compared.held_out.edges == samples.lengths[samples.held_out].sum()
    assert report.training == model.history
    assert report.verdict.release == "no"


def test_the_default_engine_copies_no_commuter(trained):
    found = evaluate_model(*trained, private=False).audit

    assert found.outcome in ("passed", "caution")
    assert {level.outcome for level in found.copies} <= {"passed", "too_little_data"}


def test_a_private_model_is_tested_for_membership_only_on_request(trained):
    mask = trips.a_tenth(trained[0].rows)

    plain = evaluate_model(*trained, private=True)
    audited = evaluate_model(*trained, private=True, held_out=mask)

    assert (plain.unseen, plain.audit.membership.outcome) == (False, "not_run")
    assert audited.compared.held_out.edges == mask.sum()
    assert audited.audit.membership.score is not None


def test_a_large_model_gives_a_bounded_draw_and_its_whole_volume(trained, monkeypatch):
    monkeypatch.setattr(evaluate, "MOST_SYNTHETIC", 1000)
    monkeypatch.setattr(evaluate, "MOST_REAL", 1000)

    rows, whole = draw_rows(trained[1])

    assert len(rows) == pytest.approx(1000, rel=0.05)
    assert whole == pytest.approx(len(trained[0].rows), rel=0.05)
    assert len(rows) / rows["person"].n_unique() > 10  # whole people


@pytest.fixture
def saved(tmp_path):
    def save(name, table, **form):
        table.write_csv(tmp_path / name, **form)
        return tmp_path / name

    return save


def test_files_match_by_column_name_whatever_their_order_and_form(saved):
    city = simulate_city(people=60)
    real = saved("real.csv", city, separator=";")
    other = saved("other.csv", city.select(reversed(city.columns)).with_row_index("trip"))
    stops = saved("stops.csv", simulate_stops())

    report = evaluate_files(real, other, ReadOptions(separator=";"), nodes=stops)

    assert report.flows.overlap == pytest.approx(1)
    assert report.flows.mapped.synthetic
    assert report.distributions[-2].labels == ["monthly", "student", "single"]
    assert report.audit.outcome == "failed"


def test_files_without_headers_match_by_their_convention(saved):
    table = pl.DataFrame({"a": np.arange(90) % 5, "b": np.arange(90) % 7, "t": np.arange(90)})
    real = saved("real.txt", table, include_header=False, separator=" ")
    named = saved("named.csv", table.rename({"a": "source", "b": "target", "t": "time"}))

    for other in (real, named):
        assert evaluate_files(real, other, ReadOptions()).flows.overlap == pytest.approx(1)


def test_a_held_out_file_adds_the_membership_test(saved):
    city, is_unseen = simulate_city(people=120), pl.col("card_id").str.contains("[0-2]$")
    seen, unseen = city.filter(~is_unseen), city.filter(is_unseen)
    real = saved("real.csv", seen)

    report = evaluate_files(real, real, ReadOptions(), held_out=saved("unseen.csv", unseen))

    assert (report.real_edges, report.compared.held_out.edges) == (len(seen), len(unseen))
    assert report.audit.membership.outcome == "failed"


@pytest.mark.parametrize("ids", [["sample"], ["sample", "person"]])
def test_the_samples_of_a_held_out_file_stay_apart_from_the_real_ones(saved, ids):
    def graphs(first_day):
        row = np.arange(600)
        table = pl.DataFrame(
            {"source": row % 5, "target": row % 7, "time": (first_day + row // 6) * 10 + row % 6}
        )
        return table.with_columns(pl.Series(name, row // 6) for name in ids)

    real, unseen = saved("real.csv", graphs(0)), saved("unseen.csv", graphs(100))
    options = ReadOptions(**{name: name for name in ids})

    report = evaluate_files(real, real, options, held_out=unseen)

    timing = report.distributions[0]
    assert timing.shares.held_out == pytest.approx(timing.shares.real)
    assert timing.shares.real == evaluate_files(real, real, options).distributions[0].shares.real


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda city: city.drop("card_id"), "card_id"),
        (lambda city: city.with_columns(started_at=0.5, ended_at=0.7), "plain times"),
    ],
)
def test_a_file_that_does_not_match_is_refused_by_name(saved, change, cause):
    city = simulate_city(people=20)

    with pytest.raises(InputError, match=rf"other\.csv.*{cause}"):
        evaluate_files(saved("real.csv", city), saved("other.csv", change(city)), ReadOptions())
