"""`tggan synthesize` and `evaluate`, which work on files with no server."""

import gc
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from tggan.cli.file_flags import (
    EXISTING_FILE,
    NEW_FILE,
    check_nodes,
    dry_run_flag,
    format_flag,
    node_column_flags,
    nodes_flag,
    population_flag,
    public_flag,
    refuse_overwrite,
)
from tggan.cli.flags import GivenOptions, checked, engine_flag, flags
from tggan.cli.output import json_flag, say, say_json
from tggan.cli.summaries import describe_privacy, say_dataset, say_node_table, say_verdict
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import NodeColumns, ReadOptions
from tggan.model.options.training import ENGINE_OPTIONS, TrainingOptions


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("--out", type=NEW_FILE, help="Where the synthetic edges go.")
@format_flag
@click.option("--report", type=NEW_FILE, help="Also write the quality report, as .html or .json.")
@dry_run_flag
@click.option("--name", help="The model's name. By default, the file's.")
@flags("reading", ReadOptions, rename={"start": "data_start", "end": "data_end"})
@nodes_flag
@public_flag
@node_column_flags
@population_flag
@flags("privacy", PrivacyOptions)
@flags("training", TrainingOptions)
@engine_flag
@flags("generation", GenerationOptions, rename={"seed": None})
@json_flag
def synthesize(
    file: Path,
    out: Path | None,
    format: Any,
    report: Path | None,
    dry_run: bool,
    reading: GivenOptions,
    privacy: GivenOptions,
    training: GivenOptions,
    engine_options: GivenOptions,
    generation: GivenOptions,
    as_json: bool,
    **others: Any,
) -> None:
    """Train on FILE and write synthetic edges, with no server.

    The model and its privacy cost are kept in TGGAN_HOME, as if the service had trained it.
    --seed serves both training and generation.
    """
    refuse_overwrite([file, others["nodes"]], [out, report])
    check_nodes(others["nodes"], others["nodes_public"])
    others["node_columns"] = checked(NodeColumns, others["node_columns"])
    training_options = checked(TrainingOptions, training)
    options: GivenOptions = {
        "reading": checked(ReadOptions, reading),
        "privacy": checked(PrivacyOptions, privacy),
        "options": checked(ENGINE_OPTIONS[training_options.engine], engine_options),
        "generation": checked(GenerationOptions, {**generation, "seed": training_options.seed}),
    }

    if dry_run:
        seen = _preview(
            file,
            options["reading"],
            others["nodes"],
            others["nodes_public"],
            others["node_columns"],
        )
        (say_json if as_json else say_dataset)(seen)
        return
    if out is None:
        raise click.UsageError("Name the file to write, such as --out synthetic.csv.")

    gc.set_threshold(100_000)  # by default, the collector walks torch over and over as it loads
    from tggan.client.files import format_of
    from tggan.client.progress import work_bar
    from tggan.worker import inline

    with work_bar("Working", None) as show:
        made = inline.synthesize(
            file,
            out,
            format=format_of(out, format),
            training=training_options,
            report=report is not None,
            on_progress=lambda progress: show(progress.share, progress.stage),
            **options,
            **others,
        )
    if report is not None:
        _save_report(made.report, report)
    guarantee = made.model.guarantee
    if as_json:
        done: dict[str, object] = {
            "model_id": made.model.id,
            "edges": made.edges,
            "seed": made.seed,
        }
        done["release"] = asdict(made.release)
        say_json({**done, "guarantee": guarantee, "dataset": asdict(made.summary)})
        return
    say_dataset(asdict(made.summary))
    if made.node_table:
        say_node_table(asdict(made.node_table), others["nodes_public"])
    say(describe_privacy(guarantee["epsilon"] if guarantee else None, asdict(made.release)))
    say(f"Wrote {made.edges:,} synthetic edges to {out}, with seed {made.seed}.")
    say(f"The model is kept as {made.model.name}@{made.model.version}.")


@click.command()
@click.argument("real", type=EXISTING_FILE)
@click.argument("synthetic", type=EXISTING_FILE)
@click.option(
    "--out",
    type=NEW_FILE,
    default="report.html",
    show_default=True,
    help="Where the report goes, as .html or .json.",
)
@click.option(
    "--held-out",
    type=EXISTING_FILE,
    help="Real rows that the generator never saw. They add the membership test.",
)
@nodes_flag
@flags("reading", ReadOptions)
@json_flag
def evaluate(
    real: Path,
    synthetic: Path,
    out: Path,
    held_out: Path | None,
    nodes: Path | None,
    reading: GivenOptions,
    as_json: bool,
) -> None:
    """Make the quality report for any two files, whichever tool made them."""
    refuse_overwrite([real, synthetic, held_out, nodes], [out])
    options = checked(ReadOptions, reading)

    from tggan.model.evaluation.evaluate import evaluate_files

    report = evaluate_files(real, synthetic, options, nodes=nodes, held_out=held_out)
    _save_report(report, out)
    if as_json:
        say_json(asdict(report))
    else:
        say_verdict(asdict(report))
        say(f"The full report is in {out}.")


def _preview(
    file: Path, reading: ReadOptions, nodes: Path | None, public: bool, columns: NodeColumns
) -> dict[str, Any]:
    from tggan.model.reading.edge_list import read_upload
    from tggan.model.reading.node_table import read_nodes
    from tggan.store.records.datasets import new_secret, node_fields

    upload = read_upload(file, reading, secret := new_secret())
    if nodes is None:
        return asdict(upload.summary)
    dataset = read_nodes(nodes, upload.dataset, public, columns, secret=secret)
    return asdict(upload.summary) | node_fields(dataset.node_list)


def _save_report(report: Any, path: Path) -> None:
    from tggan.client.files import whole_file
    from tggan.model.core.stored import to_json
    from tggan.model.evaluation.page import render

    with whole_file(path) as file:
        file.write(to_json(report) if path.suffix.lower() == ".json" else render(report).encode())
