"""`tggan counts`."""

from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from tggan.cli.flags import GivenOptions, flags
from tggan.cli.output import say_json, say_to_stderr
from tggan.cli.remote import out_flag, remote, save_or_print
from tggan.model.options.counts import CountsFormat, CountsOptions

if TYPE_CHECKING:
    from tggan.client import Client


@click.command()
@click.argument("model")
@out_flag
@click.option(
    "--format",
    type=click.Choice(get_args(CountsFormat)),
    help="By default the file's suffix decides.",
)
@flags("request", CountsOptions)
@remote
def counts(
    service: "Client",
    model: str,
    out: Path | None,
    format: CountsFormat | None,
    request: GivenOptions,
    as_json: bool,
) -> None:
    """Count MODEL's edges by group, each with a 90% interval for the real count."""
    found = service.model(model).wait()
    table, printed = found.counts(**request), format or ("json" if as_json else "csv")
    save_or_print(
        out, lambda path: table.save(path, format), lambda file: table.write(file, printed)
    )
    if out and as_json:
        say_json({"model": found.reference, "file": str(out)})
    elif out:
        say_to_stderr(f"Saved {out} from {found.reference}.")
