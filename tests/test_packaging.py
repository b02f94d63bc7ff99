"""The packages, built from a copy of the checkout and installed in fresh environments."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"].values()
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--quiet"]


def run(*command, cwd, **env):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=inherited | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for folder in FOLDERS:
        leftovers = shutil.ignore_patterns("__pycache__", "build", "*.egg-info")
        shutil.copytree(ROOT / folder, copy / folder, ignore=leftovers)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def install(requirement, folder):
    """The dependencies are borrowed as a plain path, which leaves the editable install out."""
    environment = folder / "environment"
    venv.create(environment, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin/python"
    run(python, "-m", "pip", "install", "--ignore-installed", *OFFLINE, requirement, cwd=folder)
    shutil.rmtree(folder / "source")
    where = run(python, "-c", "import tggan.client; print(tggan.client.__file__)", cwd=folder)
    assert Path(where.strip()).is_relative_to(packages)
    return environment / "bin"


def test_the_wheel_holds_every_file_and_runs_the_demo_outside_the_checkout(source, tmp_path):
    files = [path for folder in FOLDERS for path in (source / folder).rglob("*") if path.is_file()]
    wanted = {f"tggan/{path.relative_to(source)}" for path in files if path.suffix != ".toml"}
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, source, cwd=tmp_path)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted

    tggan, home = install(wheel, tmp_path) / "tggan", tmp_path / "home"
    said = run(tggan, "demo", "--max-seconds", "3", cwd=tmp_path, TGGAN_HOME=str(home))

    header, *trips = (tmp_path / "synthetic_trips.csv").read_text().splitlines()
    assert header == "card_id,pass_type,origin,destination,started_at,ended_at"
    assert len(trips) > 40_000
    assert str(tmp_path / "synthetic_trips.csv") in said
    assert "epsilon 3" in said
    assert not home.exists()


def test_it_installs_from_a_git_url(source, tmp_path):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        run("git", *step, cwd=source)
    tggan = install(f"git+{source.as_uri()}", tmp_path) / "tggan"

    run(tggan, "migrate", cwd=tmp_path, TGGAN_HOME=str(tmp_path / "home"))
    assert any((tmp_path / "home").iterdir())
    assert run(tggan, "--version", cwd=tmp_path) == f"tggan {PROJECT['project']['version']}\n"


def test_the_client_installs_alone_and_needs_neither_torch_nor_the_server(source, tmp_path, city):
    python = install(source / "client", tmp_path) / "python"
    script = """
import importlib.metadata, json, pkgutil, sys, tggan
from tggan.client import Client
Client().model("city@latest").generate(samples=3).save("three.csv")
parts = [part.name for part in pkgutil.iter_modules(tggan.__path__)]
print(json.dumps([parts, list(sys.modules), importlib.metadata.version("tggan-client")]))
"""
    said = run(python, "-c", script, cwd=tmp_path, TGGAN_URL=city.url, TGGAN_KEY=city.key)

    parts, modules, version = json.loads(said)
    assert parts == ["client"]
    assert not {"torch", "fastapi", "sqlalchemy", "polars", "pandas", "numpy"} & set(modules)
    assert version == PROJECT["project"]["version"]
    assert (tmp_path / "three.csv").read_text().count("\n") > 3
