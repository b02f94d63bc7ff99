"""Small files, and ways to read the answers."""

import random
from datetime import datetime, timedelta
from functools import cache
from io import BytesIO

import polars as pl
import pytest

from tggan.model.simulation.city import simulate_city, simulate_stops

COLUMNS = ["card_id", "pass_type", "origin", "destination", "started_at", "ended_at"]
LONER, LONERS_STOP, NOTE = "card-of-a-loner", "Zzyzx", "a private remark"
STOPS = simulate_stops(6).write_csv() + f"{LONERS_STOP},0.5,0.5,far\n"
ODD_NODES = ["=1+1", "-12", "007", "Dworzec Główny"]
TINY = "source,target,time\n" + "".join(f"a,b,{time}\nb,c,{time}\n" for time in range(1, 9))

# For a test in which the kind of database plays no part.
one_database = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@cache
def city_trips():
    """A week from Monday 2024-05-06, with one person who alone uses one stop."""
    trips = simulate_city(people=1500, days=7, stops=6)
    loner = trips.head(1).with_columns(card_id=pl.lit(LONER), origin=pl.lit(LONERS_STOP))
    return pl.concat([trips, loner]).with_columns(notes=pl.lit(NOTE))


def city_csv():
    return city_trips().write_csv()


def messages_csv():
    rng, start = random.Random(0), datetime(2024, 1, 1)
    times = sorted(start + timedelta(minutes=rng.randrange(60 * 1440)) for _ in range(600))
    rows = (",".join([*rng.sample(ODD_NODES, 2), str(time)]) for time in times)
    return "\n".join(["source,target,time", *rows])


def table(response):
    assert response.is_success, response.text
    return pl.read_csv(BytesIO(response.content), infer_schema=False)


def problem(response, status, field=None):
    """The detail of a problem document with this status, which blames this field."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    document = response.json()
    assert (document["status"], document.get("field")) == (status, field), document
    assert document["request_id"] == response.headers["x-request-id"]
    return document["detail"]


def items(client, path, **query):
    """A whole list, page by page."""
    page = client.get(path, params=query).json()
    found = page["items"]
    while page["next"]:
        page = client.get(page["next"]).json()
        found += page["items"]
    return found


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}
