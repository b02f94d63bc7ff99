"""Every error as an RFC 9457 problem document."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

MEDIA_TYPE = "application/problem+json"


class Fault(BaseModel):
    field: str | None = Field(description="The parameter or JSON field, with dots for nesting.")
    detail: str


class ProblemOut(BaseModel):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, and the fix.")
    field: str | None = Field(None, description="The parameter or JSON field that settles it.")
    errors: list[Fault] = Field([], description="Each fault of a request that is not valid.")
    proposals: list[dict[str, str]] = Field(
        [], description="Sets of parameters, each of which would settle the refusal."
    )
    meanings: list[str] = Field([], description="What each proposal reads, where that is clear.")
    columns: list[str] = Field([], description="The columns of a file that was refused.")
    lines: list[int] = Field([], description="Where in that file the fault is.")
    links: dict[str, str] = Field({}, description="Calls that help.")
    request_id: str = Field(description="Finds this request in the service's log.")


class Problem(HTTPException):
    """Raise it to answer with a problem document. `detail` gives the cause and the fix."""

    def __init__(
        self,
        status: int,
        detail: str,
        field: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        **members: Any,
    ) -> None:
        """`members` are further fields of `ProblemOut`."""
        super().__init__(status, detail, headers)
        self.members = {"field": field, **members}

    def response(self, request_id: str) -> Response:
        document = ProblemOut(
            title=HTTPStatus(self.status_code).phrase,
            status=self.status_code,
            detail=self.detail,
            request_id=request_id,
            **self.members,
        )
        # json.dumps escapes what a message quotes from a request, even if that is not valid text.
        body = json.dumps({key: value for key, value in document.model_dump().items() if value})
        return Response(body + "\n", self.status_code, self.headers, MEDIA_TYPE)


def invalid(faults: Sequence[Fault]) -> Problem:
    """All of a request's faults together."""
    return Problem(422, " ".join(fault.detail for fault in faults), faults[0].field, errors=faults)


def retry_after(seconds: int) -> dict[str, str]:
    return {"Retry-After": str(seconds)}
