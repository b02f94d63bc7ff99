"""Requests and responses for datasets."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    ValidationInfo,
    WithJsonSchema,
    create_model,
    field_validator,
    model_validator,
)

from tggan.model.options.reading import SPELLING, NodeColumns, ReadOptions
from tggan.model.privacy.accounting.budget import Quote
from tggan.model.reading import Summary
from tggan.model.reading.node_table import NodeTable
from tggan.service.schemas.base import (
    Answer,
    Links,
    Name,
    PopulationName,
    Request,
    example,
    fields_of,
    with_example,
)
from tggan.service.schemas.training import TrainingFields, engine_options
from tggan.store.records.ledger import DEFAULT_POPULATION
from tggan.store.tables import DatasetRow


class UploadQuery(TrainingFields, fields_of(ReadOptions)):  # type: ignore[misc]
    name: Name | None = Field(
        None, description="Of the dataset, and of its model. By default, the file's name."
    )
    attributes: tuple[str, ...] = Field(
        (), description=ReadOptions.__dataclass_fields__["attributes"].metadata["description"]
    )
    population: PopulationName = Field(
        DEFAULT_POPULATION, description="Whose budget pays. Name another only for other people."
    )
    dry_run: bool = Field(False, description="Say how the file is read, and store nothing.")
    train: bool = Field(False, description="Also start training a model.")
    options: Annotated[Any, WithJsonSchema({"type": "string"})] = Field(
        None, description='Settings of the chosen engine, as JSON: {"max_steps": 500}.'
    )

    @model_validator(mode="before")
    @classmethod
    def _read_null(cls, query: dict[str, Any]) -> dict[str, Any]:
        spelled_null = str(query.get("epsilon")).lower() in ("null", "none")
        return query | {"epsilon": None} if spelled_null and "epsilon" in query else query

    @field_validator("options")
    @classmethod
    def _read_json(cls, text: str, info: ValidationInfo) -> object:
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            value = text
        return engine_options(value, info)

    def reading(self) -> ReadOptions:
        """`attributes` may be repeated, as well as separated by commas."""
        attributes = ",".join(self.attributes) if self.attributes else None
        options: ReadOptions = self.given(ReadOptions)
        return replace(options, attributes=attributes)

    def unused_settings(self) -> list[str]:
        """Settings of a training that was not asked for. Defaults pass: /docs sends them."""
        fields = type(self).model_fields
        names = [] if self.train else [*TrainingFields.model_fields, "options"]
        return [name for name in names if getattr(self, name) != fields[name].default]


_READING = fields_of(ReadOptions).model_fields
_SPELLING_FIELDS: dict[str, Any] = {n: (_READING[n].annotation, _READING[n]) for n in SPELLING}


class FileQuery(create_model("Spelling", __base__=Request, **_SPELLING_FIELDS)):  # type: ignore[misc]
    """How a later file is written, where that differs from the first and is not plain."""

    name: Name | None = Field(None, description="Under which it is listed. By default, its own.")

    def spelling(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SPELLING if name in self.model_fields_set}


class RemovalRequest(Request):
    model_config = example(person="c1")

    person: Annotated[str, Field(min_length=1, max_length=1000)] | int = Field(
        description="Their id, as the files spell it."
    )


class FileOut(Answer):
    id: str = with_example("file_7d1c0b5e9a3f42c68e10")
    name: str = with_example("trips-2024-05")
    created_at: datetime
    edges: int = Field(description="Its rows that no earlier file has.")
    repeated_rows: int = Field(description="Its rows that an earlier file has too.")
    skipped_rows: int
    people: int | None
    first_time: str | float
    last_time: str | float


class NodesQuery(fields_of(NodeColumns)):  # type: ignore[misc]
    public: bool = Field(
        False, description="Whether anyone may know this table. Private models use it only then."
    )
    dry_run: bool = Field(
        False, description="Check the table and show its columns, and store nothing."
    )


class _Named(Answer):
    """A base of its own puts these fields first."""

    id: str | None = with_example("dataset_3f9c1a7e5b2d8046c1aa", "Null after a dry run.")
    name: str = with_example("trips")


class DatasetOut(fields_of(Summary, base=_Named)):  # type: ignore[misc]
    """An upload, and how it was understood."""

    population: str = with_example(DEFAULT_POPULATION)
    created_at: datetime | None
    options: ReadOptions = Field(description="The options with which it was read.")
    files: list[FileOut] = Field(description="In the order in which they were added.")
    takes_files: bool = Field(description="False for a dataset of release 0.1.0: its ids are gone.")
    listed_nodes: int | None = Field(description="The rows of its node table, if it has one.")
    nodes_public: bool
    node_table: NodeTable | None = Field(None, description="What consumers can get of that table.")
    links: Links

    @classmethod
    def show(cls, dataset: DatasetRow, **more: Any) -> Self:
        path = f"/v1/datasets/{dataset.id}"
        links = {"self": path, "train": "/v1/models"}
        links |= {part: f"{path}/{part}" for part in ("files", "removals", "nodes")}
        files = [FileOut.of(row, **row.overview) for row in dataset.files]
        own = {"links": links, "files": files, "takes_files": bool(dataset.pseudonym_key)}
        return cls.of(dataset, **{**dataset.summary, **own, **more})  # type: ignore[no-any-return]


class UploadOut(DatasetOut):
    """With `train=true`, the model too."""

    model_id: str | None = None
    job_id: str | None = None
    learns_from: str | None = Field(None, description="real_rows or private_stand_ins.")
    privacy: Quote | None = Field(None, description="What a private training costs.")
