"""Answers that are one HTML page, which may run no script and load nothing."""

from typing import Any

from fastapi.responses import HTMLResponse

PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
PAGE_ANSWER: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/html": {"schema": {"type": "string"}}}}
}


def page_response(page: str) -> HTMLResponse:
    return HTMLResponse(page, headers={"Content-Security-Policy": PAGE_POLICY})
