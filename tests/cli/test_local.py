import json
import shlex
import subprocess
import sys

import polars as pl
import pytest
from click.testing import CliRunner

from benchmarks.harness.servers import free_port
from tests.model.engines.ties.graphs import ratings
from tggan.cli.main import main


@pytest.fixture
def tggan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, code=0, **env):
        env = {"TGGAN_HOME": str(tmp_path / "home"), **env}
        done = CliRunner().invoke(main, shlex.split(line), env=env, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done

    return run


def test_help_loads_no_library_but_click():
    script = """
import sys
before = set(sys.modules)
from tggan.cli.main import main
main(["--help"], standalone_mode=False)
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
assert loaded - sys.stdlib_module_names == {"click", "tggan"}, loaded
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(f"\n  {name} " in done.stdout for name in main.commands)


def test_simulate_synthesize_and_evaluate_need_no_server(tggan, tmp_path):
    tggan("simulate --out trips.csv --stops-out stops.csv --people 300 --days 7 --stops 6")
    said = tggan(
        "synthesize trips.csv --out made.parquet --nodes stops.csv --epsilon null --seed 4 "
        "--option max_steps=10 --data-end 2024-05-10 --start 2025-01-06 --end 2025-01-06 "
        "--name may"
    ).stdout
    made = pl.read_parquet(tmp_path / "made.parquet")
    assert made.columns == pl.read_csv(tmp_path / "trips.csv").columns
    assert set(made["started_at"].dt.to_string("%F")) == {"2025-01-06"}
    assert "to 2024-05-10" in said
    assert "no privacy guarantee" in said
    assert f"{made.height:,} synthetic edges to made.parquet, with seed 4" in said
    assert "kept as may@1" in said

    report = json.loads(tggan("evaluate trips.csv made.parquet --nodes stops.csv --json").stdout)
    assert report["synthetic_edges"] == made.height
    assert "<svg" in (tmp_path / "report.html").read_text()


def test_synthesize_takes_options_as_the_api_spells_them(tggan, tmp_path):
    tggan("simulate scale-free --nodes 10 --samples 20 --out graph.csv")
    line = "synthesize graph.csv --out made.txt --max_seconds 60 --options '{\"max_steps\": 5}'"

    assert json.loads(tggan("synthesize graph.csv --dry_run --json").stdout)["samples"] == 20
    assert [file.name for file in tmp_path.iterdir()] == ["graph.csv"]
    assert "widht" in tggan(line.replace("max_steps", "widht"), code=2).stderr
    tggan(f"{line} --samples 3")
    assert pl.read_csv(tmp_path / "made.txt")["sample"].n_unique() == 3


@pytest.mark.parametrize(
    "kind", ["scale-free --nodes 20 --samples 3", "blocks --nodes 100 --snapshots 2"]
)
def test_the_papers_graphs_are_simulated(tggan, tmp_path, kind):
    tggan(f"simulate {kind} --out graph.csv")
    assert pl.read_csv(tmp_path / "graph.csv").select("source", "target").height > 3


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("synthesize trips.csv --out ./trips.csv", "would be lost"),
        ("synthesize trips.csv --out a.csv --report a.csv", "would be lost"),
        ("evaluate trips.csv trips.csv --out trips.csv", "would be lost"),
        ("synthesize trips.csv --out a.csv --epsilon 0", "above 0"),
        ("synthesize trips.csv --out a.csv --max-seconds -1", "--max-seconds"),
        ("synthesize trips.csv --out a.csv --scale nan", "--scale"),
        ("synthesize trips.csv --out a.csv --option widht=9", "widht"),
        ("synthesize trips.csv --out a.csv --option width", "NAME=VALUE"),
        ("synthesize trips.csv --out a.csv --data-start soon", "--data-start"),
        ("synthesize trips.csv --out a.csv --source nowhere", "nowhere"),
        ("synthesize trips.csv --out a.csv --name a@b", "cannot be a name"),
        ("synthesize trips.csv --out a.csv --nodes-public", "with --nodes"),
        ("synthesize trips.csv", "--out"),
        ("simulate blocks --out a.csv --people 5", "does not apply"),
        ("simulate blocks --out a.csv --nodes 100000", "at most 5,000"),
    ],
)
def test_a_wrong_call_is_explained_and_changes_no_file(tggan, tmp_path, line, words):
    trips = "from,to,time\nA,B,2024-05-06 08:00\n"
    (tmp_path / "trips.csv").write_text(trips)
    assert words in tggan(line, code=2).stderr
    assert [file.read_text() for file in tmp_path.iterdir() if file.is_file()] == [trips]


@pytest.mark.parametrize("key", [None, "of-a-stopped-service"])
def test_the_budget_is_shown_and_set_with_no_server(tggan, monkeypatch, key):
    nowhere = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setattr("tggan.client.access.DEFAULT_URL", nowhere)
    env = {"TGGAN_URL": None, "TGGAN_KEY": key}

    assert "0.00 of 10" in tggan("budget", **env).stdout
    assert "TGGAN_HOME" in tggan("budget --set 25", **env).stderr
    assert json.loads(tggan("budget --json", **env).stdout)["budget"] == 25
    tggan("budget --set -1", code=2, **env)
    tggan(f"budget --set 30 --url {nowhere}", code=4 if key else 3, **env)
    assert "of 25" in tggan("budget", **env).stdout


def test_a_wrong_setting_is_named_and_its_value_is_not(tggan):
    said = tggan("migrate", code=2, TGGAN_DATABASE_URL="mysql://user:secret@127.0.0.1/tggan").stderr
    assert "TGGAN_DATABASE_URL" in said
    assert "secret" not in said


def test_ids_with_no_role_stop_synthesize_with_the_flags_that_settle_it(tggan, tmp_path):
    rows = "".join(f"K{row % 40},A,B,2024-05-06 08:{row % 60:02}\n" for row in range(200))
    (tmp_path / "trips.csv").write_text("asiakas,from,to,time\n" + rows)
    said = tggan("synthesize trips.csv --out made.csv", code=2).stderr
    assert "--person asiakas" in said
    assert "--person none" in said
    assert not (tmp_path / "made.csv").exists()


def test_a_graph_is_grown_beside_its_table_of_nodes(tggan, tmp_path):
    ratings(nodes=30, edges=300).write_csv(tmp_path / "ratings.csv")
    pl.DataFrame({"node": range(30), "age": range(30)}).write_csv(tmp_path / "ages.csv")
    tggan("synthesize ratings.csv --nodes ages.csv --node-count 90 --out grown.csv")
    grown = pl.read_csv(tmp_path / "grown.csv")
    assert set(grown["source"]) | set(grown["target"]) == set(range(90))
