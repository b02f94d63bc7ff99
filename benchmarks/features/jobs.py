"""The features whose cost follows the input: uploads, trainings, reports and forecasts.

A training's figure ends when its caller sees that it has, which is at most one poll later. Only
that much of the report that follows it is counted.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.features.workload import Workload

MOST_SECONDS_TO_PRIVATE_DATA = 60


def upload(workload: Workload) -> None:
    for interface in workload.interfaces:
        with workload.recorded("Upload", interface):
            dataset = interface.upload(workload.input)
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
    for interface in workload.job_interfaces if workload.can_be_private else []:
        dataset = workload.http.upload(workload.input)  # a dataset is measured only once
        with workload.recorded("Private measurement, stand-ins and one step", interface):
            interface.train(dataset, request)


def engine(name: str, workload: Workload) -> None:
    """The generation is of the default size, which is the input's."""
    dataset = workload.dataset["id"]
    for interface in workload.job_interfaces:
        with workload.recorded(f"Training, {name}", interface):
            workload.models[name] = interface.train(dataset, workload.arguments.training(name))
    model, request = workload.model(name), {"seed": workload.arguments.seed}
    workload.http.count_edges(model, request | {"samples": 1})  # a worker loads the model
    for interface in workload.job_interfaces:
        download = interface.downloads(model, request)["CSV"]
        with workload.recorded(f"Generation, {name}", interface):
            download()


def report(workload: Workload) -> None:
    model = workload.model()
    for interface in workload.job_interfaces:
        with workload.recorded("Report", interface):
            interface.report(model)


def forecaster(workload: Workload) -> None:
    dataset, made = workload.dataset["id"], []
    for interface in workload.job_interfaces:
        with workload.recorded("Forecaster", interface):
            made.append(interface.forecast(dataset, workload.arguments.forecasting()))
    for interface in workload.interfaces:
        with workload.recorded("Links", interface):
            interface.links(made[0])
    for interface in workload.interfaces:
        with workload.recorded("Embeddings", interface):
            interface.embeddings(made[0])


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
