"""Send HTTP requests, with retries and idempotency keys."""

import itertools
import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from tggan.client.access import find_key, find_url, is_local
from tggan.client.errors import ProblemError, UnreachableError

Json = dict[str, Any]

BUSY = (429, 502, 503, 504)
LONGEST_PAUSE = 30
# The service answers an upload only when it has read all of it, which can take minutes.
TIMEOUT = httpx.Timeout(900, connect=10)


class Connection:
    def __init__(
        self, url: str | None, key: str | None, retries: int, progress: bool | None
    ) -> None:
        self.url, self.retries, self.progress = find_url(url), retries, progress
        self._reached = False
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {find_key(key, self.url)}"},
            timeout=TIMEOUT,
            trust_env=not is_local(self.url),  # a proxy must not see a local call's key
        )

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, **request: Any) -> Json:
        response = self.send(method, path, **request)
        return dict(response.json()) if response.content else {}

    def pages(self, path: str, **params: Any) -> Iterator[Json]:
        page = self.call("GET", path, params=params)
        yield from page["items"]
        while page["next"]:
            page = self.call("GET", page["next"])
            yield from page["items"]

    def send(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        stream: bool = False,
        **body: Any,
    ) -> httpx.Response:
        """A successful response. Every try of a POST has the same token, so it acts only once."""
        token = {"Idempotency-Key": str(uuid.uuid4())} if method == "POST" else {}
        given = {name: value for name, value in (params or {}).items() if value is not None}
        for failures in itertools.count():
            request = self._http.build_request(
                method, path, params=given or None, headers={**token, **(headers or {})}, **body
            )
            try:
                response = self._http.send(request, stream=stream)
                if not response.is_success:
                    response.read()
            except httpx.TransportError as error:
                # A service that answered before may be restarting. Any other is the wrong address.
                absent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                if failures == self.retries or (absent and not self._reached):
                    raise self._unreachable(error) from error
                pause(failures)
                continue
            self._reached = True
            deleted_before = failures and (method, response.status_code) == ("DELETE", 404)
            if response.is_success or deleted_before:
                break
            if response.status_code not in BUSY or failures == self.retries:
                raise self._problem(response)
            pause(failures, response.headers.get("Retry-After", ""))
        return response

    def _unreachable(self, error: Exception) -> UnreachableError:
        return UnreachableError(
            f"No answer from {self.url} ({error}). Start the service with `tggan serve`, or give "
            "its address in TGGAN_URL."
        )

    def _problem(self, response: httpx.Response) -> ProblemError:
        if response.headers.get("Content-Type", "").startswith("application/problem+json"):
            return ProblemError(response.status_code, response.json())
        detail = (
            f"{self.url} answered {response.status_code} {response.reason_phrase}, and not as "
            "tggan does. Check the address, and any proxy in front of the service."
        )
        return ProblemError(response.status_code, {"detail": detail})


def pause(failures: int, asked: str = "") -> None:
    time.sleep(min(int(asked) if asked.isdecimal() else 0.25 * 2**failures, LONGEST_PAUSE))
