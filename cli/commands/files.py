"""`tggan files`: see, add and remove a dataset's files, or remove a person."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tggan.cli.file_flags import FILE_OR_STDIN, opened
from tggan.cli.flags import GivenOptions, flags
from tggan.cli.output import say, say_json, say_list, say_to_stderr
from tggan.cli.remote import remote
from tggan.cli.summaries import say_counts
from tggan.model.options.reading import SPELLING, ReadOptions

if TYPE_CHECKING:
    from tggan.client import Client

_SETTLED = {
    each.name: None for each in dataclasses.fields(ReadOptions) if each.name not in SPELLING
}


@click.command()
@click.argument("dataset")
@click.argument("new", metavar="[FILE]...", type=FILE_OR_STDIN, nargs=-1)
@click.option("--remove", metavar="FILE", help="Delete the rows of this file, by name or id.")
@click.option("--remove-person", metavar="ID", help="Delete this person's rows from every file.")
@flags("reading", ReadOptions, rename=_SETTLED)
@remote
def files(
    service: "Client",
    dataset: str,
    new: tuple[Path, ...],
    remove: str | None,
    remove_person: str | None,
    reading: GivenOptions,
    as_json: bool,
) -> None:
    """Add each FILE to DATASET, or see or remove its files.

    A zip may hold several, and - is standard input. After a removal, models stay as they are, and
    the forecasters that learned from those rows are deleted.
    """
    if sum(map(bool, (new, remove, remove_person))) > 1 or (reading and not new):
        raise click.UsageError("Give files to add, or else --remove or --remove-person alone.")
    found = service.dataset(dataset)
    for path in new:
        say_to_stderr(f"Adding {path}.")
        found.add(opened(path), **reading)
    if remove:
        found.remove_file(remove)
    if remove_person:
        found.remove_person(remove_person)
    if as_json:
        say_json(found.data)
        return
    say_list(
        found["files"], ["id", "name", "edges", "repeated_rows", "first_time", "last_time"], False
    )
    say_counts(found.data)
    for note in found["notes"] if new else ():
        say(note)
