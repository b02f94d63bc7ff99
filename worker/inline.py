"""From a file to a synthetic file with no server: the same store, ledger and jobs, in process."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import select

from tggan.model.core.progress import Progress
from tggan.model.core.stored import from_json, to_json
from tggan.model.engines.devices import one_thread
from tggan.model.errors import InputError
from tggan.model.evaluation.report import Report
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import NodeColumns, ReadOptions
from tggan.model.options.training import EngineOptions, TrainingOptions
from tggan.model.parts.changing import digest_of
from tggan.model.privacy.release.gate import Ruling
from tggan.model.reading import Summary, read_nodes
from tggan.model.reading.edge_list import Upload, read_upload
from tggan.model.reading.node_table import NodeTable
from tggan.model.time import parse_bound
from tggan.model.writing import SUFFIXES, Format
from tggan.store import sweep
from tggan.store.backend.database import Store
from tggan.store.backend.migrate import migrate
from tggan.store.errors import ConflictError
from tggan.store.queue import jobs
from tggan.store.records import datasets, ledger, models, releases, reports
from tggan.store.records.names import checked_name, checked_population, name_of_file
from tggan.store.settings import Settings
from tggan.store.tables import ChargeRow, DatasetRow, ForecasterRow, ModelRow, ReportRow, new_id
from tggan.worker.runtime.in_process import LocalRunner


@dataclass(frozen=True)
class Synthesis:
    model: ModelRow
    summary: Summary
    edges: int
    seed: int
    report: Report | None
    release: Ruling  # what the model protects, and whether the service would release it
    node_table: NodeTable | None


def synthesize(
    file: Path | str,
    out: Path | str,
    *,
    reading: ReadOptions | None = None,
    training: TrainingOptions | None = None,
    options: EngineOptions | None = None,
    privacy: PrivacyOptions | None = None,
    generation: GenerationOptions | None = None,
    format: Format | None = None,
    nodes: Path | None = None,
    nodes_public: bool = False,
    node_columns: NodeColumns | None = None,
    name: str | None = None,
    population: str = ledger.DEFAULT_POPULATION,
    report: bool = False,
    settings: Settings | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Synthesis:
    """Train on `file`, and write synthetic edges to `out`, which appears only when it is whole.

    The dataset and the model stay in the store. The same file, read in the same way, is the same
    dataset, so a second private run with the same settings spends no more budget.
    """
    file, out = Path(file), Path(out)
    inputs, reading = [file, nodes] if nodes else [file], reading or ReadOptions()
    format, generation = format or _format_of(out), generation or GenerationOptions()
    name, population = None if name is None else checked_name(name), checked_population(population)
    spec = models.TrainingSpec(
        name, training or TrainingOptions(), options, privacy or PrivacyOptions()
    )
    with (
        _replacing(out, inputs) as target,
        _local_runner(settings or Settings(), on_progress) as runner,
    ):
        runner.report(Progress(0.0, "reading"))
        secret = datasets.new_secret()
        upload = read_upload(file, reading, secret)
        dataset, summary = upload.dataset, upload.summary
        if nodes:
            dataset = read_nodes(nodes, dataset, nodes_public, node_columns, secret=secret)
        for field, bound in (("start", generation.start), ("end", generation.end)):
            if bound:  # a mistyped date should not cost a training
                parse_bound(bound, dataset.layout.axis, field)
        named = [node_columns] if node_columns and node_columns != NodeColumns() else []
        digest = _digest(
            inputs, [dataset.options, dataset.layout, nodes_public, population, *named]
        )
        upload = replace(upload, dataset=dataset)
        row = _find(runner, digest) or _add(runner, upload, secret, file, population, digest)
        node_table = NodeTable.of(dataset.node_list) if dataset.node_list else None
        del dataset, upload
        with one_thread():
            try:
                model = runner.train(row.id, spec)
            except (InputError, ConflictError):
                _forget_if_unused(runner, row)
                raise
            made = _report(runner, model, wanted=report)
            plan = Plan(models.schema(runner.store, model), generation)
            edges = runner.generate(model, plan, format, target.write)
        with runner.store.read() as db:
            ruling = releases.ruling(db, model)
    return Synthesis(model, summary, edges, plan.seed, made, ruling, node_table)


@contextmanager
def _local_runner(
    settings: Settings, on_progress: Callable[[Progress], None] | None
) -> Iterator[LocalRunner]:
    with closing(Store(settings)) as store:
        migrate(store)
        sweep.expire(store)
        sweep.remove_orphans(store)
        with closing(LocalRunner(store, on_progress)) as runner:
            yield runner


def _format_of(out: Path) -> Format:
    suffix = ".ndjson" if out.suffix.lower() == ".jsonl" else out.suffix.lower()
    for format, own in SUFFIXES.items():
        if own == suffix:
            return format
    raise InputError(
        f'The name "{out.name}" does not say which format to write. End it with .csv, .json, '
        ".ndjson or .parquet, or give a format.",
        "format",
    )


@contextmanager
def _replacing(out: Path, inputs: list[Path]) -> Iterator[BinaryIO]:
    """Opened before the training, so that a place that cannot be written costs nothing."""
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is not a plain file. Give the name of the file to write.", "out")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is the real data. Write to another file.", "out")
    out = out.resolve()
    partial = out.with_name(f".{new_id('tggan')}.partial")
    try:
        target = partial.open("wb")
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}.", "out") from error
    try:
        with target:
            yield target
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)


def _digest(paths: list[Path], settings: list[object]) -> str:
    digest = hashlib.sha256(b"\n".join(map(to_json, settings)))
    for path in paths:
        digest.update(bytes.fromhex(digest_of(path)))
    return digest.hexdigest()


def _find(runner: LocalRunner, digest: str) -> DatasetRow | None:
    with runner.store.read() as db:
        return db.scalar(select(DatasetRow).where(DatasetRow.digest == digest).limit(1))


def _forget_if_unused(runner: LocalRunner, dataset: DatasetRow) -> None:
    """A refused request leaves no copy of the real rows."""
    with runner.store.write() as db:
        uses = (
            select(table).filter_by(dataset_id=dataset.id)
            for table in (ModelRow, ChargeRow, ForecasterRow)
        )
        if not any(db.scalar(use.limit(1)) for use in uses):
            datasets.delete(db, dataset.id, runner.actor)


def _add(
    runner: LocalRunner,
    upload: Upload,
    secret: bytes,
    file: Path,
    population: str,
    digest: str,
) -> DatasetRow:
    name = name_of_file(file.name)
    saved = datasets.save(runner.store, upload, secret, name, digest_of(file))
    with runner.store.write() as db:
        row = datasets.add(db, saved, name, runner.actor, population)
        row.digest = digest
    return row


def _report(runner: LocalRunner, model: ModelRow, wanted: bool) -> Report | None:
    with runner.store.write() as db:
        job_id = str(db.find(ReportRow, model.id).job_id)
        if not wanted:
            jobs.cancel_all(db, [model.id], "None was asked for.")
            return None
    runner.run_to_end(job_id)
    with runner.store.read() as db:
        return from_json(Report, reports.read(db, model))
