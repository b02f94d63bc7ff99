"""Whether an upload is about people, whatever roles its columns were given."""

from tggan.model.core.layout import Column, Layout
from tggan.model.reading.roles.column_names import ID, MAYBE_PERSON, PERSON, Name


def person_column(layout: Layout) -> Column | None:
    """The person column, or else one that was passed over and is named like people's ids.

    Rows stay people's movements when their ids are ignored, or taken for samples or nodes.
    """
    return next(iter(layout.having("person") or filter(_names_people, layout.columns)), None)


def _names_people(column: Column) -> bool:
    name = Name.of(column.name)
    if name.has(ID):
        return name.is_id_of(PERSON | MAYBE_PERSON)
    # An attribute called "user" or "card" holds kinds of people or of payment.
    return column.role != "attribute" and name.is_id_of(PERSON)
