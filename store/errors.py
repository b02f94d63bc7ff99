"""The store's exceptions. Each message names the cause and the fix."""


class StoreError(Exception):
    """The base of the errors below."""


class NotFoundError(StoreError):
    def __init__(self, kind: str, name: str) -> None:
        super().__init__(f'There is no {kind} "{name}". It may have been deleted.')


class ConflictError(StoreError):
    """The thing is not in a state for this. `job_id` is the job that decides it, if any."""

    def __init__(self, message: str, job_id: str | None = None) -> None:
        super().__init__(message)
        self.job_id = job_id


class UnavailableError(StoreError):
    """Something that the call needs is down. The same call may work later."""


class DatabaseDownError(UnavailableError):
    def __init__(self, message: str = "The database does not answer. Try again shortly.") -> None:
        super().__init__(message)


class DiskFullError(UnavailableError):
    def __init__(self, message: str = "The disk is full. Free some space, and try again.") -> None:
        super().__init__(message)


class GenerationError(StoreError):
    """A stream cannot be completed. The message is safe to show to a consumer."""


class LeaseLostError(StoreError):
    """The work was cancelled or has passed to another worker, so nothing more may be written."""
