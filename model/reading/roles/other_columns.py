"""Classify the remaining columns as attributes, node labels, derived or ignored."""

from dataclasses import dataclass

from tggan.model.core.layout import Role, TimeForm
from tggan.model.reading.errors import call
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import (
    CATEGORY,
    COORDINATE,
    FREE_TEXT,
    ID,
    PERSONAL,
    QUANTITY,
    ColumnName,
)
from tggan.model.reading.roles.derived_columns import (
    duration_form,
    may_imply_end,
    stated_unit,
    time_part,
)
from tggan.model.reading.roles.label_columns import label_role
from tggan.model.reading.roles.person_column import looks_personal
from tggan.model.reading.table import Table
from tggan.model.reading.times.edge_times import EdgeTimes
from tggan.model.reading.values.column_types import TEMPORAL, is_missing
from tggan.model.reading.values.numbers import decimals_of, sample_numbers

MOST_ATTRIBUTES = 8  # by default
MOST_CATEGORIES = 50  # by default, under a name such as "route" or "type"
_FEW_CATEGORIES = 12  # under any other name, where more values may be a small group of people
WORDY = 40  # characters in a value that is more likely a sentence than a category
_RARE = 0.001  # a share of the rows that does not decide what a column is
_ID = "it looks like an id"
_TIME = "it is another time"
_VARIED = "it has too many different values for a category"


@dataclass(frozen=True)
class OtherColumn:
    role: Role
    reason: str = ""  # why it is ignored
    form: TimeForm | None = None
    numeric: bool = False


def classify_other_columns(
    table: Table, roles: Roles, edge_times: EdgeTimes
) -> dict[int, OtherColumn]:
    other_columns = {
        column: OtherColumn("attribute", numeric=is_numeric(table, column))
        for column in roles.attributes or ()
    }
    for column in table.columns:
        if column not in roles.taken:
            chosen = [described.role for described in other_columns.values()]
            other_columns[column] = _rebuilt(table, column, roles, edge_times, chosen) or _other(
                table, column, roles, chosen.count("attribute")
            )
    return other_columns


def is_numeric(table: Table, column: int) -> bool:
    """Whether it holds quantities, and not codes such as 007 or the routes 1, 2 and N5."""
    cells = table.sample[column]
    cells = cells.filter(~is_missing(cells))
    numbers = sample_numbers(cells)
    if table.name(column).has(ID) or not len(cells) or cells.str.contains(r"^0\d").any():
        return False
    if not numbers.has_nulls():
        return bool((numbers.abs() < 2**53).all())
    quantity = table.name(column).has(QUANTITY)
    many = numbers.n_unique() > MOST_CATEGORIES
    return numbers.count() >= (0.5 if quantity else 0.9) * len(cells) and (quantity or many)


def _rebuilt(
    table: Table, column: int, roles: Roles, edge_times: EdgeTimes, chosen: list[Role]
) -> OtherColumn | None:
    name, cells = table.name(column), table.sample[column]
    if table.kinds[column] == "empty":
        return None
    if form := duration_form(table, column, edge_times):
        return OtherColumn("duration", form=form)
    wanted = may_imply_end(roles, edge_times) and "duration" not in chosen
    if wanted and table.kinds[column] == "number" and (seconds := stated_unit(name)):
        decimals = decimals_of(sample_numbers(cells).to_numpy())
        return OtherColumn("duration", form=TimeForm("number", decimals=decimals, seconds=seconds))
    if part := time_part(table, column, edge_times):
        return OtherColumn(part[0], form=part[1])
    label = None if roles.points else label_role(table, column, roles)
    return OtherColumn(label) if label else None


def _other(table: Table, column: int, roles: Roles, attributes: int) -> OtherColumn:
    numeric = is_numeric(table, column)
    if looks_personal(table, column):
        reason = "it may identify a person or a vehicle"
        protected = "No column" if roles.person is None else "Only the person column"
        table.notes.append(
            f"{table.title(column)} may identify a person or a vehicle, and is left out. "
            f"{protected} is protected. To protect this one, add "
            f"{call(person=table.option(column))}."
        )
    elif roles.attributes is not None:
        reason = "it is not among the attributes"
    else:
        reason = _reason_to_ignore(table, column, numeric)
        if not reason and attributes >= MOST_ATTRIBUTES:
            reason = f"only {MOST_ATTRIBUTES} attributes are modelled by default"
    return OtherColumn("ignored", reason) if reason else OtherColumn("attribute", numeric=numeric)


def _reason_to_ignore(table: Table, column: int, numeric: bool) -> str:
    """Empty if the column is a category or a quantity."""
    name, kind = table.name(column), table.kinds[column]
    cells = table.sample[column].drop_nulls()
    if kind == "empty":
        return "it is empty"
    if len(cells) < _RARE * len(table.sample[column]):
        return "it is almost always empty"
    if reason := reason_by_name(name):
        return reason
    if kind in TEMPORAL:
        return _TIME
    if numeric and name.has(QUANTITY):
        return ""
    if is_id(name):
        return _ID
    if numeric and (sample_numbers(cells) % 1 != 0).any():
        return ""
    most = min(most_categories(name), max(len(cells) // 2, 1))
    if len(cells) - cells.unique_counts().top_k(most).sum() > _RARE * len(cells):
        return _ID if kind == "number" else _VARIED
    return "it is free text" if (cells.str.len_chars() > WORDY).sum() > _RARE * len(cells) else ""


def reason_by_name(name: ColumnName) -> str:
    """Why a column is no attribute by default, whatever it holds."""
    if name.has(FREE_TEXT) and not name.has(QUANTITY | {"type"}):
        return "it is free text"
    if name.has(PERSONAL - {"name"}) or name.only(PERSONAL, frozenset({"first", "last", "full"})):
        return "it is a personal detail"
    if name.is_list:
        return "it is a list"
    if name.has(COORDINATE):
        return "it is a position, which does not follow from the node"
    return _TIME if name.is_time or name.is_period else ""


def is_id(name: ColumnName) -> bool:
    return name.has(ID) or name.is_sample or bool(name.words & {"index", "unnamed"})


def most_categories(name: ColumnName) -> int:
    return MOST_CATEGORIES if name.has(CATEGORY) else _FEW_CATEGORIES
