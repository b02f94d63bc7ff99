"""Check the key, rate, role and query of each /v1 request before its body is read."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any, get_origin

from anyio import to_thread
from fastapi import APIRouter, Request, Response, Security, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.datastructures import QueryParams

from tggan.service.dependencies import any_role, service_of
from tggan.service.http.authentication import authenticate
from tggan.service.http.bodies import as_json
from tggan.service.http.problems import Fault, Problem, invalid
from tggan.service.http.validation import MOST_FAULTS, unknown

BEARER = HTTPBearer(scheme_name="key", description="An owner or consumer key.", auto_error=False)


class GuardedRoute(APIRoute):
    """Needs an owner's key, unless the endpoint has a `Caller` parameter."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        for_consumers = any(each.call is any_role for each in self.dependant.dependencies)
        roles = ["owner", "consumer"] if for_consumers else ["owner"]
        self.openapi_extra = {**(self.openapi_extra or {}), "x-roles": roles}
        repeatable = {
            parameter.alias: get_origin(parameter.field_info.annotation) in (tuple, list)
            for parameter in get_flat_params(self.dependant)
            if not isinstance(parameter.field_info, params.Path | params.Header)
        }

        async def guard(request: Request) -> Response:
            service = await service_of(request)
            request.state.key = await to_thread.run_sync(authenticate, request, service.store)
            if not hasattr(request.state, "ticket_id"):  # making the ticket was counted
                await service.rates.admit(request.state.key.id)
            if request.state.key.role != "owner" and not for_consumers:
                detail = "Only an owner key can make this call. GET /v1/models lists yours."
                raise Problem(403, detail, links={"models": "/v1/models"})
            _check_address(request, repeatable, self.body_field is not None)
            if self.body_field:
                request = as_json(request, service.limits)
            response = await handle(request)
            if response.status_code == 204:
                del response.headers["content-type"]
            return response

        return guard


def _check_address(request: Request, repeatable: Mapping[str, bool], takes_json: bool) -> None:
    if "\0" in request.scope["path"]:
        raise Problem(404, "No address holds a NUL character. Check the id.")
    query = QueryParams(request.scope["query_string"])
    faults = []
    for name in list(query)[: len(repeatable) + MOST_FAULTS]:
        if name not in repeatable:
            hint = " This call takes its settings in a JSON body." if takes_json else ""
            faults.append(Fault(field=name, detail=unknown("parameter", name, repeatable) + hint))
        elif len(query.getlist(name)) > 1 and not repeatable[name]:
            faults.append(Fault(field=name, detail=f"{name} is given twice. Give it once."))
        elif "\0" in query[name]:
            faults.append(Fault(field=name, detail=f"{name} has a NUL character. Remove it."))
    if faults:
        raise invalid(faults)


def make_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(
        prefix=prefix, tags=[tag], route_class=GuardedRoute, dependencies=[Security(BEARER)]
    )
