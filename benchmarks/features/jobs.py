"""The features whose cost follows the input: uploads, trainings, reports and forecasts.

A training's figure ends when its caller sees that it has, which is at most one poll later. Only
that much of the report that follows it is counted.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.features.workload import Workload

MOST_SECONDS_TO_PRIVATE_DATA = 60


def upload(workload: Workload) -> None:
    with workload.recorded("Upload"):
        dataset = workload.http.upload(workload.input)
    workload.keep(dataset)


def other_requests(workload: Workload) -> None:
    """How long an upload keeps other callers waiting."""
    tggan, waits = workload.http.tggan, []
    other = tggan.client(tggan.key)
    other.get("/v1/keys/me").raise_for_status()
    with ThreadPoolExecutor(1) as thread, workload.measured():
        uploading = thread.submit(workload.http.upload, workload.input)
        while True:
            waits.append(other.get("/v1/keys/me").raise_for_status().elapsed.total_seconds())
            if uploading.done():
                break
            time.sleep(0.02)
    uploading.result()
    what = f"The slowest other request during an upload of {workload.input.name}"
    workload.figures.add(what, 1000 * max(waits), "ms")


def measurement(workload: Workload) -> None:
    """No call measures without training, so the training takes one step."""
    request = workload.arguments.training("private") | {"options": {"max_steps": 1}}
    if workload.can_be_private:
        dataset = workload.http.upload(workload.input)  # a dataset is measured only once
        with workload.recorded("Private measurement, stand-ins and one step"):
            workload.http.train(dataset, request)


def engine(name: str, workload: Workload) -> None:
    """The generation is of the default size, which is the input's."""
    http, dataset = workload.http, workload.dataset["id"]
    with workload.recorded(f"Training, {name}"):
        model = workload.models[name] = http.train(dataset, workload.arguments.training(name))
    request = {"seed": workload.arguments.seed}
    http.count_edges(model, request | {"samples": 1})  # a worker loads the model
    with workload.recorded(f"Generation, {name}"):
        http.count_edges(model, request)


def report(workload: Workload) -> None:
    model = workload.model()
    with workload.recorded("Report"):
        workload.http.report(model)


def forecaster(workload: Workload) -> None:
    http, dataset = workload.http, workload.dataset["id"]
    with workload.recorded("Forecaster"):
        made = http.forecast(dataset, workload.arguments.forecasting())
    with workload.recorded("Links"):
        http.links(made)
    with workload.recorded("Embeddings"):
        http.embeddings(made)


def private(workload: Workload) -> None:
    """The main job, with every default. The report runs beside the download, as it does in use."""
    if not workload.can_be_private:
        return
    http, arguments = workload.http, workload.arguments
    with workload.measured() as cost:
        model = http.train(http.upload(workload.input), arguments.training("private"))
        http.count_edges(model, {"seed": arguments.seed})
    what = f"A private model of {workload.input.name}, from upload to the end of its first download"
    workload.figures.add(what, cost.seconds, "s", MOST_SECONDS_TO_PRIVATE_DATA)
