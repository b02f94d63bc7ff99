"""`tggan serve`, `worker` and `migrate`."""

import gc
import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from tggan.store.backend.database import Store
    from tggan.store.tables import Queue


def _start_fork_server(*modules: str) -> None:
    """It loads these, and what workers need. They and the readers of uploads then share both."""
    if sys.platform == "win32":
        raise click.ClickException(
            "The service needs Linux or macOS. Use WSL or Docker, or `tggan synthesize`."
        )
    gc.disable()  # collecting while the libraries load is wasted
    from tggan.store.backend import forking
    from tggan.worker.runtime.pool import SHARED_MODULES

    forking.start_as_copy(*modules, *SHARED_MODULES)
    gc.enable()


def _store() -> "Store":
    from tggan.store.backend.database import Store
    from tggan.store.logs import configure_logging
    from tggan.store.settings import Settings

    configure_logging()
    return Store(Settings())


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8000,
    show_default=True,
    help="0 takes any free port.",
)
def serve(host: str, port: int) -> None:
    """Run the API, the web page and the workers.

    With no settings, everything is kept under TGGAN_HOME, which is ~/.tggan by default. With
    TGGAN_BROKER_URL, the workers are separate: see `tggan worker`.
    """
    _start_fork_server("tggan.service.app", "tggan.service.server")
    from tggan.service import server
    from tggan.service.app import create_app
    from tggan.worker.runtime import pool

    store = _store()
    with pool.embedded(store):
        server.serve(create_app(store), host, port)


@click.command()
@click.option(
    "--queue", type=click.Choice(["train", "generate"]), help="By default it takes from both."
)
@click.option("--processes", type=click.IntRange(1), help="How many to run for each queue.")
def worker(queue: "Queue | None", processes: int | None) -> None:
    """Run workers, separately from the API."""
    _start_fork_server()
    from tggan.worker.runtime import pool

    pool.run(_store(), [queue] if queue else ["train", "generate"], processes)


@click.command()
def migrate() -> None:
    """Bring the database up to date. `serve` and `worker` also do this."""
    from tggan.store.backend.migrate import migrate

    migrate(_store())
    click.echo("The database is up to date.")
