"""Add errors, file responses and curl examples to the OpenAPI document."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from tggan.service.http.problems import MEDIA_TYPE, ProblemOut

Json = dict[str, Any]

SCHEMAS = "#/components/schemas/"
ADDRESS = "http://127.0.0.1:8000"

ERRORS = {
    400: "The body is malformed.",
    401: "The key is missing, unknown, expired or revoked.",
    403: "Only an owner key can make this call.",
    404: "There is no such thing, or this key may not see it.",
    406: "No format fits the Accept header.",
    408: "The body stalled.",
    409: "Not in this state: a job has not succeeded, a name is taken, or the budget is spent.",
    413: "The request is past a limit.",
    416: "The range lies outside the file.",
    422: "A parameter, a field or the file is not valid.",
    429: "This key makes too many calls, or has too many jobs, uploads or streams.",
    503: "The database, the storage or the workers are down.",
    507: "The disk is full.",
}


def file_answer(
    media_types: Iterable[str], headers: Mapping[str, str] | None = None
) -> dict[int | str, Json]:
    """The `responses` of a route that answers with a file."""
    described = {
        name: {"description": text, "schema": {"type": "string"}}
        for name, text in (headers or {}).items()
    }
    content: Json = {media_type.partition(";")[0]: {} for media_type in media_types}
    return {200: {"description": "The file.", "content": content, "headers": described}}


def complete(document: Json) -> Json:
    """Put problem documents in place of the framework's errors, and an example in each call."""
    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = ProblemOut.model_json_schema(ref_template=SCHEMAS + "{model}")
    schemas |= problem.pop("$defs") | {"Problem": problem}
    content = {MEDIA_TYPE: {"schema": {"$ref": SCHEMAS + "Problem"}}}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for status in _errors(path, method, operation):
                operation["responses"][str(status)] = {
                    "description": ERRORS[status],
                    "content": content,
                }
            command = _curl(path, method, operation, schemas)
            operation["description"] += f"\n\nFor example:\n\n```\n{command}\n```"
            operation["x-codeSamples"] = [{"lang": "Shell", "label": "curl", "source": command}]
    return document


def _errors(path: str, method: str, operation: Json) -> list[int]:
    if "security" not in operation:
        return {"/metrics": [401], "/readyz": [503]}.get(path, [])
    names = {parameter["name"] for parameter in operation.get("parameters", [])}
    has_body, has_id = "requestBody" in operation, "{" in path
    under_id = has_id and not path.endswith("}")
    applies = {
        400: has_body,
        403: operation["x-roles"] == ["owner"],
        404: has_id or has_body,
        406: "format" in names,
        408: has_body,
        409: method != "get" or under_id,
        413: has_body,
        416: "Range" in names,
        507: method != "get" or under_id,
    }
    return [status for status in ERRORS if applies.get(status, True)]


def _curl(path: str, method: str, operation: Json, schemas: Json) -> str:
    query = []
    for parameter in operation.get("parameters", []):
        name, examples = parameter["name"], parameter["schema"].get("examples")
        if parameter["in"] == "path":
            path = path.replace(f"{{{name}}}", str(examples[0]) if examples else "$ID")
        elif parameter["in"] == "query" and examples:
            query.append(f"{name}={examples[0]}")
    words = ["curl"] if method == "get" else ["curl", "-X", method.upper()]
    words.append(f'"{ADDRESS}{path}{"?" if query else ""}{"&".join(query)}"')
    if "security" in operation:
        words.append('-H "Authorization: Bearer $TGGAN_KEY"')
    bodies = operation.get("requestBody", {}).get("content", {})
    if body := bodies.get("application/json"):
        schema = body["schema"].get("anyOf", [body["schema"]])[0]
        body["example"] = schemas[schema["$ref"].removeprefix(SCHEMAS)]["examples"][0]
        words.append(f"-d '{json.dumps(body['example'])}'")
    elif bodies:
        words.append("--data-binary @stops.csv" if method == "put" else "--data-binary @trips.csv")
    return " ".join(words)
