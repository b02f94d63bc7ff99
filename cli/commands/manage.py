"""`tggan datasets`, `models`, `jobs`, `generations` and `delete`."""

from itertools import islice
from typing import TYPE_CHECKING

import click

from tggan.cli.output import say, say_json, say_list, say_to_stderr
from tggan.cli.remote import remote
from tggan.cli.summaries import say_dataset, say_model

if TYPE_CHECKING:
    from tggan.client import Client

JOB_FIELDS = ["id", "kind", "subject_id", "key_name", "status", "progress", "stage", "error"]

limit_flag = click.option(
    "--limit", type=click.IntRange(1), help="List only this many of the newest."
)


@click.command()
@click.argument("dataset", required=False)
@limit_flag
@remote
def datasets(service: "Client", dataset: str | None, limit: int | None, as_json: bool) -> None:
    """List datasets, or see how one was read."""
    if dataset:
        (say_json if as_json else say_dataset)(service.dataset(dataset).data)
        return
    fields = ["id", "name", "edges", "nodes", "people", "created_at"]
    say_list((each.data for each in islice(service.datasets(), limit)), fields, as_json)


@click.command()
@click.argument("model", required=False)
@limit_flag
@remote
def models(service: "Client", model: str | None, limit: int | None, as_json: bool) -> None:
    """List the models that your key may use, or describe one."""
    if model:
        (say_json if as_json else say_model)(service.model(model).data)
        return
    fields = ["name", "version", "status", "engine", "learns_from", "epsilon", "id"]
    listed = [each.data for each in islice(service.models(), limit)]
    say_list(listed, fields, as_json)
    for each in listed:
        if each.get("release_warning"):
            say_to_stderr(f"{each['name']}@{each['version']}: {each['release_warning']}")


@click.command()
@click.argument("job", required=False)
@click.option("--wait", is_flag=True, help="Stay until JOB ends, and exit with 1 if it fails.")
@click.option("--cancel", is_flag=True, help="Stop JOB.")
@limit_flag
@remote
def jobs(
    service: "Client", job: str | None, wait: bool, cancel: bool, limit: int | None, as_json: bool
) -> None:
    """List jobs, or follow or cancel one."""
    if job is None:
        if wait or cancel:
            raise click.UsageError("Name the job. `tggan jobs` lists them.")
        say_list((each.data for each in islice(service.jobs(), limit)), JOB_FIELDS, as_json)
        return
    found = service.job(job)
    if cancel:
        found.cancel()
    elif wait:
        found.wait()
    say_json(found.data) if as_json else say_list([found.data], JOB_FIELDS, as_json)


@click.command()
@limit_flag
@remote
def generations(service: "Client", limit: int | None, as_json: bool) -> None:
    """List stored results."""
    fields = ["id", "model_id", "key_name", "status", "format", "size", "expires_at"]
    say_list((each.data for each in islice(service.generations(), limit)), fields, as_json)


@click.command()
@click.argument("kind", type=click.Choice(["dataset", "model", "forecaster", "generation"]))
@click.argument("reference")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@remote
def delete(service: "Client", kind: str, reference: str, yes: bool, as_json: bool) -> None:
    """Delete something, with its files."""
    found = getattr(service, kind)(reference)
    if not yes:
        click.confirm(f"Delete {found!r} for good?", abort=True, err=True)
    found.delete()
    say_json({"deleted": found.id}) if as_json else say(f"Deleted {found.id}.")
