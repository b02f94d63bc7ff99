"""The job that makes a trained model's report."""

from dataclasses import replace

from tggan.model.core.progress import Progress
from tggan.model.core.stored import to_json
from tggan.model.evaluation.evaluate import evaluate_model
from tggan.model.evaluation.verdict import Origin, with_ruling
from tggan.store.records import datasets, models, releases
from tggan.store.tables import Json, ReportRow
from tggan.worker.jobs import measuring, model_cache
from tggan.worker.jobs.attempt import Attempt


def report(attempt: Attempt) -> None:
    store, job = attempt.store, attempt.job
    attempt.report(Progress(0.0, "evaluating"))
    with store.read() as db:
        model = models.get(db, job.subject_id)
        options = db.find(ReportRow, model.id).options
        ruling = releases.ruling(db, model)
    dataset, share = datasets.sample(store, model)
    synthesizer = model_cache.load(store, models.trained_folder(model))
    private = model.privacy is not None
    made = evaluate_model(
        dataset,
        synthesizer,
        private=private,
        held_out=measuring.held_out(store, model, dataset) if private else None,
        title=f"{model.name}@{model.version}",
        origin=replace(_origin(model.guarantee), real_share=share),
    )
    made = with_ruling(made, ruling)
    if options.get("forecast"):
        from tggan.model.forecasting.synthetic import forecast_transfer  # it loads torch

        made = replace(made, forecast=forecast_transfer(dataset, synthesizer, attempt))
    name = f"models/{model.id}/report-{job.id}-{job.attempt}.json"
    store.files.put(name, to_json(made))
    with attempt.finish() as db:
        row = db.find(ReportRow, model.id, lock=True)
        if earlier := row.file:
            db.after_commit.append(lambda: store.files.delete(earlier))
        row.file = name


def _origin(guarantee: Json | None) -> Origin:
    if guarantee is None:
        return Origin()
    return Origin(guarantee["epsilon"], guarantee["unit"], guarantee["accuracy"].get("other_node"))
