"""Flags and the connection, for commands that call a service."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import click

from tggan.cli.file_flags import NEW_FILE
from tggan.cli.flags import Command
from tggan.cli.output import json_flag

url_flag = click.option("--url", help="The service's address. By default, TGGAN_URL.")
wait_flag = click.option(
    "--wait/--no-wait", default=True, help="Whether to stay until the job ends. By default it does."
)


def _file_or_none(context: click.Context, flag: click.Parameter, out: Path | None) -> Path | None:
    return None if out == Path("-") else out


out_flag = click.option(
    "--out", type=NEW_FILE, callback=_file_or_none, help="By default, standard output."
)


def remote(command: Command) -> Command:
    """Passes a `Client` as the first argument, and `as_json`.

    The key has no flag, since other users of a machine can read a command line.
    """

    @functools.wraps(command)
    def connect(url: str | None, **arguments: Any) -> None:
        from tggan.client import Client

        with Client(url) as service:
            command(service, **arguments)

    return url_flag(json_flag(connect))


def save_or_print(
    out: Path | None, save: Callable[[Path], object], write: Callable[[IO[bytes]], None]
) -> None:
    """To a file or, with none named, to standard output."""
    if out is None:
        write(sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        save(out)
