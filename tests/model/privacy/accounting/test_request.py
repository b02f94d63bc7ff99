"""Who trains privately, who is refused, and what the statement then says."""

from dataclasses import replace

import polars as pl
import pytest

from tests.model.privacy.riders import commuters, dataset_of, tables_of
from tggan.model.errors import InputError
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.privacy.accounting.request import Census, settle
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.release.protection import Protection
from tggan.model.privacy.release.statement import PopulationTotal, private_statement

ROWS = commuters(2).with_columns(sample=1)
PLENTY = Census(edges=50_000, samples=5000, people=1000)


def settled(epsilon="auto", without=("sample",), census=PLENTY, layout=None, **reading):
    dataset = dataset_of(ROWS.drop(without), **reading)
    changed = replace(dataset.layout, **layout or {})
    return settle(PrivacyOptions(epsilon), changed, dataset.options, census)


@pytest.mark.parametrize(
    ("asked", "unit", "epsilon"),
    [
        ({}, "person", 3),
        ({"epsilon": 1}, "person", 1),
        ({"layout": {"person_is_vehicle": True}}, "vehicle", 3),
        ({"unit": "sample"}, "sample", 3),
        ({"without": ["person"], "epsilon": 2}, "sample", 2),
        ({"without": ["person", "sample"], "epsilon": 2}, "row", 2),
        ({"without": ["person", "sample"], "unit": "row"}, "row", 3),
    ],
)
def test_the_unit_and_epsilon_follow_from_the_upload(asked, unit, epsilon):
    request = settled(**asked)
    assert (request.unit, request.epsilon, request.delta) == (unit, epsilon, 1e-6)


def test_real_rows_are_used_only_with_null_or_with_nobody_to_protect():
    assert settled(epsilon=None) is None
    assert settled(without=["person"]) is None


@pytest.mark.parametrize(
    ("asked", "field", "says"),
    [
        ({"census": Census(900, 300, 100)}, "epsilon", "has 100, .* raise epsilon to 5, or train"),
        ({"census": Census(9, 3, 1)}, "epsilon", "Upload more people, or train"),
        ({"epsilon": 0.000001}, "epsilon", "too few people"),
        ({"epsilon": 0}, "epsilon", "above 0"),
        ({"epsilon": float("nan")}, "epsilon", "above 0"),
        ({"window": "1w"}, "window", "window=1d or less"),
        ({"window": "all"}, "window", "longer than the private tables"),
        ({"axis": "plain"}, "window", "Upload with a window"),
        ({"layout": {"person_is_node": True}}, "person", "named in others' rows"),
        ({"without": ["person"], "unit": "person"}, "unit", "needs a column of ids"),
        ({"unit": "row", "place": "stop"}, "unit", "one tap"),
    ],
)
def test_a_refusal_gives_the_reason_and_the_options(asked, field, says):
    with pytest.raises(InputError, match=says) as refusal:
        settled(**asked)
    assert refusal.value.field == field


def statement_of(rows, **request):
    dataset = dataset_of(rows)
    guarantee = guarantee_of(tables_of(dataset, **request))
    protection = Protection.of(guarantee.unit, dataset.layout, dataset.options)
    return guarantee, private_statement(guarantee, protection, PopulationTotal("riders", 4.25))


def test_a_statement_says_that_bikes_are_protected_and_not_riders():
    rows = commuters(500).with_columns(pl.lit("day").alias("pass"))
    _, statement = statement_of(rows, unit="vehicle")
    assert "epsilon 3 and delta 1e-06 for adding or removing one vehicle" in statement.summary
    assert '"riders" so far, released or not, come to epsilon 4.25' in statement.summary
    assert "Riders and passengers are not covered" in statement.not_protected[0]
    assert not any("Retention" in line for line in statement.not_fit_for)
    assert 'values of "pass"' in [step.name for step in statement.steps]


def test_the_stated_noise_is_that_of_the_tables():
    rows = commuters(1000)
    stated = guarantee_of(tables_of(dataset_of(rows))).accuracy.flow_noise
    # Nobody rides between A and C, so what the tables say of that pair is noise.
    noise = []
    for seed in range(12):
        tables = tables_of(dataset_of(rows), seed=seed)
        flows = tables.marginals.tables["route"].values.reshape(4, 4)
        noise += [flows[a, b] + flows[b, a] for a, b in ((0, 2), (1, 3))]
    assert pl.Series(noise).std() == pytest.approx(stated, rel=0.4)
