"""Responses for jobs and events."""

from datetime import datetime
from typing import Any, Self

from pydantic import Field

from tggan.service.schemas.base import Answer, Links, with_example
from tggan.store.records.events import ids_in
from tggan.store.tables import UNFINISHED, EventRow, JobRow, KeyRow, Kind, Status

# What each kind of job works on, and where its result is under that.
SUBJECTS: dict[Kind, tuple[str, str]] = {
    "train": ("model", "edges"),
    "measure": ("model", "edges"),
    "report": ("model", "report"),
    "count": ("model", "counts"),
    "forecast": ("forecaster", "links"),
    "generate": ("generation", "download"),
}
FOR_CONSUMERS = "It did not finish. Ask again, or give an owner this job's id."


class JobOut(Answer):
    id: str = with_example("job_15c4fe14f79b56065ced")
    kind: Kind
    subject_id: str = with_example(
        "model_051514e9c7740358330e", "The model, forecaster or generation that it works on."
    )
    key_id: str | None = Field(None, description="The key that asked for it, if any did.")
    key_name: str | None = Field(None, description="That key's name.", examples=["planning"])
    status: Status
    progress: float = with_example(0.4, "From 0 to 1.")
    stage: str | None = with_example("training", "What it is doing.")
    seconds_left: float | None = with_example(12.5, "An estimate, once there is one.")
    losses: dict[str, float] = with_example({"held_out": 7.9})
    error: str | None = Field(description="Why it failed or was stopped.")
    attempt: int = Field(description="How often a worker has started it.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    links: Links

    @classmethod
    def show(cls, job: JobRow, caller: KeyRow) -> Self:
        subject, result = SUBJECTS[job.kind]
        links = {"self": f"/v1/jobs/{job.id}", subject: f"/v1/{subject}s/{job.subject_id}"}
        if job.status in UNFINISHED:
            links["cancel"] = f"{links['self']}/cancel"
        elif job.status == "succeeded":
            links[result] = f"{links[subject]}/{result}"
        error = job.error if caller.role == "owner" or not job.error else FOR_CONSUMERS
        return cls.of(job, error=error, links=links)


class EventOut(Answer):
    id: int
    created_at: datetime
    actor: str = with_example("owner", "The name of the key that acted.")
    action: str = with_example("model.released")
    subject: str = with_example(
        "model_051514e9c7740358330e", "The id or name of what was acted on."
    )
    details: dict[str, Any] = with_example({"to": ["planning"], "basis": "differential_privacy"})
    names: dict[str, str] = with_example(
        {"model_051514e9c7740358330e": "city@1"}, "The name of each id here, also if it is deleted."
    )

    @classmethod
    def show(cls, event: EventRow, names: dict[str, str]) -> Self:
        return cls.of(event, names={each: names[each] for each in ids_in(event) if each in names})
