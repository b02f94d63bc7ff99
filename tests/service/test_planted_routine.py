"""A person whose routine is like nobody's, on stops and at hours that others use too."""

import secrets
from datetime import timedelta

import polars as pl

from benchmarks.harness.service import answer, eventually
from tests.service.data import one_database, table
from tggan.model.evaluation.evaluate import evaluate_files
from tggan.model.options.reading import ReadOptions
from tggan.model.simulation.city import FIRST_DAY, simulate_city, simulate_stops

DAYS, HOURS = 14, (6, 11, 15, 20)
STOPS = simulate_stops(12)
ROUND = STOPS["stop"].gather([11, 8, 10, 7])
ROUTINE = pl.DataFrame({"origin": ROUND, "destination": ROUND.gather([1, 2, 3, 0]), "hour": HOURS})


def planted_city():
    city = simulate_city(people=2000, days=DAYS, stops=len(STOPS))
    start = FIRST_DAY + pl.duration(days="day", hours="hour", minutes=30)
    planted = ROUTINE.join(pl.DataFrame({"day": range(DAYS)}), how="cross").with_columns(
        card_id=pl.lit("C999999"),
        pass_type=pl.lit("monthly"),
        started_at=start.dt.strftime("%F %T"),
        ended_at=(start + timedelta(minutes=25)).dt.strftime("%F %T"),
    )
    return pl.concat([city, planted.select(city.columns)])


def most_legs(trips):
    """How many of the routine's four legs the most similar person ever rides, at about its hour."""
    hour = pl.col("started_at").str.slice(11, 2).cast(pl.Int64)
    alike = trips.join(ROUTINE, on=["origin", "destination"]).filter(
        (hour - pl.col("hour")).abs() <= 1
    )
    return alike.group_by("card_id").agg(pl.col("hour").n_unique())["hour"].max() or 0


@one_database
def test_a_unique_routine_leaves_no_trace_in_a_private_model(tggan):
    dataset = tggan.upload(planted_city().write_csv(), population=f"riders-{secrets.token_hex(4)}")
    nodes = dataset["links"]["nodes"]
    answer(tggan.owner.put(nodes, content=STOPS.write_csv(), params={"public": True}))
    links = tggan.train(dataset)["links"]

    synthetic = table(tggan.owner.get(links["edges"], params={"seed": 0}))
    eventually(lambda: tggan.owner.get(links["report"]).is_success, "the report")
    report = answer(tggan.owner.get(links["report"]))

    assert synthetic.group_by("card_id").len()["len"].median() > 5
    assert most_legs(synthetic) <= 2
    assert report["audit"]["people"]["one_off"] > 0
    assert report["audit"]["people"]["outcome"] in ("passed", "too_little_data")
    assert (report["verdict"]["epsilon"], report["verdict"]["unit"]) == (3, "person")


def test_both_checks_find_a_copy_of_the_real_people_on_other_dates(tmp_path):
    real, times = planted_city(), pl.col("started_at", "ended_at")
    copy = real.with_columns(
        (times.str.to_datetime() + timedelta(days=28)).dt.strftime("%F %T"),
        card_id="X" + pl.col("card_id"),
    )
    real.write_csv(tmp_path / "real.csv")
    copy.write_csv(tmp_path / "copy.csv")

    found = evaluate_files(tmp_path / "real.csv", tmp_path / "copy.csv", ReadOptions()).audit.people

    assert most_legs(copy) == 4
    assert (found.outcome, found.copied) == ("failed", found.one_off)
