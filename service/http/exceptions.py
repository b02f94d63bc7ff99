"""Map each exception to a problem document."""

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tggan.model.errors import InputError, TooLargeError
from tggan.service.http.problems import Problem, invalid, retry_after
from tggan.service.http.validation import MOST_FAULTS, SEND_JSON, describe, nearest
from tggan.store.errors import (
    ConflictError,
    DiskFullError,
    GenerationError,
    NotFoundError,
    UnavailableError,
)
from tggan.store.records.measurements import BudgetError

DOCS = {"docs": "/docs"}
FILE_GONE = (
    "A stored file was deleted or replaced during the call. Try again. If this lasts, check that "
    "TGGAN_STORAGE_URL is the storage of this database."
)


def as_problem(error: BaseException | None, request: Request) -> Problem | None:
    """None for an unexpected error, whose text is not for the client."""
    match error:
        case Problem():
            return error
        case RequestValidationError():
            return invalid([describe(each) for each in error.errors()[:MOST_FAULTS]])
        case InputError():
            status = 413 if isinstance(error, TooLargeError) else 422
            return Problem(status, str(error), **vars(error))
        case NotFoundError():
            return Problem(404, str(error))
        case BudgetError():
            return Problem(409, str(error), "epsilon", links={"populations": "/v1/populations"})
        case ConflictError(job_id=str(job_id)):
            job = f"/v1/jobs/{job_id}"
            detail = f"{error} The job is at {job}."
            return Problem(409, detail, links={"job": job}, headers={"Location": job})
        case ConflictError():
            return Problem(409, str(error))
        case DiskFullError():
            return Problem(507, str(error))
        case UnavailableError() | GenerationError():
            return Problem(503, str(error), links={"ready": "/readyz"}, headers=retry_after(2))
        case FileNotFoundError():
            return Problem(503, FILE_GONE, headers=retry_after(1))
        case ClientDisconnect():
            return Problem(400, "The connection closed before the answer. Send the call again.")
        case HTTPException():
            return _from_the_framework(error, request)
    return None


def _from_the_framework(error: HTTPException, request: Request) -> Problem:
    paths = request.app.openapi()["paths"]
    if error.status_code == 404:
        path = request.scope["path"]
        match = nearest(path, paths)
        hint = f"Did you mean {match}?" if match else "/docs lists the calls."
        return Problem(404, f"There is no such address. {hint}", links=DOCS)
    if error.status_code == 405:
        # The router names only the methods of the first route that fits the path.
        operations = paths.get(getattr(request.scope.get("route"), "path", None), ["get"])
        allowed = ", ".join(method.upper() for method in operations)
        detail = f"This address does not take {request.method}. Use {allowed}."
        return Problem(405, detail, links=DOCS, headers={"Allow": allowed})
    if error.status_code == 400:
        return Problem(400, f"The body is not JSON in UTF-8, or is nested too deep. {SEND_JSON}")
    return Problem(error.status_code, error.detail, headers=error.headers)
