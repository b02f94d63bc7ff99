import json
import shlex

import polars as pl
import pytest
from click.testing import CliRunner

from benchmarks.harness.servers import free_port
from tggan.cli.main import main


@pytest.fixture
def tggan(city, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, code=0, key=city.key, **more):
        env = {"TGGAN_URL": city.url, "TGGAN_KEY": key}
        done = CliRunner().invoke(main, shlex.split(line), env=env, catch_exceptions=False, **more)
        assert done.exit_code == code, done.output
        return done

    return run


def test_from_a_file_to_a_consumers_csv(tggan, city, tmp_path):
    said = tggan(f"upload {city.trips} --nodes {city.stops} --nodes-public").stdout
    next_step = said.splitlines()[-1].partition("Next: tggan ")[2]
    trained = tggan(f"{next_step} --epsilon 2 --option max_steps=20")
    assert "epsilon 2" in trained.stderr
    assert "Leak audit" in tggan("report trips --out report.html").stdout
    key = tggan("keys create planning").stdout.strip()
    assert "differentially private" in tggan("release trips --to planning").stdout

    listed = json.loads(tggan("models --json", key=key).stdout)
    assert [model["name"] for model in listed] == ["trips"]
    tggan("generate trips@latest --out may.csv --start 2024-05-07 --end 2024-05-07", key=key)
    trips = pl.read_csv(tmp_path / "may.csv")
    assert trips.columns == pl.read_csv(city.trips).columns
    assert set(trips["started_at"].str.head(10)) == {"2024-05-07"}

    tggan("release trips --out statement.html", key=key)
    assert "What is not protected" in (tmp_path / "statement.html").read_text()
    printed = tggan("counts trips --by date --start 2024-05-07 --end 2024-05-08", key=key).stdout
    assert [line[:10] for line in printed.splitlines()] == [
        "date,count",
        "2024-05-07",
        "2024-05-08",
    ]
    tggan("counts trips --by source,target --top 3 --out flows.geojson", key=key)
    assert len(json.loads((tmp_path / "flows.geojson").read_text())["features"]) == 3

    tggan("datasets", code=3, key=key)
    tggan("release trips --withdraw")
    tggan("generate trips", code=2, key=key)
    tggan("keys revoke planning")
    tggan("models", code=3, key=key)


def test_standard_output_a_file_and_a_stored_result_hold_the_same_bytes(tggan, tmp_path):
    request = "generate city --samples 30 --seed 0 --where pass_type:monthly"
    piped = tggan(request).stdout_bytes
    described = json.loads(tggan(f"{request} --out streamed.csv --json").stdout)
    resume = tggan(f"{request} --out stored.csv --stored").stderr.splitlines()[0]
    tggan(resume.partition("tggan ")[2].replace("stored.csv", "again.csv"))

    for listing in ("jobs", "generations"):
        header, row = tggan(f"{listing} --limit 1").stdout.splitlines()
        assert row[header.index("key_name") :].startswith("owner")
    assert described["seed"] == 0
    assert piped.count(b"monthly") == piped.count(b"\n") - 1 >= 30
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [piped] * 3


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("generate city --out a.csv --start soon", 2, "--start"),
        ("generate city --out a.xlsx", 2, ".parquet"),
        ("generate city --out missing/a.csv", 2, "no folder"),
        ("generate nowhere --out a.csv", 2, "nowhere"),
        ("train city --epsilon plenty", 2, "epsilon"),
        ("train city --option widht=16", 2, "width"),
        (f"generate city --out a.csv --url http://127.0.0.1:{free_port()}", 4, "tggan serve"),
    ],
    ids=["date", "suffix", "folder", "model", "epsilon", "option", "service"],
)
def test_a_failure_has_its_exit_code_and_leaves_no_file(tggan, tmp_path, line, code, words):
    assert words in tggan(line, code).stderr
    assert not list(tmp_path.iterdir())


def test_a_refused_file_is_taken_with_the_flags_that_are_proposed(tggan, tmp_path):
    (tmp_path / "a.csv").write_text("from,to,time,\x1b[2Jnote\nA,B,03/04/2016 08:00,x\n")
    proposed = tggan("upload a.csv", code=2).stderr.partition("Try adding: ")[2].splitlines()[0]
    said = tggan(f"upload a.csv --dry-run {proposed}", color=True).stdout
    assert "Read 1 edge" in said
    assert "\x1b[2J" not in said


def test_a_refused_node_table_leaves_no_dataset(tggan, city, tmp_path):
    (tmp_path / "empty.csv").write_text("")
    tggan(f"upload {city.trips} --nodes empty.csv", code=2)
    assert len(json.loads(tggan("datasets --json").stdout)) == 1


