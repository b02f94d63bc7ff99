"""Build the FastAPI application."""

from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from tggan.service import web
from tggan.service.dependencies import Service
from tggan.service.http import openapi
from tggan.service.http.middleware import RequestMiddleware, reraise
from tggan.service.limits import Limits
from tggan.service.routes import (
    counts,
    datasets,
    edges,
    events,
    forecasters,
    generations,
    jobs,
    keys,
    models,
    operations,
    populations,
    releases,
    reports,
)
from tggan.store import sweep
from tggan.store.backend.database import Store
from tggan.store.backend.retry import retry_at_startup
from tggan.store.records.keys import provide_owner_key

DESCRIPTION = """Private synthetic temporal graphs. An **owner** uploads an edge list, trains a \
model, reads its report and releases it. A **consumer** streams synthetic edges from the models \
released to their key.

Send `Authorization: Bearer KEY`. Each answer has `links` to the calls that can come next, and \
each error is an RFC 9457 problem document that names the cause and the fix."""

ROUTERS = (
    datasets.router,
    models.router,
    reports.router,
    jobs.router,
    edges.router,
    counts.router,
    generations.router,
    forecasters.router,
    releases.router,
    keys.router,
    keys.ticket_router,
    populations.router,
    events.router,
    operations.router,
    web.router,
)


def create_app(store: Store) -> FastAPI:
    """Also writes owner.key on the first start.

    Pass the store of `pool.embedded`, which has migrated it, so that new work wakes its workers.
    """
    service = Service(store, Limits())
    retry_at_startup(provide_owner_key, store)
    retry_at_startup(sweep.fail_lost_results, store)
    app = FastAPIOffline(
        title="tggan",
        version=version("tggan"),
        description=DESCRIPTION,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.service = service
    for router in ROUTERS:
        app.include_router(router)
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, reraise)
    app.add_middleware(RequestMiddleware, metrics=service.metrics)
    describe = app.openapi
    app.openapi = cache(lambda: openapi.complete(describe()))  # type: ignore[method-assign]
    return app
