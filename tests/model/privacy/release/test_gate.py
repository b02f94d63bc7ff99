import pytest

from tggan.model.core.layout import Column, Layout
from tggan.model.core.schema import Nodes
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.release.gate import (
    Candidate,
    Screening,
    check_release,
    person_column,
    rule,
)


@pytest.mark.parametrize(
    ("name", "role", "personal"),
    [
        ("x", "person", True),
        ("card_id", "ignored", True),
        ("Rider", "sample", True),
        ("customer number", "attribute", True),
        ("user_id", "source", True),
        ("user", "attribute", False),
        ("user type", "ignored", False),
        ("member", "ignored", False),
        ("bus_id", "ignored", False),
        ("sample_id", "sample", False),
        ("id", "ignored", False),
    ],
)
def test_a_column_of_people_is_one_in_any_role(name, role, personal):
    column = Column(name, role, role)
    layout = Layout((Column("when", "time", "time"), column), "calendar")
    assert person_column(layout) == (column if personal else None)


def candidate(measured, person=None, other=None, public=False, nodes=None, **reading):
    columns = [Column(role, role, role) for role in ("source", "target", "time")]
    columns += [Column(person, "person", "person")] if person else []
    columns += [Column(other, "ignored", "column_4")] if other else []
    screening = Screening(ReadOptions(**reading))
    layout = Layout(tuple(columns), "calendar")
    return Candidate(layout, measured, public, screening, nodes or Nodes(["a", "b"]))


@pytest.mark.parametrize(
    ("model", "unit", "protects"),
    [
        ({"measured": "vehicle", "person": "bike_id"}, "vehicle", 'vehicle in column "bike_id"'),
        ({"measured": "vehicle", "person": "imei"}, "vehicle", 'device in column "imei"'),
        ({"measured": "person", "person": "driver"}, "vehicle", 'driver in column "driver"'),
        ({"measured": "row"}, "row", "one row"),
        ({"measured": "sample", "person": "card_id"}, "sample", "one sample"),
        (
            {"measured": "person", "person": "card_id", "anonymous_rows": "separate"},
            "row",
            "one row that has no id",
        ),
    ],
)
def test_any_unit_but_a_person_needs_public_nodes_and_a_confirmation(model, unit, protects):
    with pytest.raises(InputError, match="public node table"):
        check_release(candidate(**model), None, unit)
    public = candidate(**model, public=True)
    for wrong in (None, "person"):
        with pytest.raises(InputError, match=f'"unit": "{unit}"'):
            check_release(public, None, wrong)
    check_release(public, None, unit)
    assert protects in rule(public).protects
    assert "one person" not in rule(public).reason


@pytest.mark.parametrize(
    ("model", "allowed"),
    [
        ({"measured": "person", "person": "card_id", "other": "bike_id"}, "yes"),
        ({"measured": "person", "person": "device_id", "unit": "person"}, "yes"),
        ({"measured": "vehicle", "person": "bike_id", "other": "membership_id"}, "no"),
        ({"measured": "vehicle", "person": "bike_id", "other": "driver_id"}, "if_confirmed"),
        ({"measured": "row", "other": "card_id"}, "no"),
        ({"measured": "row", "nodes": Nodes(["a@example.org"])}, "no"),
        ({"measured": "person", "person": "x", "nodes": Nodes(["a"], {"x": ["c1"]})}, "no"),
        ({"measured": None, "other": "driver_id"}, "no"),
        ({"measured": None, "other": "trip_id"}, "if_not_personal"),
    ],
)
def test_people_who_are_not_protected_bar_a_release_on_any_basis(model, allowed):
    assert rule(candidate(**model, public=True)).allowed == allowed
