import pytest

from tggan.model.core.layout import Column, Layout
from tggan.model.privacy.release.gate import person_column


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