def test_a_job_can_be_left_cancelled_and_its_model_deleted(tggan):
    model = json.loads(tggan("train city --name slow --engine adversarial --no-wait --json").stdout)
    assert model["job_id"] in tggan("jobs --limit 1").stdout
    tggan(f"jobs {model['job_id']} --cancel")
    assert "cancelled" in tggan(f"jobs {model['job_id']} --wait", code=1).stderr

    tggan("delete model slow", code=1, input="n\n")
    assert "slow@" in tggan("models slow").stdout
    tggan("delete model slow --yes")
    assert "slow" not in tggan("models").stdout


def test_a_report_can_be_made_again(tggan, city):
    newest = next(city.service.jobs()).id
    assert "verdict" in json.loads(tggan("report city --again --json").stdout)
    job = next(city.service.jobs())
    assert (job.id != newest, job["kind"], job.status) == (True, "report", "succeeded")


def test_the_budget_and_the_cost_of_a_training_are_shown(tggan):
    assert "of 60" in tggan("budget --set 60").stdout
    assert "costs nothing" in tggan("train city --dry-run").stdout
    assert "real rows" in tggan("train city --dry-run --epsilon null").stdout


def test_forecasts(tggan, tmp_path):
    settings = "--dimensions 4 --steps 5 --test-snapshots 2"
    assert "decayed counts" in tggan(f"forecast train --model city --name next {settings}").stdout
    assert len(json.loads(tggan("forecast links next --top 4 --json").stdout)) == 4
    tggan("forecast embeddings next --out nodes.parquet")
    assert pl.read_parquet(tmp_path / "nodes.parquet").columns == ["node", "e0", "e1", "e2", "e3"]
    assert "next" in tggan("forecast list").stdout


def test_a_node_table_is_shown_before_it_is_used_and_can_be_removed(tggan, city):
    dataset = city.service.upload(city.trips, name="other")
    assert "lat" in tggan(f"nodes other {city.stops} --public --dry-run").stdout
    assert dataset.refresh()["listed_nodes"] is None
    assert "consumers get these columns" in tggan(f"nodes other {city.stops} --public").stdout
    said = tggan(f"nodes other {city.stops} --lat lon --lon lat --name none --dry-run").stdout
    assert "names from no column, and coordinates from lon and lat" in said
    assert "no nodes" in tggan("nodes other --remove").stdout
    assert dataset.refresh()["listed_nodes"] is None
    assert "--unit" in tggan("release city --to nobody --unit row", code=2).stderr


def test_edges_are_added_and_scored(tggan, tmp_path):
    (tmp_path / "old.csv").write_text("source,target,time\na,b,1\nb,c,2\na,b,3\na,c,4\n")
    (tmp_path / "new.csv").write_text("source,target,time\nc,d,5\nc,d,6\n")
    tggan("upload old.csv --name old")
    trained = tggan("forecast train --dataset old --name next --variant events --steps 5")
    assert "mean reciprocal rank" in trained.stdout
    assert "6 edges, up to 6" in tggan("forecast add-edges next new.csv").stdout
    tggan("forecast scores next new.csv --out scored.csv")
    scored = pl.read_csv(tmp_path / "scored.csv")
    assert scored.drop("score").equals(pl.read_csv(tmp_path / "new.csv"))
    assert scored["score"].n_unique() == 2


def test_several_files_and_standard_input_are_one_dataset(tggan, city):
    trips = pl.read_csv(city.trips).head(900)
    trips[:300].write_csv("may.csv")
    trips[200:600].write_csv("june.csv")
    trips.drop("pass_type").write_csv("odd.csv")
    assert 'lacks "pass_type"' in tggan("upload may.csv odd.csv", code=2).stderr
    assert len(list(city.service.datasets())) == 1
    assert "600 edges" in tggan("upload june.csv may.csv --name may").stdout
    assert "900 edges" in tggan("files may -", input=trips[600:].write_csv()).stdout
    assert "600 edges" in tggan("files may --remove june.csv").stdout
    left = json.loads(tggan(f"files may --remove-person {trips['card_id'][0]} --json").stdout)
    kept = pl.concat([trips[:300], trips[600:]]).filter(pl.col("card_id") != trips["card_id"][0])
    assert left["edges"] == len(kept)
    assert "No row lies" in tggan("train may --start 2030-01-01 --dry-run", code=2).stderr
    assert "Each year has 900" in tggan("budget --per year --set 900").stdout
