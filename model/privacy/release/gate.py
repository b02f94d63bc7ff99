"""The rule for which models may be released."""

from typing import Literal

from tggan.model.core.layout import Column, Layout
from tggan.model.errors import InputError
from tggan.model.reading.roles.column_names import ID, MAYBE_PERSON, PERSON, ColumnName

Basis = Literal["differential_privacy", "not_personal"]
# The first allows a release, the second does on the owner's declaration, and the others forbid it.
Ruling = Literal["private", "if_not_personal", "person_column", "named_like_people"]


def release_ruling(people: Column | None, private: bool) -> Ruling:
    """`people` is what `person_column` finds in the model's layout."""
    if private:
        return "private"
    if people is None:
        return "if_not_personal"
    return "person_column" if people.role == "person" else "named_like_people"


def check_not_personal(people: Column | None, basis: Basis | None) -> None:
    """Refuse a model of real rows, unless they are about no people and the owner says so."""
    ruling = release_ruling(people, private=False)
    if people and ruling == "named_like_people":
        raise InputError(
            f'This model learned from real rows, and their column "{people.name}" is named like '
            f"people's ids, so it stays with the owner. Upload with person={people.name}, and "
            "release a private model. If the column is about no people, rename it and upload "
            "again.",
            "basis",
        )
    if ruling == "person_column":
        raise InputError(
            "This model learned from real rows that have a person column, so it stays with the "
            "owner. Train a private one, by leaving epsilon out, and release that.",
            "basis",
        )
    if basis != "not_personal":
        raise InputError(
            "This model learned from real rows, with no privacy guarantee. If they are not "
            'personal data, release it with "basis": "not_personal". Otherwise train with an '
            "epsilon, and release that model.",
            "basis",
        )


def person_column(layout: Layout) -> Column | None:
    """The person column, or else one with another role that is named like people's ids.

    Rows stay people's movements when their ids are ignored, or taken for samples or nodes.
    """
    return next(iter(layout.having("person") or filter(_names_people, layout.columns)), None)


def _names_people(column: Column) -> bool:
    name = ColumnName.of(column.name)
    if name.has(ID):
        return name.is_id_of(PERSON | MAYBE_PERSON)
    # An attribute called "user" or "card" holds kinds of people or of payment.
    return column.role != "attribute" and name.is_id_of(PERSON)
