"""Flags that are derived from the options dataclasses, so that each option is declared once."""

import dataclasses
import functools
import json
import shlex
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import click

from tggan.model.errors import InputError
from tggan.model.options.training import ENGINE_OPTIONS

Command = Callable[..., None]
GivenOptions = dict[str, Any]
Options = TypeVar("Options")


def flags(
    parameter: str, *declared: type, rename: Mapping[str, str | None] | None = None
) -> Callable[[Command], Command]:
    """Give a command a flag for each field, and pass it those that were used as one dict.

    `rename` maps a field to another flag, or to None to leave it out.
    """
    fields = {
        f"{parameter}__{field.name}": (flag, field, get_type_hints(options)[field.name])
        for options in declared
        for field in dataclasses.fields(options)
        if (flag := (rename or {}).get(field.name, field.name))
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> None:
            source = click.get_current_context().get_parameter_source
            given = {
                field.name: arguments[name]
                for name, (_, field, _) in fields.items()
                if source(name) is not click.core.ParameterSource.DEFAULT
            }
            others = {name: value for name, value in arguments.items() if name not in fields}
            command(**others, **{parameter: given})

        for name, described in reversed(fields.items()):
            _flag(name, *described)(gather)
        return gather

    return decorate


def _flag(
    name: str, flag: str, field: dataclasses.Field[Any], hint: Any
) -> Callable[[Command], Command]:
    flag, text = flag.replace("_", "-"), field.metadata["description"]
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    kind, *others = (member for member in members if member is not NoneType)
    if kind is bool:
        return click.option(f"--{flag}/--no-{flag}", name, default=None, help=text)
    if field.default not in (None, ()) and not others:
        text += f"  [default: {field.default}]"
    if others:
        return click.option(f"--{flag}", name, type=_json_or_text, metavar="VALUE", help=text)
    if get_origin(kind) is tuple:
        return click.option(f"--{flag}", name, type=get_args(kind)[0], multiple=True, help=text)
    if get_origin(kind) is Literal:
        kind = click.Choice(get_args(kind))
    return click.option(f"--{flag}", name, type=kind, help=text)


def flags_of(field: str | None, command: click.Command) -> list[click.Parameter]:
    return [flag for flag in command.params if str(flag.name).rpartition("__")[2] == field]


def as_flags(options: Mapping[str, str], command: click.Command) -> str:
    """Options of a query, as they are typed after this command."""
    words = []
    for field, value in options.items():
        flag = next(iter(flags_of(field, command)), None)
        if flag and flag.secondary_opts:
            words.append((flag.opts if value == "true" else flag.secondary_opts)[0])
        else:
            words += [flag.opts[0] if flag else f"--{field}", value]
    return shlex.join(words)


def _json_or_text(text: str) -> Any:
    try:
        return None if text.lower() == "none" else json.loads(text)
    except ValueError:
        return text


def _settings(
    context: click.Context, flag: click.Parameter, texts: tuple[str, ...]
) -> GivenOptions:
    settings: GivenOptions = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if isinstance(several := _json_or_text(text), dict):
            settings |= several
        elif equals:
            settings[name] = _json_or_text(value)
        else:
            raise click.BadParameter("Write each as NAME=VALUE, such as max_steps=500.")
    return settings


engine_flag = click.option(
    "--option",
    "--options",
    "engine_options",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_settings,
    help="A setting of the engine, or several as a JSON object. It can be repeated. "
    + " ".join(
        f"{engine} has {', '.join(field.name for field in dataclasses.fields(options))}."
        for engine, options in ENGINE_OPTIONS.items()
        if engine != "auto"
    ),
)


def checked(options: type[Options], given: GivenOptions) -> Options:
    """The dataclass, held to the same limits as in the API."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(options).validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
            raise cause from None
        field = str(first["loc"][0])
        if first["type"] == "unexpected_keyword_argument":
            raise InputError(f"This engine has no setting {field}. See --help.") from None
        raise InputError(f"{field}: {first['msg']}.", field) from None
