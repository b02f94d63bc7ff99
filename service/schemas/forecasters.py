"""Requests and responses for forecasters."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from tggan.model.forecasting.events.report import EventSummary
from tggan.model.forecasting.limits import TOP_OF_NODE, TOP_OVERALL
from tggan.model.forecasting.report import ForecastSummary
from tggan.model.forecasting.results import SnapshotFacts
from tggan.model.options.forecasting import ForecastOptions
from tggan.model.options.generation import EdgeFormat
from tggan.service.schemas.base import Answer, Links, Name, Request, example, explained, fields_of
from tggan.service.schemas.generations import MOST_PREVIEWED, OVERRIDES_ACCEPT
from tggan.store.tables import ForecasterRow, KeyRow, Status


class ForecasterRequest(fields_of(ForecastOptions)):  # type: ignore[misc]
    model_config = example(dataset_id="dataset_0123", window="1d")

    dataset_id: str | None = Field(None, description="Learn from these real rows.", max_length=200)
    model_id: str | None = Field(
        None,
        description="Or learn from this model's synthetic output: an id, name@3 or name@latest.",
        max_length=200,
    )
    name: Name | None = Field(None, description="A label for lists.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.dataset_id is None) == (self.model_id is None):
            raise explained("Give either dataset_id, for real rows, or model_id, for synthetic.")
        return self


class ForecasterOut(Answer):
    id: str
    name: str | None
    job_id: str | None = Field(description="For owners only.")
    status: Status
    dataset_id: str | None = Field(description="Set if it learns from real rows.")
    model_id: str | None = Field(description="Set if it learns from synthetic output.")
    options: ForecastOptions
    summary: ForecastSummary | EventSummary | None = Field(description="Once it is trained.")
    created_at: datetime
    links: Links

    @classmethod
    def show(cls, forecaster: ForecasterRow, caller: KeyRow) -> Self:
        path = f"/v1/forecasters/{forecaster.id}"
        parts = ["links", "embeddings", "snapshots", "report"]
        if forecaster.options["variant"] == "events":
            parts = ["links", "scores", "report", *["edges"] * bool(forecaster.dataset_id)]
        links = {"self": path} | {part: f"{path}/{part}" for part in parts}
        job_id = forecaster.job_id if caller.role == "owner" else None
        if job_id:
            links["job"] = f"/v1/jobs/{job_id}"
        return cls.of(forecaster, job_id=job_id, links=links)


class FormatQuery(Request):
    format: EdgeFormat | None = Field(None, description=f"json by default. {OVERRIDES_ACCEPT}")


class TableQuery(FormatQuery):
    node: str | None = Field(None, description="Only for this node.")


class LinksQuery(TableQuery):
    top: int = Field(
        20, ge=1, le=TOP_OVERALL, description=f"At most {TOP_OF_NODE} for one node.", examples=[10]
    )
    new: bool = Field(False, description="Only links that no snapshot has had.")
    preview: bool = Field(
        False, description=f"Log it as a preview. It needs a top of at most {MOST_PREVIEWED}."
    )

    @model_validator(mode="after")
    def _preview_is_small(self) -> Self:
        if self.preview and self.top > MOST_PREVIEWED:
            raise explained(f"A preview needs a top of at most {MOST_PREVIEWED}.")
        return self


class EmbeddingsQuery(TableQuery):
    snapshot: int = Field(-1, description="Counted from 0, or from the end if negative.")


class Link(Answer):
    source: str
    target: str
    score: float = Field(description="For hybrid and events, a chance.")
    new: bool = Field(description="Whether no snapshot has had it.")


class LinksOut(Answer):
    links: list[Link] = Field(description="The likeliest first.")


class SnapshotsOut(Answer):
    snapshots: list[SnapshotFacts]
