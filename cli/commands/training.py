"""`tggan upload`, `nodes`, `train` and `report`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tggan.cli.file_flags import (
    EXISTING_FILE,
    FILE_OR_STDIN,
    NEW_FILE,
    check_nodes,
    dry_run_flag,
    node_column_flags,
    nodes_flag,
    opened,
    population_flag,
    public_flag,
)
from tggan.cli.flags import GivenOptions, engine_flag, flags
from tggan.cli.output import say, say_json, say_to_stderr
from tggan.cli.remote import remote, wait_flag
from tggan.cli.summaries import describe_cost, say_dataset, say_node_table, say_verdict
from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.reading import NodeColumns, ReadOptions
from tggan.model.options.training import TrainingDates, TrainingOptions

if TYPE_CHECKING:
    from tggan.client import Client


@click.command()
@click.argument("files", metavar="FILE...", type=FILE_OR_STDIN, nargs=-1, required=True)
@click.option("--name", help="By default, the first file's name.")
@dry_run_flag
@flags("reading", ReadOptions)
@nodes_flag
@public_flag
@node_column_flags
@population_flag
@remote
def upload(
    service: "Client",
    files: tuple[Path, ...],
    name: str | None,
    dry_run: bool,
    reading: GivenOptions,
    nodes: Path | None,
    nodes_public: bool,
    node_columns: GivenOptions,
    population: str,
    as_json: bool,
) -> None:
    """Upload an edge list, and see how it was read.

    Several files, or a zip of them, become one dataset. - is standard input.
    """
    check_nodes(nodes, nodes_public)
    options: GivenOptions = {**reading, "name": name, "population": population}
    file, *later = map(opened, files)
    if dry_run and later:
        raise click.UsageError("--dry-run takes one file, which may be a zip of several.")
    if dry_run:
        (say_json if as_json else say_dataset)(service.preview(file, **options))
        return
    dataset = service.upload(file, *later, **options)
    if nodes:
        try:
            dataset.set_nodes(nodes, public=nodes_public, **node_columns)
        except Exception:
            dataset.delete()  # the command can then simply be run again
            raise
    if as_json:
        say_json(dataset.data)
    else:
        say_dataset(dataset.data)
        say(f"Stored as {dataset['name']}. Next: tggan train {dataset.id}")


@click.command()
@click.argument("dataset")
@click.argument("file", type=EXISTING_FILE, required=False)
@click.option("--public", is_flag=True, help="Anyone may know the table, so private models use it.")
@click.option("--remove", is_flag=True, help="Remove the table. Earlier models keep it.")
@flags("columns", NodeColumns)
@dry_run_flag
@remote
def nodes(
    service: "Client",
    dataset: str,
    file: Path | None,
    public: bool,
    remove: bool,
    columns: GivenOptions,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Give DATASET a table of all nodes from FILE, or see or remove the one that it has."""
    if (remove and file) or ((public or dry_run or columns) and not file):
        raise click.UsageError("Give FILE, with --public or --dry-run, or else --remove alone.")
    found = service.dataset(dataset)
    if file and dry_run:
        table = found.preview_nodes(file, public=public, **columns)
    else:
        if file:
            found.set_nodes(file, public=public, **columns)
        elif remove:
            found.remove_nodes()
        table, public = found["node_table"], found["nodes_public"]
    if as_json:
        say_json({"node_table": table, "nodes_public": public})
    elif table:
        say_node_table(table, public)
    else:
        say(f"The node table of {found['name']} has {found['listed_nodes'] or 'no'} nodes.")


@click.command()
@click.argument("dataset")
@click.option("--name", help="By default the dataset's. A name in use gets its next version.")
@click.option("--dry-run", is_flag=True, help="Only say what it would cost.")
@flags("settings", PrivacyOptions, TrainingOptions, TrainingDates)
@engine_flag
@wait_flag
@remote
def train(
    service: "Client",
    dataset: str,
    name: str | None,
    dry_run: bool,
    settings: GivenOptions,
    engine_options: GivenOptions,
    wait: bool,
    as_json: bool,
) -> None:
    """Train a model on DATASET, given by name or id."""
    options: GivenOptions = {**settings, "name": name, "options": engine_options}
    if dry_run:
        cost = service.dataset(dataset).cost(**options)
        say_json(cost) if as_json else say(describe_cost(cost["privacy"]))
        return
    model = service.dataset(dataset).train(**options)
    say_to_stderr(describe_cost(model["privacy"]))
    say_to_stderr(
        f"Training {model.reference}. To look in later: tggan jobs {model['job_id']} --wait"
    )
    if wait:
        model.wait()
    if as_json:
        say_json(model.data)
    elif wait:
        say(f"{model.reference} is ready. Next: tggan report {shlex.quote(model.reference)}")


@click.command()
@click.argument("model")
@click.option("--out", type=NEW_FILE, help="Save the whole report, as .html or .json.")
@click.option("--again", is_flag=True, help="Make the report anew.")
@click.option("--forecast", is_flag=True, help="Make it anew, with the accuracy of link forecasts.")
@remote
def report(
    service: "Client", model: str, out: Path | None, again: bool, forecast: bool, as_json: bool
) -> None:
    """Read a model's verdict: what it is good for, and whether to release it."""
    found = service.model(model).wait()
    if again or forecast:
        found.remake_report(forecast=forecast).wait()
    (say_json if as_json else say_verdict)(found.report())
    if out:
        say_to_stderr(f"The full report is in {found.save_report(out)}.")
    elif not as_json:
        say("For the figures and plots, add --out report.html. To share the model: tggan release")
