"""Validate the names that users give. Each must fit in a URL path."""

import secrets
from pathlib import PureWindowsPath

from tggan.model.errors import InputError

LONGEST_NAME = 100


def checked_name(name: str) -> str:
    """Of a dataset, a model, a forecaster or a key."""
    _check_length(name, "name")
    if "/" in name or "@" in name or not name.isprintable() or not name.strip(". "):
        raise InputError(f'"{name}" cannot be a name. Use plain text without / or @.', "name")
    return name.strip()


def checked_population(name: str) -> str:
    _check_length(name, "population")
    if not (name.isascii() and name.replace("-", "").replace("_", "").isalnum()):
        raise InputError(
            f'"{name}" cannot name a population. Use letters, digits, - and _.', "population"
        )
    return name


def name_of_file(file_name: str | None) -> str:
    """For a dataset that was given none."""
    stem = PureWindowsPath(file_name or "").name.partition(".")[0]
    name = "".join(c if c.isprintable() and c != "@" else "_" for c in stem)
    return name[:LONGEST_NAME].strip() or f"dataset-{secrets.token_hex(3)}"


def _check_length(name: str, field: str) -> None:
    if len(name) > LONGEST_NAME:
        raise InputError(f"{field} should have at most {LONGEST_NAME} characters.", field)
