"""Queue and read a model's report."""

from tggan.store.backend.database import Database
from tggan.store.errors import ConflictError
from tggan.store.queue import jobs
from tggan.store.records import models
from tggan.store.tables import UNFINISHED, DatasetRow, Json, ModelRow, ReportRow


def add(db: Database, model_id: str, options: Json, key_id: str | None = None) -> ReportRow:
    report = db.get(ReportRow, model_id) or ReportRow(model_id=model_id)
    report.job, report.options = jobs.add(db, "report", model_id, key_id), options
    db.add(report)
    db.flush()
    return report


def remake(db: Database, model: ModelRow, options: Json, key_id: str | None = None) -> ReportRow:
    """Queue a new report in place of any that is under way. The last one stays until then."""
    models.trained_folder(model)
    if model.dataset_id is None:
        raise ConflictError("A report needs the model's dataset, which has been deleted.")
    db.find(DatasetRow, model.dataset_id, lock=True)
    jobs.cancel_all(db, [model.id], "Another report was asked for.")
    return add(db, model.id, options, key_id)


def read(db: Database, model: ModelRow) -> bytes:
    """The latest report as JSON, or a ConflictError that says why there is none."""
    models.trained_folder(model)
    report = db.find(ReportRow, model.id)
    if report.file:
        return db.store.files.get(report.file)
    if report.job and report.job.status in UNFINISHED:
        raise ConflictError("The report is being made. Wait for its job.", report.job_id)
    cause = report.job.error if report.job else None
    raise ConflictError(
        f"The model has no report. {cause or 'Its job was stopped.'}", report.job_id
    )
