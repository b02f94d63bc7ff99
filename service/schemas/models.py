"""Responses for models and releases. Consumers get separate classes, so no owner field leaks."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field

from tggan.model.options.reading import Unit
from tggan.model.options.training import EngineChoice, TrainingDates
from tggan.model.privacy.accounting.budget import Quote
from tggan.model.privacy.release.gate import Basis, Ruling
from tggan.model.privacy.release.statement import Statement
from tggan.service.schemas.base import (
    Answer,
    Links,
    Name,
    Request,
    example,
    fields_of,
    with_example,
)
from tggan.service.schemas.description import Description
from tggan.store.backend.database import Database
from tggan.store.records import releases
from tggan.store.records.measurements import MeasurementSpec
from tggan.store.tables import KeyRow, ModelRow, ReleaseRow, Status

LearnsFrom = Literal["real_rows", "private_stand_ins"]


class ModelOut(Answer):
    """A model, as a consumer sees it."""

    id: str = with_example("model_051514e9c7740358330e")
    name: str = with_example("city")
    version: int = with_example(1)
    engine: EngineChoice = Field(description="auto gives way to the engine that it chose.")
    status: Status
    learns_from: LearnsFrom
    epsilon: float | None = with_example(3, "Null where it learns from the real rows.")
    created_at: datetime
    description: Description | None = Field(
        None, description="Once it is trained. Lists leave it out."
    )
    links: Links

    @classmethod
    def show(cls, model: ModelRow, **more: Any) -> Self:
        epsilon = MeasurementSpec.of(model).request.epsilon if model.privacy else None
        return cls.of(model, epsilon=epsilon, links=cls._links(model), **more)

    @classmethod
    def _links(cls, model: ModelRow) -> dict[str, str]:
        path = f"/v1/models/{model.id}"
        names = ("edges", "graphs", "counts", "nodes", "release")
        parts = {part: f"{path}/{part}" for part in names}
        return {"self": path, **parts, "generations": "/v1/generations"}


class OwnModelOut(ModelOut):
    """A model, as an owner sees it."""

    dataset_id: str | None = with_example(
        "dataset_3f9c1a7e5b2d8046c1aa", "Null once the dataset is deleted."
    )
    job_id: str | None = with_example("job_15c4fe14f79b56065ced")
    personal: bool = Field(description="Whether its dataset has a person column.")
    training: dict[str, Any] = Field(description="Its settings, with the seed that was used.")
    options: dict[str, Any] = Field(description="The settings of its engine.")
    dates: TrainingDates | None = Field(None, description="The dates that it learns from.")
    delta: float | None = Field(None, description="As it was asked for. Null for the real rows.")
    audit: bool = Field(False, description="Whether people were kept out for the leak audit.")
    stopped: str | None = with_example(
        "converged", "converged, max_seconds, max_steps or diverged."
    )
    seconds: float | None = Field(description="How long it trained.")
    device: str | None
    released_to: list[str] = with_example(["planning"], "The names of the keys that may use it.")
    release: Ruling | None = Field(
        None, description="The terms of its release, once it is trained. Lists leave it out."
    )
    release_warning: str | None = Field(
        None, description="Why a release that an earlier version allowed would now be stopped."
    )

    @classmethod
    def show(cls, model: ModelRow, **more: Any) -> Self:
        ending = {
            name: (model.history or {}).get(name) for name in ("stopped", "seconds", "device")
        }
        asked = MeasurementSpec.of(model).request if model.privacy else None
        privacy = {"delta": asked.delta, "audit": asked.audit} if asked else {}
        return super().show(model, **ending, **privacy, **more)

    @classmethod
    def _links(cls, model: ModelRow) -> dict[str, str]:
        links = super()._links(model) | {"report": f"/v1/models/{model.id}/report"}
        if model.job_id:
            links["job"] = f"/v1/jobs/{model.job_id}"
        if model.dataset_id:
            links["dataset"] = f"/v1/datasets/{model.dataset_id}"
        return links


class NewModelOut(OwnModelOut):
    privacy: Quote | None = Field(description="What it costs. Null for the real rows.")


class CostOut(Answer):
    """What a training would do. Nothing has been started or spent."""

    engine: EngineChoice
    learns_from: LearnsFrom
    privacy: Quote | None = Field(description="What it would cost. Null for the real rows.")
    links: Links


def learns_from(quote: Quote | None) -> LearnsFrom:
    return "private_stand_ins" if quote else "real_rows"


def show_model(db: Database, model: ModelRow, caller: KeyRow, **more: Any) -> ModelOut:
    if caller.role == "owner":
        return OwnModelOut.show(
            model,
            released_to=releases.recipients(db, model),
            release=releases.ruling(db, model) if more.get("description") else None,
            release_warning=releases.warning(db, model),
            **more,
        )
    return ModelOut.show(model, **more)


class ReportRequest(Request):
    model_config = example(forecast=True)

    forecast: bool = Field(
        False, description="Add the accuracy of link forecasts that learn from synthetic data."
    )


class ReleaseRequest(Request):
    model_config = example(to=["planning"])

    to: list[Name] = Field(
        min_length=1,
        max_length=1000,
        description="The names of all the consumer keys that may use the model from now on.",
    )
    replaces: list[Name] | None = Field(
        None,
        max_length=1000,
        description="The model's `released_to`, as you last read it. If that has changed since, "
        "the answer is 409 and nothing is done, so that access which was removed does not return.",
    )
    basis: Basis | None = Field(
        None,
        description="not_personal releases a model of real rows. With it you declare that its "
        "nodes are not people, and that its rows are not people's movements.",
    )
    unit: Unit | None = Field(
        None, description="Confirms what a private model protects. Needed unless it is a person."
    )


class StatementOut(fields_of(Statement, base=Answer)):  # type: ignore[misc]
    """Why a model may be shared, what is not protected, and what its data is good for."""

    model_id: str = with_example("model_051514e9c7740358330e")
    model: str = with_example("city@1", "Its name and version.")
    released_at: datetime
    links: Links

    @classmethod
    def show(cls, model: ModelRow, release: ReleaseRow, **more: Any) -> Self:
        path = f"/v1/models/{model.id}"
        return cls.of(  # type: ignore[no-any-return]
            release,
            **release.statement,
            model=f"{model.name}@{model.version}",
            released_at=release.created_at,
            links={
                "self": f"{path}/release",
                "page": f"{path}/release?format=html",
                "model": path,
                "edges": f"{path}/edges",
            },
            **more,
        )


class ReleaseOut(StatementOut):
    """The statement, as an owner sees it."""

    to: list[str] = with_example(["planning"])
    released_by: str = with_example("owner")
