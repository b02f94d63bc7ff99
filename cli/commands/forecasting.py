"""`tggan forecast`: train forecasters, score edges, and fetch links and embeddings."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tggan.cli.file_flags import EXISTING_FILE
from tggan.cli.flags import GivenOptions, flags
from tggan.cli.output import Json, say, say_json, say_list, say_table, say_to_stderr
from tggan.cli.remote import out_flag, remote, save_or_print, wait_flag
from tggan.model.options.forecasting import ForecastOptions

if TYPE_CHECKING:
    from tggan.client import Client
    from tggan.client.tables import RemoteTable


@click.group()
def forecast() -> None:
    """Forecast the next links, and embed nodes."""


@forecast.command("train")
@click.option("--dataset", help="Learn from this dataset's real rows.")
@click.option("--model", help="Learn from this model's synthetic output.")
@click.option("--name", help="The other forecast commands take it in place of the id.")
@flags("settings", ForecastOptions)
@wait_flag
@remote
def train(
    service: "Client",
    dataset: str | None,
    model: str | None,
    name: str | None,
    settings: GivenOptions,
    wait: bool,
    as_json: bool,
) -> None:
    """Train a forecaster."""
    if (dataset is None) == (model is None):
        raise click.UsageError("Give one of --dataset and --model.")
    source = service.dataset(dataset) if dataset else service.model(str(model)).wait()
    options: GivenOptions = {**settings, "name": name}
    forecaster = source.forecast(**options)
    say_to_stderr(f"Training {forecaster.id}, as the job {forecaster['job_id']}.")
    if wait:
        forecaster.wait()
    if as_json:
        say_json(forecaster.data)
    elif wait:
        _say_accuracy(forecaster.report())
        say(f"Next: tggan forecast links {forecaster.id}")


@forecast.command("list")
@remote
def list_forecasters(service: "Client", as_json: bool) -> None:
    """List forecasters."""
    fields = ["id", "name", "status", "dataset_id", "model_id"]
    say_list((each.data for each in service.forecasters()), fields, as_json)


@forecast.command()
@click.argument("forecaster")
@click.option("--top", type=int, default=20, show_default=True, help="How many.")
@click.option("--node", help="Only the links of this node.")
@click.option("--new", is_flag=True, help="Only links that were never seen before.")
@remote
def links(
    service: "Client", forecaster: str, top: int, node: str | None, new: bool, as_json: bool
) -> None:
    """List the likeliest next links."""
    found = service.forecaster(forecaster).wait().links(top, node=node, new=new)
    say_list(found, ["source", "target", "score", "new"], as_json)


@forecast.command()
@click.argument("forecaster")
@click.argument("file", type=EXISTING_FILE)
@out_flag
@remote
def scores(service: "Client", forecaster: str, file: Path, out: Path | None, as_json: bool) -> None:
    """Score each source, target and time in FILE, with the events variant."""
    _save(service.forecaster(forecaster).wait().scores(file), out, as_json)


@forecast.command("add-edges")
@click.argument("forecaster")
@click.argument("file", type=EXISTING_FILE)
@remote
def add_edges(service: "Client", forecaster: str, file: Path, as_json: bool) -> None:
    """Let the events variant observe the edges in FILE."""
    extended = service.forecaster(forecaster).wait().add_edges(file)
    if as_json:
        say_json(extended.data)
    else:
        say("It has observed {edges:,} edges, up to {last}.".format_map(extended["summary"]))


@forecast.command()
@click.argument("forecaster")
@out_flag
@click.option("--snapshot", type=int, default=-1, help="From 0, or from the end if negative.")
@click.option("--node", help="Only this node.")
@remote
def embeddings(
    service: "Client",
    forecaster: str,
    out: Path | None,
    snapshot: int,
    node: str | None,
    as_json: bool,
) -> None:
    """Download the nodes' embeddings, by default those of the last snapshot."""
    _save(service.forecaster(forecaster).wait().embeddings(snapshot, node=node), out, as_json)


@forecast.command()
@click.argument("forecaster")
@remote
def report(service: "Client", forecaster: str, as_json: bool) -> None:
    """Compare its accuracy with simple baselines."""
    (say_json if as_json else _say_accuracy)(service.forecaster(forecaster).wait().report())


def _save(table: "RemoteTable", out: Path | None, as_json: bool) -> None:
    save_or_print(out, table.save, lambda file: table.write(file, "json" if as_json else "csv"))


def _say_accuracy(report: Json) -> None:
    measure, heading = "map", ["mean average precision", "all links"]
    if report["variant"] == "events":
        measure, heading = "mrr", ["mean reciprocal rank", "all edges"]
    say(report["verdict"])
    say_table(
        [*heading, "repeated", "new"],
        (
            [method.replace("_", " "), *(row[measure + kind] for kind in ("", "_repeated", "_new"))]
            for method, row in report["methods"].items()
        ),
    )
