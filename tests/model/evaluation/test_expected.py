"""What a statement calls fit follows from the model's errors."""

from dataclasses import replace
from functools import cache

import polars as pl

from tests.model.privacy.riders import MONDAY, commuters, dataset_of, tables_of
from tggan.model.core.timeline import DAY
from tggan.model.evaluation.evaluate import evaluate_model
from tggan.model.evaluation.expected import assessed
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.privacy.release.protection import Protection
from tggan.model.privacy.release.statement import PopulationTotal, private_statement
from tggan.model.training import train_privately

BUSY, DATES = "How busy each of the stops is", "Busy and quiet dates"


def trained(rows):
    dataset = dataset_of(rows)
    tables = tables_of(dataset, epsilon=8)
    settings = TrainingOptions("marginals", seed=0), MarginalsOptions(max_steps=1)
    return dataset, tables, train_privately(tables.marginals, *settings)


@cache
def usual():
    return trained(commuters(3000, range(2)))


def with_noise(tables, name, sigma):
    seen = tables.marginals.tables
    noisier = seen | {name: replace(seen[name], sigma=sigma)}
    return replace(tables, marginals=replace(tables.marginals, tables=noisier))


def lines(dataset, tables, model, use=""):
    """Of those that are fit, and of those that are not."""
    guarantee = assessed(model, tables)[1]
    protection = Protection.of(guarantee.unit, dataset.layout, dataset.options)
    statement = private_statement(guarantee, protection, PopulationTotal("riders", 8))
    parts = statement.fit_for, statement.not_fit_for
    return [[line for line in part if line.startswith(use)] for part in parts]


def test_busy_stops_are_fit_until_some_are_dropped():
    dataset, tables, model = usual()
    (fit,), not_fit = lines(dataset, tables, model, BUSY)
    assert ("expect an error of" in fit, not_fit) == (True, [])

    dropped = replace(tables, findings=replace(tables.findings, left_out=0.05))
    wanted = f"{BUSY}: expect an error of about 50% in “Missing stops”."
    assert lines(dataset, dropped, model, BUSY) == [[], [wanted]]


def test_what_the_model_cannot_learn_is_not_fit_though_its_versions_agree():
    """Everyone keeps to one pair and two hours, and the fit is cut short."""
    dataset, tables, model = usual()
    verdict = evaluate_model(dataset, model, private=True).verdict
    fit = {line.partition(": expect")[0] for line in lines(dataset, tables, model)[0]}

    assert "Regularity: each person's own stops and times" in verdict.not_good_for
    assert {BUSY, DATES} <= fit
    assert not fit & {*verdict.not_good_for}


def test_dates_are_not_fit_where_a_quiet_one_may_be_lost_in_the_noise():
    holiday = (pl.col("time") - MONDAY) // DAY == 1
    dataset, tables, model = trained(commuters(1000, range(9)).filter(~holiday))

    fit, (not_fit,) = lines(dataset, with_noise(tables, "date", 60), model, DATES)

    assert (fit, "furthest off" in not_fit) == ([], True)


def test_the_spread_of_peoples_attribute_is_fit_only_while_its_table_has_little_noise():
    """Plausible versions keep each person's attributes, and so agree on its shares."""
    kind = (pl.col("person") % 2).cast(pl.String).alias("pass")
    rows = commuters(3000, range(2)).with_columns(kind)
    dataset, tables, model = trained(rows)
    noisier = with_noise(tables, "value:0", len(rows) / 20)

    for given, wanted in ((tables, [1, 0]), (noisier, [0, 1])):
        found = lines(dataset, given, model, "The spread of")
        assert list(map(len, found)) == wanted


@cache
def over_two_weeks():
    rows = commuters(1500, range(14))
    return trained(rows.filter(pl.int_range(pl.len()).shuffle(0) % 10 <= pl.col("person") % 10))


def test_noise_in_peoples_numbers_of_trips_is_expected_though_the_model_matches_it():
    _, tables, model = over_two_weeks()

    exact, blurred = (
        next(each.error for each in assessed(model, given)[1].expected if "heavy use" in each.use)
        for given in (tables, with_noise(tables, "people by trips", 150))
    )

    assert blurred > 2 * exact


def test_active_people_are_fit_only_while_their_weeks_have_little_noise():
    """Plausible versions keep the people, and so may agree on how many are active."""
    dataset, tables, model = over_two_weeks()
    noisier = with_noise(tables, "people by level weeks", 150)

    for given, wanted in ((tables, [1, 0]), (noisier, [0, 1])):
        found = lines(dataset, given, model, "Active people")
        assert list(map(len, found)) == wanted
