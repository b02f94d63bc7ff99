"""docker-compose.yml, as docker-compose reads it. No image is built: its commands run natively."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness.installation import Program, clean_environment, connect
from benchmarks.harness.servers import SEARCH_PATH, free_port, program
from tests.stores import until
from tggan.model.simulation.city import simulate_city

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}


def configuration(passwords):
    options = ["--env-file", os.devnull, "--profile", "gpu", "config", "--format", "json"]
    command = [program("docker-compose"), *options]
    return subprocess.run(command, cwd=ROOT, env=passwords, capture_output=True, text=True)


def services():
    return json.loads(configuration(PASSWORDS).stdout)["services"]


def test_no_password_has_a_default():
    for missing in PASSWORDS:
        refusal = configuration({name: "given" for name in PASSWORDS if name != missing})
        assert refusal.returncode != 0
        assert missing in refusal.stderr


def test_only_the_api_is_published_and_only_the_gpu_profile_asks_for_a_gpu():
    published = {name: each["ports"] for name, each in services().items() if "ports" in each}
    assert [(name, port["host_ip"]) for name, (port,) in published.items()] == [
        ("api", "127.0.0.1")
    ]
    for service in services().values():
        assert ("nvidia" in str(service.get("deploy"))) == (service.get("profiles") == ["gpu"])


def test_no_two_services_build_one_tag_and_none_pulls_ours():
    ours = {
        name: each for name, each in services().items() if "tggan" in (each.get("command") or ())
    }
    assert all("build" in each for each in ours.values())
    assert len({each.get("image", f"tggan-{name}") for name, each in ours.items()}) == len(ours) > 3


def test_its_commands_make_a_working_service(tmp_path, postgres):
    declared, api_port, redis_port = services(), free_port(), free_port()
    # Only addresses and folders differ from those in the containers.
    native = {
        "postgresql://tggan@postgres:5432/tggan": postgres.new_database(),
        "@redis:": "@127.0.0.1:",
        "0.0.0.0": "127.0.0.1",
        "6379": str(redis_port),
        "8000": str(api_port),
        "/data/files": str(tmp_path / "files"),
    }

    def moved(text):
        return re.sub("|".join(map(re.escape, native)), lambda found: native[found[0]], text)

    def launch(name, command=None):
        given = {key: moved(value) for key, value in declared[name]["environment"].items() if value}
        path = f"{Path(sys.executable).parent}{os.pathsep}{SEARCH_PATH}"
        environment = (
            clean_environment() | given | {"PATH": path, "TGGAN_HOME": str(tmp_path / name)}
        )
        words = map(moved, command or declared[name]["command"])
        started = Program(list(words), environment, tmp_path / f"{name}.log")
        running.callback(started.kill)
        return started.process

    program("redis-server")
    with ExitStack() as running:
        launch("redis")
        until(lambda: launch("redis", declared["redis"]["healthcheck"]["test"][1:]).wait() == 0)
        assert launch("migrate").wait() == 0
        processes = [launch(name) for name in ("api", "train", "generate")]
        owner = connect(tmp_path / "api", api_port)
        (check,) = re.findall(r"HEALTHCHECK.*\n +CMD (.*)", (ROOT / "Dockerfile").read_text())
        assert launch("api", json.loads(check)).wait() == 0

        trips = simulate_city(people=60, days=5, stops=8).write_csv()
        dataset = owner.call("POST", "/v1/datasets", content=trips)
        request = {"dataset_id": dataset["id"], "epsilon": None, "engine": "marginals"}
        model = owner.call("POST", "/v1/models", json=request)
        assert owner.wait(model["job_id"])["status"] == "succeeded"
        edges = owner.call("GET", f"/v1/models/{model['id']}/edges?samples=7&format=json")
        assert len({(edge["card_id"], edge["started_at"][:10]) for edge in edges}) == 7

        for process in processes:
            process.terminate()
        assert [process.wait() for process in processes] == [0, 0, 0]
