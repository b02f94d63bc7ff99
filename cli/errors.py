"""Turn an exception into an error message and an exit code."""

import signal
import sys
from enum import IntEnum
from typing import Any

import click

from tggan.cli.flags import as_flags, flags_of
from tggan.cli.output import printable
from tggan.model.errors import InputError


class Exit(IntEnum):
    FAILED = 1
    REFUSED = 2  # click's own code for a wrong command line
    NOT_ALLOWED = 3
    UNAVAILABLE = 4
    INTERRUPTED = 130


class ErrorHandlingGroup(click.Group):
    """An error that a user can act on is shown without a traceback."""

    def invoke(self, context: click.Context) -> Any:
        # Asked to end, a command cleans up as it does after Ctrl-C.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            sys.exit(Exit.INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            if (code := _exit_code(error)) is None:
                raise
            command = self.commands[context.invoked_subcommand or ""]
            click.echo(f"Error: {printable(_message(error, command))}", err=True)
            sys.exit(code)


def _exit_code(error: Exception) -> Exit | None:
    from pydantic import ValidationError

    from tggan.client import errors as client
    from tggan.store import errors as store

    match error:
        case client.MissingKeyError() | client.ProblemError(status=401 | 403):
            return Exit.NOT_ALLOWED
        case client.ProblemError(status=429 | 502 | 503 | 504):
            return Exit.UNAVAILABLE
        case client.UnreachableError() | store.UnavailableError():
            return Exit.UNAVAILABLE
        case client.ProblemError():
            return Exit.REFUSED if error.status < 500 else Exit.FAILED
        case InputError() | client.UsageError() | store.ConflictError() | store.NotFoundError():
            return Exit.REFUSED
        case ValidationError(title="Settings" | "Limits"):
            return Exit.REFUSED
        case client.TgganError() | store.StoreError() | OSError():
            return Exit.FAILED
    return None


def _message(error: Exception, command: click.Command) -> str:
    """The service names an option as its API does, so the flag for it is added."""
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        faults = ((str(each["loc"][0]).upper(), each["msg"]) for each in error.errors())
        return " ".join(f"TGGAN_{name} is not valid: {fault}." for name, fault in faults)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if proposals := getattr(error, "proposals", None):
        ways = "\n         or ".join(as_flags(options, command) for options in proposals)
        here = any(flags_of(field, command) for field in proposals[0])
        return f"{error}\n{'Try adding' if here else 'Upload with'}: {ways}"
    field = getattr(error, "field", None)
    if spelled := [name for flag in flags_of(field, command) for name in flag.opts]:
        return f"{error} (See {' and '.join(spelled)}.)"
    return str(error)
