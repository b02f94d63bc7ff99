"""Give each request an id, a log line, metrics and, if it fails, a problem document."""

import re
import secrets
import time
from contextlib import suppress
from typing import NoReturn

import structlog
from anyio import to_thread
from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tggan.service.http.exceptions import as_problem
from tggan.service.http.problems import Problem
from tggan.service.metrics import Metrics
from tggan.store.errors import UnavailableError
from tggan.store.records import tickets

log = structlog.get_logger("tggan.api")

SAFE_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
UNEXPECTED = "The service failed. Try again, or give its operator this request_id."
STOPPED = "The browser cancelled it, or lost the connection."


async def reraise(_: Request, error: Exception) -> NoReturn:
    """Replaces the framework's exception handlers, so that the middleware sees all errors."""
    raise error


class RequestMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, began, status = Request(scope), time.perf_counter(), None
        whole, failure = False, None
        given = request.headers.get("x-request-id", "")
        request_id = given if SAFE_ID.fullmatch(given) else secrets.token_hex(8)

        async def observed(message: Message) -> None:
            nonlocal status, whole
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_headers(scope, request_id)]
            await send(message)
            whole = message["type"] == "http.response.body" and not message.get("more_body")

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                await self._app(scope, receive, observed)
            except Exception as error:
                if status is None:
                    failure = _problem_of(error, request)
                    await failure.response(request_id)(scope, receive, observed)
                else:  # the server breaks an unfinished answer off
                    failure = _broken_download(error, request)
            finally:
                self._log_request(request, status or 499, time.perf_counter() - began)
            if hasattr(request.state, "ticket_id"):
                stopped = None if whole else Problem(400, STOPPED)
                await to_thread.run_sync(_close_ticket, request, failure or stopped)
        return None

    def _log_request(self, request: Request, status: int, seconds: float) -> None:
        """A query can hold a ticket or a row's value, and a path any text: neither is kept."""
        route = getattr(request.scope.get("route"), "path", "other")
        self._metrics.count_request(request.method, route, status, seconds)
        key = getattr(request.state, "key", None)
        log.info(
            "request",
            method=request.method,
            route=route,
            status=status,
            milliseconds=round(seconds * 1000, 1),
            key_id=key and key.id,
        )


def _problem_of(error: Exception, request: Request) -> Problem:
    problem = as_problem(error, request)
    if problem is None:
        log.error("request failed", exc_info=error)
    return problem or Problem(500, UNEXPECTED)


def _broken_download(error: Exception, request: Request) -> Problem:
    """Starlette wraps some of the errors that come after an answer has begun."""
    if problem := as_problem(error, request) or as_problem(error.__cause__, request):
        log.warning("download broken", cause=problem.status_code)
    else:
        log.error("download broken", exc_info=error)
    return problem or Problem(500, UNEXPECTED)


def _close_ticket(request: Request, problem: Problem | None) -> None:
    cause = {"status": problem.status_code, "detail": problem.detail} if problem else None
    with suppress(UnavailableError), request.app.state.service.store.write() as db:
        tickets.close(db, request.state.ticket_id, cause)


def _headers(scope: Scope, request_id: str) -> list[tuple[bytes, bytes]]:
    private = [(b"cache-control", b"no-store")] if scope["path"].startswith("/v1/") else []
    return [
        (b"x-request-id", request_id.encode()),
        (b"x-content-type-options", b"nosniff"),
        *private,
    ]
