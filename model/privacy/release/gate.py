"""The rule for which models may be released. Doubt closes the gate."""

from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field
from typing import Literal

import polars as pl

from tggan.model.core.layout import Column, Layout
from tggan.model.core.schema import Nodes
from tggan.model.errors import InputError
from tggan.model.options.fields import option
from tggan.model.options.reading import ReadOptions, Unit
from tggan.model.privacy.release.protection import Protection
from tggan.model.reading.errors import call, quoted
from tggan.model.reading.node_table import trip_column
from tggan.model.reading.roles.column_names import PERSON, ColumnName
from tggan.model.reading.roles.doubts import Doubt, doubts_of_nodes

Basis = Literal["differential_privacy", "not_personal"]
Allowed = Literal["yes", "if_confirmed", "if_not_personal", "no"]

NODES_CHECKED = 10_000
QUESTION = (
    "Are its nodes people, such as users, senders or accounts, or are its rows people's movements?"
)


@dataclass(frozen=True)
class Screening:
    """What the gate needs of an upload. A model keeps it, since its dataset may be deleted."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class Candidate:
    """A model that is trained, or yet to be."""

    layout: Layout
    measured: Unit | None  # None where it learns from the real rows
    public_nodes: bool = False
    screening: Screening = field(default_factory=Screening)
    nodes: Nodes = field(default_factory=lambda: Nodes([]))

    @property
    def protection(self) -> Protection | None:
        return self.measured and Protection.of(self.measured, self.layout, self.screening.reading)


@dataclass(frozen=True)
class Ruling:
    """Whether a model may be released, and on what terms."""

    allowed: Allowed = option(
        MISSING,
        "if_confirmed needs `unit` in the release call, and if_not_personal needs `basis`.",
    )
    reason: str = option(MISSING, "Why, or the question that the owner must answer.")
    unit: Unit | None = option(None, "What is protected, as the release call confirms it.")
    protects: str | None = option(None, "The same in words, with its column.")


class UnconfirmedError(InputError):
    """A release that lacks only the owner's confirmation of the unit."""

    def __init__(self, ruling: Ruling) -> None:
        fix = f'To confirm, release it with "unit": "{ruling.unit}".'
        super().__init__(f"{ruling.reason} {fix}", "unit")
        self.proposals = [{"unit": str(ruling.unit)}]


def rule(candidate: Candidate) -> Ruling:
    protection = candidate.protection
    unit, protects = (protection.unit, protection.protects) if protection else (None, None)
    if bar := next(_bars(candidate), None):
        return Ruling("no", f"It may not be released. {bar}", unit, protects)
    if protection is None:
        return Ruling(
            "if_not_personal",
            "It learned from real rows, has no privacy guarantee, and may repeat them. "
            f"{QUESTION} It may be released only if the answer is no.",
        )
    private = f"It is differentially private for {protects}."
    if unit == "person":
        return Ruling("yes", f"It may be released. {private}", unit, protects)
    caveat = f"{private} {protection.leaves_out}"
    if not (candidate.public_nodes or candidate.layout.has_points):  # a grid is public too
        reason = (
            f"It may not be released. {caveat} Even a stop that one traveller visits daily can "
            "become a node. Give the dataset a public node table, train again, and confirm "
            f"unit={unit} in the release. If a column holds the travellers' own ids, upload with "
            "person=COLUMN and unit=person instead."
        )
        return Ruling("no", reason, unit, protects)
    if stations := candidate.layout.having("source_station", "target_station"):
        reason = (
            f"It may not be released. {caveat} Even a station that one traveller visits daily can "
            f"be named in column {quoted(stations[0].name)}. To leave the stations out, upload "
            "with attributes=none, or name there the other columns that you need, and train again."
        )
        return Ruling("no", reason, unit, protects)
    reason = f"{caveat} It may be released once you confirm that this is enough."
    return Ruling("if_confirmed", reason, unit, protects)


def check_release(candidate: Candidate, basis: Basis | None, unit: Unit | None) -> None:
    """Refuse a release that the ruling forbids, or whose question the owner has not answered."""
    ruling, private = rule(candidate), candidate.measured is not None
    if ruling.allowed == "no":
        raise InputError(ruling.reason, "unit" if private else "basis")
    if not private:
        if basis != "not_personal":
            fix = 'To answer no, release it with "basis": "not_personal".'
            raise InputError(f"{ruling.reason} {fix}", "basis")
        if unit is not None:
            raise InputError("This model protects no unit. Leave unit out.", "unit")
    elif basis == "not_personal" and person_column(candidate.layout):
        raise InputError(
            "This model's dataset has a person column. The model is private, so leave basis out.",
            "basis",
        )
    elif basis == "not_personal" and candidate.layout.has_points:
        raise InputError(
            "Coordinates are personal. The model is private, so leave basis out.", "basis"
        )
    elif unit is None and ruling.allowed == "if_confirmed":
        raise UnconfirmedError(ruling)
    elif unit not in (None, ruling.unit):
        raise InputError(
            f'This model protects {ruling.protects}, which "unit": "{ruling.unit}" confirms. For '
            f"another unit, upload with unit={unit} and train again.",
            "unit",
        )


def person_column(layout: Layout) -> Column | None:
    """The person column, or else one with another role that is named like people's ids.

    Rows stay people's movements when their ids are ignored, or taken for samples or nodes.
    """
    return next(iter(layout.having("person") or filter(_names_people, layout.columns)), None)


def _bars(candidate: Candidate) -> Iterator[str]:
    """What forbids a release, whatever the owner confirms."""
    layout, protection = candidate.layout, candidate.protection
    names = candidate.nodes.names
    some = pl.Series(names[:: len(names) // NODES_CHECKED + 1], dtype=pl.String)
    for doubt in (*candidate.screening.doubts, *doubts_of_nodes(layout, some)):
        if doubt.kind != "addresses_as_nodes" or not candidate.public_nodes:
            yield f"{doubt.reason} {doubt.advice}"
    if protection is None and layout.having("person"):
        yield (
            "It learned from real rows that have a person column, so it stays with the owner. "
            "Train a private one, by leaving epsilon out, and release that."
        )
    elif protection is None and layout.has_points:
        yield (
            "It learned from real coordinates, which are personal, so it stays with the owner. "
            "Train a private one, by leaving epsilon out, and release that."
        )
    carried = layout.person_is_vehicle or (protection and protection.unit == "vehicle")
    if carried or not layout.having("person"):
        for column in filter(_names_people, layout.columns):
            carrier = protection and ColumnName.of(column.name).carrier
            if column.role != "person" and not carrier:
                yield (
                    f"Its column {quoted(column.name)} is named like people's ids, and they are "
                    f"not what it protects. Upload with {call(person=column.name)}, and release a "
                    "private model. If the column is about no people, rename it and upload again."
                )
    if listed := trip_column(candidate.nodes.attributes, layout):
        yield (
            f"Its node table has the column {quoted(listed)}, as real trips do. Replace or remove "
            "the table, and train again."
        )


def _names_people(column: Column) -> bool:
    name = ColumnName.of(column.name)
    # An attribute called "user" or "card" holds kinds of people or of payment.
    return name.is_id_of_person or (column.role != "attribute" and name.is_id_of(PERSON))
