"""The features whose cost follows the input: uploads, trainings, reports and forecasts.

A training's figure ends when its caller sees that it has, which is at most one poll later. Only
that much of the report that follows it is counted.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.features.trial import Trial

MOST_SECONDS_TO_PRIVATE_DATA = 60


def upload(trial: Trial) -> None:
    for interface in trial.interfaces:
        with trial.recorded("Upload", interface):
            dataset = interface.upload(trial.input)
        trial.keep(dataset)


def other_requests(trial: Trial) -> None:
    """How long an upload keeps other callers waiting."""
    tggan, waits = trial.http.tggan, []
    other = tggan.client(tggan.key)
    other.get("/v1/keys/me").raise_for_status()
    with ThreadPoolExecutor(1) as thread, trial.measured():
        uploading = thread.submit(trial.http.upload, trial.input)
        while True:
            waits.append(other.get("/v1/keys/me").raise_for_status().elapsed.total_seconds())
            if uploading.done():
                break
            time.sleep(0.02)
    uploading.result()
    what = f"The slowest other request during an upload of {trial.input.name}"
    trial.figures.add(what, 1000 * max(waits), "ms")


def measurement(trial: Trial) -> None:
    """No call measures without training, so the training takes one step."""
    request = trial.choices.training("private") | {"options": {"max_steps": 1}}
    for interface in trial.job_interfaces if trial.can_be_private else []:
        dataset = trial.http.upload(trial.input)  # a dataset is measured only once
        with trial.recorded("Private measurement, stand-ins and one step", interface):
            interface.train(dataset, request)


def engine(name: str, trial: Trial) -> None:
    """The generation is of the default size, which is the input's."""
    dataset = trial.dataset["id"]
    for interface in trial.job_interfaces:
        with trial.recorded(f"Training, {name}", interface):
            trial.models[name] = interface.train(dataset, trial.choices.training(name))
    model, request = trial.model(name), {"seed": trial.choices.seed}
    trial.http.count_edges(model, request | {"samples": 1})  # a worker loads the model
    for interface in trial.job_interfaces:
        download = interface.downloads(model, request)["CSV"]
        with trial.recorded(f"Generation, {name}", interface):
            download()


def report(trial: Trial) -> None:
    model = trial.model()
    for interface in trial.job_interfaces:
        with trial.recorded("Report", interface):
            interface.report(model)


def forecaster(trial: Trial) -> None:
    dataset, made = trial.dataset["id"], []
    for interface in trial.job_interfaces:
        with trial.recorded("Forecaster", interface):
            made.append(interface.forecast(dataset, trial.choices.forecasting()))
    for interface in trial.interfaces:
        with trial.recorded("Links", interface):
            interface.links(made[0])
    for interface in trial.interfaces:
        with trial.recorded("Embeddings", interface):
            interface.embeddings(made[0])


def private(trial: Trial) -> None:
    """The main job, with every default. The report runs beside the download, as it does in use."""
    if not trial.can_be_private:
        return
    http, choices = trial.http, trial.choices
    with trial.measured() as cost:
        model = http.train(http.upload(trial.input), choices.training("private"))
        http.count_edges(model, {"seed": choices.seed})
    what = f"A private model of {trial.input.name}, from upload to the end of its first download"
    trial.figures.add(what, cost.seconds, "s", MOST_SECONDS_TO_PRIVATE_DATA)
