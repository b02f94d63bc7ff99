"""The client's exceptions."""

from typing import Any


class TgganError(Exception):
    """The base of the client's errors. Its text gives the cause and the fix."""


class ProblemError(TgganError):
    """The service refused a call or failed at it. `document` is its RFC 9457 answer.

    `field` is the option at fault. For a refused file, each of `proposals` would settle it.
    """

    def __init__(self, status: int, document: dict[str, Any]) -> None:
        super().__init__(status, document)
        self.status, self.document = status, document
        self.field: str | None = document.get("field")
        self.proposals: list[dict[str, str]] = document.get("proposals", [])

    def __str__(self) -> str:
        request_id = self.status >= 500 and self.document.get("request_id")
        return str(self.document["detail"]) + (f" ({request_id})" if request_id else "")


class UnreachableError(TgganError):
    """The service did not answer, or a download broke off and could not go on."""


class JobError(TgganError):
    """A job that was waited for failed or was cancelled."""


class MissingKeyError(TgganError):
    """There is no key to call with."""


class UsageError(TgganError, ValueError):
    """A call that cannot be made as it was given."""
