"""Machines that have less than this one: an old SQLite, and no Unix calls."""

import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.harness.installation import clean_environment
from benchmarks.harness.measuring import finish_jobs
from benchmarks.harness.servers import program
from benchmarks.harness.service import Tggan, answer
from tggan.model.simulation.city import simulate_city

LIKE_WINDOWS = """
import os, signal, sys
for name in "fcntl grp pwd resource termios torch".split():
    sys.modules[name] = None
for name in "fork getuid geteuid killpg nice sched_getaffinity setpriority".split():
    delattr(os, name)
del signal.SIGKILL, signal.SIGALRM, signal.SIGHUP
from tggan.cli.main import main
main()
"""


def libraries(process):
    return {Path(region.path) for region in process.memory_maps()}


def test_the_default_service_works_on_the_sqlite_of_rhel_9_and_never_loads_torch(
    tmp_path, monkeypatch
):
    old = (Path(program("old-sqlite3")).resolve().parents[1] / "lib/libsqlite3.so").resolve()
    # Python's own library comes second, for the newer functions that it links to and never calls.
    (own,) = {path for path in libraries(psutil.Process()) if path.name.startswith("libsqlite3")}
    monkeypatch.setenv("LD_PRELOAD", f"{old}:{shutil.copy(own, tmp_path / 'own.so')}")
    ask = [sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version)"]
    assert subprocess.check_output(ask, text=True).strip() == "3.34.0" != sqlite3.sqlite_version
    with Tggan(tmp_path / "home") as tggan:
        model = tggan.train(tggan.upload(simulate_city(people=1500, days=3, stops=8).write_csv()))
        name, consumer = tggan.new_key()
        release, edges = f"{model['links']['self']}/release", model["links"]["edges"]
        finish_jobs(tggan)
        answer(tggan.owner.post(release, json={"to": [name]}))
        ticket = answer(consumer.post("/v1/tickets", json={"url": edges}))
        assert tggan.anonymous.get(ticket["url"]).text.count("\n") > 1000
        assert tggan.anonymous.get(ticket["url"]).status_code == 401
        answer(tggan.owner.delete(release))
        assert consumer.get(edges).status_code == 404
        loaded = str([libraries(each) for each in tggan.processes()])
        assert ("opendp" in loaded, "libtorch" in loaded) == (True, False)


def test_synthesize_needs_no_unix_call_and_for_a_whole_graph_no_torch(tmp_path):
    ends, time = np.random.default_rng(0).integers(40, size=(2, 600)), np.arange(600) * 100
    pl.DataFrame({"source": ends[0], "target": ends[1], "time": time}).write_csv(
        tmp_path / "in.csv"
    )
    words = ["synthesize", "in.csv", "--out", "out.csv", "--engine", "ties"]
    environment = clean_environment() | {"TGGAN_HOME": os.fspath(tmp_path / "home")}
    command = [sys.executable, "-c", LIKE_WINDOWS, *words]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(pl.read_csv(tmp_path / "out.csv")) > 300
