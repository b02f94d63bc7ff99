"""`tggan keys`, `release`, `generate` and `download`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from tggan.cli.file_flags import NEW_FILE, format_flag
from tggan.cli.flags import GivenOptions, flags
from tggan.cli.output import say, say_json, say_list, say_to_stderr
from tggan.cli.remote import out_flag, remote, save_or_print
from tggan.cli.summaries import say_statement
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import Unit

if TYPE_CHECKING:
    from tggan.client import Client
    from tggan.client.files import Format


@click.group()
def keys() -> None:
    """Make, list and revoke keys."""


@keys.command("create")
@click.argument("name")
@click.option(
    "--role", type=click.Choice(["consumer", "owner"]), default="consumer", show_default=True
)
@click.option("--expires", help="When it stops working, such as 2040-01-31.")
@remote
def create_key(service: "Client", name: str, role: Any, expires: str | None, as_json: bool) -> None:
    """Make a key and print it. It is shown only this once."""
    made = service.create_key(name, role, expires)
    say_to_stderr(f"The {role} key {name} is shown only now. Its holder puts it in TGGAN_KEY.")
    say_json(made) if as_json else say(made["key"])


@keys.command("list")
@remote
def list_keys(service: "Client", as_json: bool) -> None:
    """List the keys that have not been revoked."""
    say_list(service.list_keys(), ["name", "role", "created_at", "expires"], as_json)


@keys.command("revoke")
@click.argument("name")
@remote
def revoke_key(service: "Client", name: str, as_json: bool) -> None:
    """Make a key stop working."""
    service.revoke_key(name)
    say_json({"revoked": name}) if as_json else say(f"The key {name} no longer works.")


@click.command()
@click.argument("model")
@click.option(
    "--to",
    multiple=True,
    metavar="KEY",
    help="The name of a consumer key. Repeat it for all that may use the model from now on.",
)
@click.option(
    "--basis",
    type=click.Choice(["not_personal"]),
    help="Declares that the nodes of a model of real rows are not people, nor its rows their "
    "movements.",
)
@click.option(
    "--unit",
    type=click.Choice(get_args(Unit)),
    help="Confirms what a private model protects. Needed unless it is a person.",
)
@click.option("--out", type=NEW_FILE, help="Also save the statement as an HTML page to print.")
@click.option("--withdraw", is_flag=True, help="End the release.")
@remote
def release(
    service: "Client",
    model: str,
    to: tuple[str, ...],
    basis: Any,
    unit: Any,
    out: Path | None,
    withdraw: bool,
    as_json: bool,
) -> None:
    """Let consumer keys use a model, or read its release statement."""
    if withdraw and to:
        raise click.UsageError("--withdraw ends the release for all. Leave out --to or --withdraw.")
    found = service.model(model)
    if withdraw:
        found.withdraw()
        say_json({"withdrawn": found.id}) if as_json else say(f"{found.reference} is withdrawn.")
        return
    statement = found.release(to, basis, unit) if to else found.statement()
    (say_json if as_json else say_statement)(statement)
    if out:
        found.save_statement(out)
    if not to and found.data.get("release_warning"):
        say_to_stderr(found["release_warning"])
    if to:
        call = f"tggan generate {shlex.quote(found.reference)} --out synthetic.csv"
        say_to_stderr(f"Released to {', '.join(to)}. With their key in TGGAN_KEY: {call}")


@click.command()
@click.argument("model")
@out_flag
@format_flag
@flags("request", GenerationOptions)
@click.option("--stored", is_flag=True, help="Have the service make the whole file first.")
@remote
def generate(
    service: "Client",
    model: str,
    out: Path | None,
    format: "Format | None",
    request: GivenOptions,
    stored: bool,
    as_json: bool,
) -> None:
    """Download synthetic edges from MODEL, such as city@latest."""
    from tggan.client.files import check_suffix, format_of

    if as_json and not out:
        raise click.UsageError("--json describes the file in --out. For JSON rows: --format json.")
    chosen = format_of(out or Path(), format)
    if stored and out:
        check_suffix(out, chosen)
    found = service.model(model).wait()
    if stored:
        result = found.store(chosen, **request)
        resume = shlex.join(["tggan", "download", result.id, "--out", str(out or "-")])
        say_to_stderr(f"If this is interrupted, go on with: {resume}")
        save_or_print(out, result.save, result.write)
        seed, note = result["seed"], result["note"]
    else:
        data = found.generate(**request)
        save_or_print(
            out, lambda path: data.save(path, chosen), lambda file: data.write(file, chosen)
        )
        seed, note = data.seed, data.note
    if as_json:
        say_json({"model": found.reference, "file": str(out), "seed": seed, "note": note})
    else:
        saved = f"Saved {out}" if out else "Drawn"
        say_to_stderr(f"{saved} from {found.reference}, with seed {seed}. {note or ''}".strip())


@click.command()
@click.argument("generation")
@out_flag
@remote
def download(service: "Client", generation: str, out: Path | None, as_json: bool) -> None:
    """Fetch a stored result, going on from an interrupted download."""
    result = service.generation(generation)
    save_or_print(out, result.save, result.write)
    if out:
        say_json(result.data) if as_json else say_to_stderr(f"Saved {out}.")
