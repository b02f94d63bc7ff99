"""Tables of privacy budgets, charges, measurements and releases without privacy."""

from typing import Literal

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from tggan.store.tables.base import Dated, Id, Row


class PopulationRow(Dated, Row):
    __tablename__ = "populations"

    name: Mapped[Id]
    budget: Mapped[float]
    per: Mapped[Literal["lifetime", "year"]] = mapped_column(
        default="lifetime", server_default="lifetime"
    )


class ChargeRow(Dated, Row):
    """Outlives its dataset and its job, since deleting them refunds nothing."""

    __tablename__ = "charges"

    id: Mapped[int] = mapped_column(primary_key=True)
    population: Mapped[str] = mapped_column(ForeignKey("populations.name"), index=True)
    dataset_id: Mapped[str]
    job_id: Mapped[str]
    attempt: Mapped[int | None]  # the one that drew the noise; None while only reserved
    key: Mapped[str]
    epsilon: Mapped[float]
    delta: Mapped[float]
    rho: Mapped[float]
    selection_delta: Mapped[float]
    requested_by: Mapped[str]
    # Of the trips, as far as dates were declared.
    first_year: Mapped[int | None]
    last_year: Mapped[int | None]


class DisclosureRow(Dated, Row):
    """A release without privacy. It outlives the release and the model."""

    __tablename__ = "disclosures"

    model_id: Mapped[Id]
    population: Mapped[str] = mapped_column(index=True)
    model: Mapped[str]  # its name and version
    released_by: Mapped[str]


class MeasurementRow(Dated, Row):
    __tablename__ = "measurements"

    key: Mapped[Id]
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    charge_id: Mapped[int] = mapped_column(ForeignKey("charges.id"))
    tables: Mapped[bytes] = mapped_column(deferred=True)
