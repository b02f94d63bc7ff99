"""Requests and responses for datasets."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, WithJsonSchema, field_validator, model_validator

from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.accounting.budget import Quote
from tggan.model.reading import Summary
from tggan.model.reading.node_table import NodeTable
from tggan.service.schemas.base import Answer, Links, Name, PopulationName, fields_of, with_example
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


class _Named(Answer):
    """A base of its own puts these fields first."""

    id: str | None = with_example("dataset_3f9c1a7e5b2d8046c1aa", "Null after a dry run.")
    name: str = with_example("trips")


class DatasetOut(fields_of(Summary, base=_Named)):  # type: ignore[misc]
    """An upload, and how it was understood."""

    population: str = with_example(DEFAULT_POPULATION)
    created_at: datetime | None
    options: ReadOptions = Field(description="The options with which it was read.")
    listed_nodes: int | None = Field(description="The rows of its node table, if it has one.")
    nodes_public: bool
    node_table: NodeTable | None = Field(None, description="What consumers can get of that table.")
    links: Links

    @classmethod
    def show(cls, dataset: DatasetRow, **more: Any) -> Self:
        path = f"/v1/datasets/{dataset.id}"
        links = {"self": path, "nodes": f"{path}/nodes", "train": "/v1/models"}
        return cls.of(dataset, **{**dataset.summary, "links": links, **more})  # type: ignore[no-any-return]


class UploadOut(DatasetOut):
    """With `train=true`, the model too."""

    model_id: str | None = None
    job_id: str | None = None
    learns_from: str | None = Field(None, description="real_rows or private_stand_ins.")
    privacy: Quote | None = Field(None, description="What a private training costs.")
