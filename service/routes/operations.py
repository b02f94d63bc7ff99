"""Liveness, readiness and metrics, which need no key."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from tggan.service.dependencies import App, Storage
from tggan.service.http.authentication import authenticate
from tggan.service.http.openapi import file_answer
from tggan.service.http.problems import Fault, Problem, retry_after
from tggan.service.schemas.base import Answer, example
from tggan.store import health
from tggan.store.errors import UnavailableError

router = APIRouter(tags=["operations"])


class HealthOut(Answer):
    model_config = example(status="ok", parts={"database": "ok", "generate_workers": "ok"})

    status: str = "ok"
    parts: dict[str, str]


@router.get("/healthz")
async def check_liveness() -> HealthOut:
    """Say that this process answers, whatever else is down."""
    return HealthOut(parts={"api": "ok"})


@router.get("/readyz")
def check_readiness(store: Storage) -> HealthOut:
    """Check the database, storage, disks, broker and workers. 503 names what is down."""
    parts = health.problems(store)
    if down := [Fault(field=part, detail=cause) for part, cause in parts.items() if cause]:
        detail = " ".join(dict.fromkeys(fault.detail for fault in down))
        names = ", ".join(str(fault.field) for fault in down)
        raise Problem(503, f"Down: {names}. {detail}", errors=down, headers=retry_after(1))
    return HealthOut(parts=dict.fromkeys(parts, "ok"))


@router.get("/metrics", response_class=Response, responses=file_answer(["text/plain"]))
def get_metrics(request: Request, service: App) -> Response:
    """Get this process's requests, and the installation's queues and workers, for Prometheus.

    With an owner key, also job times and edges generated, which hint at the size of real data.
    """
    for_owner = False
    if "authorization" in request.headers:
        with suppress(UnavailableError):  # the metrics matter most while the database is down
            for_owner = authenticate(request, service.store).role == "owner"
    text = service.metrics.text(service.store, for_owner)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
