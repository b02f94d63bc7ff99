"""One very heavy and very odd person, and everything that a consumer can fetch."""

import secrets
from datetime import datetime, timedelta

import polars as pl

from benchmarks.harness.service import answer
from tests.service.data import one_database, table
from tggan.model.simulation.city import simulate_city

CARD, STOP, STREET, PASS, DATE = (
    "card-of-the-mayor",
    "Zzyzx",
    "Secret Lane",
    "mayoral",
    "2031-02-03",
)


def planted_city():
    """All others ride for a week, and are timed to the minute."""
    times = pl.col("started_at", "ended_at")
    city = simulate_city(people=2000, days=7, stops=6).with_columns(
        times.str.slice(0, 17) + "00", origin_name="At " + pl.col("origin")
    )
    began = datetime.fromisoformat(f"{DATE} 02:00:00.123")
    moments = pl.Series(began + timedelta(seconds=7 * n) for n in range(5000))
    planted = pl.DataFrame({"started_at": moments, "ended_at": moments + timedelta(seconds=3)})
    planted = planted.select(
        times.dt.strftime("%Y-%m-%d %H:%M:%S%.3f"),
        card_id=pl.lit(CARD),
        pass_type=pl.lit(PASS),
        origin=pl.lit(STOP),
        origin_name=pl.lit(STREET),
        destination=pl.lit(city["origin"][0]),
    )
    return city, pl.concat([planted.select(city.columns), city])


@one_database
def test_a_planted_person_leaves_no_trace(tggan):
    city, trips = planted_city()
    population = f"riders-{secrets.token_hex(4)}"
    dataset = tggan.upload(trips.write_csv(), population=population, attributes="pass_type")
    assert dataset["edges"] == len(trips)
    answer(
        tggan.owner.put(
            dataset["links"]["nodes"],
            content=f"stop,note\n{STOP},{STREET}\n"
            + "".join(f"{stop},\n" for stop in city["origin"].unique()),
        )
    )
    links = tggan.train(dataset)["links"]
    name, consumer = tggan.new_key()
    answer(tggan.owner.post(links["release"], json={"to": [name]}))

    stored = answer(
        consumer.post("/v1/generations", json={"model_id": links["self"].rsplit("/")[-1]})
    )
    tggan.wait(stored)
    paths = ["/v1/models", "/v1/generations", "/v1/jobs", f"{links['edges']}?where=pass_type:other"]
    paths += answer(consumer.get(links["self"]))["links"].values()
    paths += answer(consumer.get(stored["links"]["self"]))["links"].values()
    responses = [consumer.get(path) for path in filter(None, paths)]
    assert sum(response.is_success for response in responses) >= 7
    fetched = "".join(response.text + str(response.headers) for response in responses)
    for trace in (CARD, STOP, STREET, PASS, DATE, *city["card_id"].head(20)):
        assert trace not in fetched

    rows = table(consumer.get(links["edges"]))
    assert rows["started_at"].str.contains(r"^2024-05-.. ..:..:00$").all()
    assert rows["ended_at"].str.ends_with(":00").all()
    assert 0.85 < len(rows) / len(city) < 1.15
