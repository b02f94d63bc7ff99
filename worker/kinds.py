"""What each kind of job does. Imports are late, so that a worker is heard before torch loads."""

from collections.abc import Callable

from tggan.store.tables import Kind
from tggan.worker.attempt import Attempt

WRITES_TO: dict[Kind, str] = {
    "train": "models",
    "report": "models",
    "forecast": "forecasters",
    "generate": "generations",
}


def do(attempt: Attempt, serve_a_stream: Callable[[], object]) -> None:
    match attempt.job.kind:
        case "train":
            from tggan.worker.training import train

            train(attempt)
        case "report":
            from tggan.worker.reporting import report

            report(attempt)
        case "forecast":
            from tggan.worker.forecasting import forecast

            forecast(attempt)
        case "generate":
            from tggan.worker.joining import join

            join(attempt, serve_a_stream)
