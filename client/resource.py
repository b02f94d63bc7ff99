"""Base classes of the service's resources, and waiting for their jobs."""

import time
from typing import Any, Literal, Self

from tggan.client.connection import Connection, Json
from tggan.client.errors import JobError
from tggan.client.progress import work_bar

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

TITLES = {
    "train": "Training",
    "measure": "Measuring",
    "report": "Reporting",
    "count": "Counting",
    "forecast": "Forecasting",
    "generate": "Generating",
}


class Resource:
    """`data` is the service's last answer about it, whose fields are also `resource["name"]`."""

    def __init__(self, connection: Connection, data: Json) -> None:
        self._connection, self.data = connection, data
        self._path: str = data["links"]["self"]
        self.id: str = data["id"]

    def __getitem__(self, field: str) -> Any:
        return self.data[field]

    def __repr__(self) -> str:
        known = (name for name in ("id", "name", "version", "status") if name in self.data)
        return f"{type(self).__name__}({', '.join(f'{name}={self[name]!r}' for name in known)})"

    def refresh(self) -> Self:
        self.data |= self._connection.call("GET", self._path)
        return self

    def delete(self) -> None:
        self._connection.call("DELETE", self._path)


class _Work(Resource):
    @property
    def status(self) -> Status:
        status: Status = self["status"]
        return status


class Job(_Work):
    def cancel(self) -> Self:
        self.data = self._connection.call("POST", f"{self._path}/cancel")
        return self

    def wait(self, timeout: float | None = None) -> Self:
        """Raises `JobError` unless it succeeds. After a `TimeoutError` the job goes on."""
        if self.status == "succeeded":
            return self
        started = time.monotonic()
        with work_bar(TITLES.get(self["kind"], "Working"), self._connection.progress) as show:
            while self.status in ("queued", "running"):
                show(self["progress"], self._note())
                waited = time.monotonic() - started
                if timeout is not None and waited >= timeout:
                    raise TimeoutError(f"{self.id} is still {self.status} after {timeout:g} s.")
                time.sleep(min(0.1 + waited / 30, 2))
                self.refresh()
            if self.status in ("failed", "cancelled"):
                ending = "failed" if self.status == "failed" else "was cancelled"
                raise JobError(f"The job {self.id} {ending}. {self['error'] or ''}".strip())
        return self

    def _note(self) -> str:
        if self.status == "queued":
            return "waiting for a worker"
        left = self["seconds_left"]
        about = "" if left is None else f", about {left:.0f} s left"
        return f"{self['stage'] or 'starting'}{about}"


class Product(_Work):
    """A resource that a job makes: a model, a forecaster or a stored result."""

    def job(self) -> Job:
        return Job(self._connection, self._connection.call("GET", f"/v1/jobs/{self['job_id']}"))

    def wait(self, timeout: float | None = None) -> Self:
        """Until it can be used. Raises as `Job.wait` does."""
        if self.status == "succeeded":
            return self
        if self["job_id"] is None:
            raise JobError(f"{self.id} was never finished, and its job has been deleted.")
        self.job().wait(timeout)
        return self.refresh()
