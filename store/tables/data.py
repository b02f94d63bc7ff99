"""Tables of datasets, models, reports and forecasters."""

from typing import Literal

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from tggan.store.tables.base import Dated, Id, Json, Row
from tggan.store.tables.work import JobRow, Status


class InstallationRow(Row):
    """One row. The storage holds the same id, which shows that the two belong together."""

    __tablename__ = "installation"

    id: Mapped[Id]


class DatasetRow(Dated, Row):
    __tablename__ = "datasets"

    id: Mapped[Id]
    name: Mapped[str]
    population: Mapped[str] = mapped_column(default="default")
    personal: Mapped[bool]  # whether it has a person column
    layout: Mapped[Json]
    options: Mapped[Json]  # ReadOptions
    summary: Mapped[Json]
    folder: Mapped[str]  # of its description and node table. A new table makes a new folder.
    last_file: Mapped[int] = mapped_column(default=0, server_default="0")  # the number given last
    digest: Mapped[str | None]  # of what `synthesize` was given, so that it finds it again
    listed_nodes: Mapped[int | None]  # rows of the node table, if there is one
    nodes_public: Mapped[bool]
    node_table: Mapped[Json | None]  # its columns and first rows
    # In hex. It is kept apart from the files that hold the pseudonyms. Release 0.1.0 had none.
    pseudonym_key: Mapped[str | None]

    files: Mapped[list["FileRow"]] = relationship(
        lazy="selectin", order_by="FileRow.number", cascade="all, delete-orphan"
    )


class FileRow(Dated, Row):
    """One of a dataset's files."""

    __tablename__ = "files"

    id: Mapped[Id]
    dataset_id: Mapped[str] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), index=True
    )
    number: Mapped[int]  # rises with each file, and is never given twice in a dataset
    name: Mapped[str]
    digest: Mapped[str]  # of its bytes
    folder: Mapped[str]
    overview: Mapped[Json]  # what the API lists
    part: Mapped[Json] = mapped_column(deferred=True)
    summary: Mapped[Json] = mapped_column(deferred=True)


class ModelNameRow(Row):
    """Outlives its models, so that `name@3` never comes to mean another one."""

    __tablename__ = "model_names"

    name: Mapped[Id]
    last_version: Mapped[int]


class ModelRow(Dated, Row):
    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("name", "version"),)

    id: Mapped[Id]
    name: Mapped[str]
    version: Mapped[int]
    dataset_id: Mapped[str | None] = mapped_column(ForeignKey("datasets.id", ondelete="SET NULL"))
    # The dataset as it was when training was asked for, less what has been removed since.
    dataset_folder: Mapped[str]
    last_file: Mapped[int] = mapped_column(default=0, server_default="0")
    dates: Mapped[Json | None]  # TrainingDates
    personal: Mapped[bool]  # whether the dataset has a person column
    population: Mapped[str | None]  # the dataset's
    screening: Mapped[Json | None]  # for the release gate; None in models of release 0.1.0
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    training: Mapped[Json]  # TrainingOptions, with the seed filled in
    options: Mapped[Json]  # the engine's
    privacy: Mapped[Json | None]  # the settled request; None where it learns from real rows
    waives_privacy: Mapped[bool]  # whether the request said "epsilon": null
    guarantee: Mapped[Json | None]  # what the private measurement gave
    folder: Mapped[str | None]  # its weights and schema, once it is trained
    history: Mapped[Json | None]

    job: Mapped[JobRow | None] = relationship(lazy="selectin")

    @property
    def engine(self) -> str:
        return str(self.training["engine"])

    @property
    def status(self) -> Status:
        return "succeeded" if self.folder else self.job.status if self.job else "failed"

    @property
    def learns_from(self) -> Literal["real_rows", "private_stand_ins"]:
        return "real_rows" if self.privacy is None else "private_stand_ins"


class ReportRow(Dated, Row):
    __tablename__ = "reports"

    model_id: Mapped[Id] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"))
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    options: Mapped[Json] = mapped_column(default=dict)
    file: Mapped[str | None]  # the last one that was finished

    job: Mapped[JobRow | None] = relationship(lazy="selectin")


class ForecasterRow(Dated, Row):
    """Learns from a dataset, or else from a model's synthetic output."""

    __tablename__ = "forecasters"

    id: Mapped[Id]
    name: Mapped[str | None]
    dataset_id: Mapped[str | None] = mapped_column(ForeignKey("datasets.id"))
    model_id: Mapped[str | None] = mapped_column(ForeignKey("models.id"))
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    options: Mapped[Json]
    folder: Mapped[str | None]  # its results, once it is trained
    summary: Mapped[Json | None]

    job: Mapped[JobRow | None] = relationship(lazy="selectin")

    @property
    def status(self) -> Status:
        return "succeeded" if self.folder else self.job.status if self.job else "failed"
