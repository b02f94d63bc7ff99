"""`tggan budget`: see or set a privacy budget, in a service or in TGGAN_HOME."""

import os
from contextlib import closing
from typing import TYPE_CHECKING

import click

from tggan.cli.output import Json, json_flag, say, say_json, say_list, say_to_stderr
from tggan.cli.remote import url_flag
from tggan.cli.summaries import spent

if TYPE_CHECKING:
    from tggan.model.privacy.accounting.budget import Per


@click.command()
@click.argument("population", default="default")
@click.option("--set", "new", type=float, metavar="EPSILON", help="Change the budget.")
@click.option(
    "--per",
    type=click.Choice(["lifetime", "year"]),
    help="Make it a limit for life, or for each calendar year of trips, with none for life.",
)
@url_flag
@json_flag
def budget(
    population: str, new: float | None, per: "Per | None", url: str | None, as_json: bool
) -> None:
    """See or set a population's privacy budget.

    With no address given and no service running, it is the one in TGGAN_HOME, which synthesize
    draws on.
    """
    from tggan.client import Client, MissingKeyError, UnreachableError

    ledger: Json
    try:
        with Client(url) as service:
            if new is not None or per:
                service.set_budget(new, population, per=per)
            ledger = service.ledger(population)
    except (MissingKeyError, UnreachableError):
        if url or os.environ.get("TGGAN_URL"):
            raise
        ledger = _own_ledger(population, new, per)
    if as_json:
        say_json(ledger)
        return
    used = f"{population} has used epsilon {spent(ledger['spent'])}"
    if ledger["per"] == "year":
        say(f"{used} over all years, which has no limit. Each year has {ledger['budget']:g}.")
    else:
        say(f"{used} of {ledger['budget']:g}.")
    for each in ledger["years"]:
        say(f"  {each['year']}: {spent(each['spent'])}")
    say_list(ledger["charges"], ["dataset_id", "state", "epsilon", "requested_by"], as_json)
    for each in ledger["releases_without_privacy"]:
        say(f"{each['model']} was released without privacy by {each['released_by']}.")


def _own_ledger(population: str, new: float | None, per: "Per | None") -> Json:
    from tggan.store.backend import documents
    from tggan.store.backend.database import Store
    from tggan.store.backend.migrate import migrate
    from tggan.store.records import events, ledger
    from tggan.store.settings import Settings

    with closing(Store(Settings())) as store:
        say_to_stderr(
            f"With no service to ask, this is the ledger of TGGAN_HOME, {store.settings.home}."
        )
        migrate(store)
        with store.write() as db:
            if new is not None or per:
                ledger.change_budget(db, population, new, events.local_actor(), per)
            return documents.dump(ledger.view(db, population))
