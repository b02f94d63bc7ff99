"""Run a job by its kind. Imports are lazy, since only some kinds need torch."""

from tggan.store.tables import Kind
from tggan.worker.jobs.attempt import Attempt
from tggan.worker.jobs.joining import GenerationWorker, join

WRITES_TO: dict[Kind, str] = {
    "train": "models",
    "measure": "models",
    "report": "models",
    "count": "models",
    "forecast": "forecasters",
    "generate": "generations",
}


def run(attempt: Attempt, worker: GenerationWorker) -> None:
    match attempt.job.kind:
        case "train":
            from tggan.worker.jobs.training import train

            train(attempt)
        case "measure":
            from tggan.worker.jobs.helping import help_measure

            help_measure(attempt)
        case "report":
            from tggan.worker.jobs.reporting import report

            report(attempt)
        case "count":
            from tggan.worker.jobs.counting import count

            count(attempt)
        case "forecast":
            from tggan.worker.jobs.forecasting import forecast

            forecast(attempt)
        case "generate":
            join(attempt, worker)
