"""Requests and responses for streams and stored results."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tggan.model.generation.plan import Plan
from tggan.model.options.generation import EdgeFormat, GenerationOptions
from tggan.model.writing import Format
from tggan.service.schemas.base import Answer, Links, example, explained, fields_of, with_example
from tggan.store.tables import GenerationRow, Status

OVERRIDES_ACCEPT = "It overrides the Accept header."
MOST_PREVIEWED = 10


class GenerationFields(fields_of(GenerationOptions)):  # type: ignore[misc]
    """What streams and stored results both take."""


class EdgesQuery(GenerationFields):
    format: Literal[EdgeFormat, "numeric"] | None = Field(
        None,
        description=f"csv by default. numeric is Parquet of numbers alone. {OVERRIDES_ACCEPT}",
        examples=["csv"],
    )
    preview: bool = Field(
        False, description=f"Log it as a preview. It needs samples, of at most {MOST_PREVIEWED}."
    )

    @model_validator(mode="after")
    def _preview_is_small(self) -> Self:
        if self.preview and not 0 < (self.samples or 0) <= MOST_PREVIEWED:
            raise explained(f"A preview needs samples, of at most {MOST_PREVIEWED}.")
        return self


class GraphsQuery(GenerationFields):
    format: Literal["ndjson", "json"] | None = Field(
        None, description=f"A graph on each line by default, or one array. {OVERRIDES_ACCEPT}"
    )


class GenerationRequest(GenerationFields):
    model_config = example(model_id="city@latest", start="2025-01-01", end="2025-01-31", scale=10)

    model_id: str = Field(description="An id, name@3 or name@latest.", max_length=200)
    format: Format = Field(
        "csv", description="graphs has a node-link graph on each line, and graphs_json an array."
    )


class GenerationOut(Answer):
    """A stored result."""

    id: str = with_example("generation_8d2d22d4ebf07acf7b84")
    model_id: str = with_example("model_051514e9c7740358330e")
    job_id: str | None = with_example("job_15c4fe14f79b56065ced")
    key_id: str | None = Field(None, description="The key that asked for it, if any did.")
    key_name: str | None = Field(None, description="That key's name.", examples=["planning"])
    status: Status
    progress: float = Field(description="From 0 to 1.")
    format: Format
    seed: int
    options: GenerationOptions
    edges: int = Field(description="How many have been made so far.")
    size: int | None = Field(description="Its bytes, once it is whole.")
    created_at: datetime
    expires_at: datetime | None = Field(description="When it will be deleted.")
    links: Links

    @classmethod
    def show(cls, generation: GenerationRow, **more: Any) -> Self:
        path, job = f"/v1/generations/{generation.id}", generation.job
        links = {"self": path, "download": f"{path}/download"}
        return cls.of(
            generation,
            progress=job.progress if job else float(generation.status == "succeeded"),
            seed=generation.options["seed"],
            links=links | ({"job": f"/v1/jobs/{job.id}"} if job else {}),
            **more,
        )


class NewGenerationOut(GenerationOut):
    typical_windows: int = Field(description="How many lie outside the period that was learned.")
    note: str | None


def typical_note(plan: Plan) -> str | None:
    if not plan.typical_windows:
        return None
    return (
        f"Windows outside the period that the model learned: {plan.typical_windows}. They are "
        "typical ones, with no season or holiday of their own."
    )
