"""Print text, tables and JSON."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

Json = Mapping[str, Any]

json_flag = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Replace control characters, so that text from a file cannot control the terminal."""
    return _CONTROLS.sub("\ufffd", text)


def say(text: str) -> None:
    click.echo(printable(text))


def say_to_stderr(text: str) -> None:
    """On the error stream, where it does not mix with data."""
    click.echo(printable(text), err=True)


def say_json(answer: Any) -> None:
    click.echo(json.dumps(answer, indent=2))


def say_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        text = "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        click.secho(printable(text.rstrip()), bold=line is lines[0])


def say_list(answers: Iterable[Json], fields: Sequence[str], as_json: bool) -> None:
    if as_json:
        say_json(list(answers))
    else:
        say_table(fields, ([answer.get(field) for field in fields] for answer in answers))


def _cell(value: Any) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3g}"
    return " ".join(str(value).splitlines())
