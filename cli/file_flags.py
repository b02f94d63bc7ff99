"""The flags of commands that read and write files."""

import os
import sys
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, get_args

import click

from tggan.cli.flags import flags
from tggan.model.options.generation import EdgeFormat
from tggan.model.options.reading import NodeColumns

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_STDIN = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


class _NewFile(click.Path):
    """Checked at the start, so that no long work is lost for want of a folder."""

    def convert(
        self, value: Any, flag: click.Parameter | None, context: click.Context | None
    ) -> Any:
        path = Path(str(super().convert(value, flag, context)))
        if not path.exists() and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            self.fail(f"There is no folder {path.parent} that can be written to.", flag, context)
        return path


NEW_FILE = _NewFile(dir_okay=False, readable=False, writable=True)

format_flag = click.option(
    "--format",
    type=click.Choice([*get_args(EdgeFormat), "graphs"]),
    help="By default the file's suffix decides. graphs gives a node-link graph for each sample.",
)
nodes_flag = click.option(
    "--nodes", type=EXISTING_FILE, help="A table of all nodes, with any attributes."
)
node_column_flags = flags(
    "node_columns",
    NodeColumns,
    rename={each.name: f"node_{each.name}" for each in fields(NodeColumns)},
)
public_flag = click.option(
    "--nodes-public", is_flag=True, help="The node table is public, so privacy need not hide it."
)
dry_run_flag = click.option(
    "--dry-run", is_flag=True, help="Only say how the file is read, and store nothing."
)
population_flag = click.option(
    "--population", default="default", help="Whose privacy budget this data draws on."
)


def opened(path: Path) -> Path | IO[bytes]:
    return sys.stdin.buffer if str(path) == "-" else path


def refuse_overwrite(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse an output that would take the place of an input, or of another output."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise click.UsageError(f"{path} is named twice and would be lost. Choose another name.")
        taken.add(path.resolve())


def check_nodes(nodes: Path | None, public: bool) -> None:
    if public and nodes is None:
        raise click.UsageError("--nodes-public is about a table of nodes. Give it with --nodes.")
