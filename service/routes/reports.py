"""Routes for a model's report. It has figures of real rows, so only owners see it."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from tggan.model.core.stored import from_json
from tggan.model.evaluation.page import render
from tggan.model.evaluation.report import Report
from tggan.service.dependencies import Owner, Storage
from tggan.service.http.idempotency import Create
from tggan.service.http.negotiation import choose_format
from tggan.service.http.pages import PAGE_ANSWER, page_response
from tggan.service.http.routing import make_router
from tggan.service.lookups import ModelReference, find_model
from tggan.service.schemas.jobs import JobOut
from tggan.service.schemas.models import ReportRequest
from tggan.store.backend.database import Database
from tggan.store.records import reports
from tggan.store.records.events import record

router = make_router("/v1/models", "models")

FORMATS = {"application/json": "json", "text/html": "html"}


@router.get(
    "/{id}/report",
    response_model=Report,
    responses=PAGE_ANSWER,
)
def get_report(
    reference: ModelReference,
    request: Request,
    owner: Owner,
    store: Storage,
    format: Annotated[Literal["json", "html"] | None, Query(description="json by default.")] = None,
) -> Response:
    """Get fidelity and leak figures, as JSON or as one page. It comes soon after the model."""
    with store.read() as db:
        report = reports.read(db, find_model(db, owner, reference))
    if (format or choose_format(request, FORMATS)) == "json":
        return Response(report, media_type="application/json")
    return page_response(render(from_json(Report, report)))


@router.post("/{id}/report", status_code=202)
def remake_report(
    reference: ModelReference, owner: Owner, create: Create, request: ReportRequest | None = None
) -> JobOut:
    """Make the report again. The last one stays until the job has succeeded."""
    options = request.model_dump() if request else {}

    def add(db: Database) -> JobOut:
        create.admit_job(db)
        model = find_model(db, owner, reference)
        job = reports.remake(db, model, options, owner.id).job
        assert job is not None
        record(db, owner.name, "model.report_requested", model.id, **options)
        return JobOut.show(job, owner)

    return create.once(JobOut, add)
