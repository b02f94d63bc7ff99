"""`tggan serve` on a small disk of its own, which fills up and is then freed."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.faults.users import MARGINALS
from benchmarks.harness.installation import TGGAN, Caller, Program, clean_environment, connect
from benchmarks.harness.servers import free_port
from tggan.model.simulation.city import simulate_city

# The disk is seen by this command alone, and goes with it. It needs Linux, and no privileges.
ON_A_SMALL_DISK = [
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    'mount -t tmpfs -o size=48m disk "$0" && exec "$@"',
]


def possible() -> bool:
    trial = [*ON_A_SMALL_DISK, tempfile.gettempdir(), "true"]
    return (
        bool(shutil.which("unshare")) and not subprocess.run(trial, capture_output=True).returncode
    )


def run() -> list[str]:
    """The faults found."""
    with tempfile.TemporaryDirectory(prefix="tggan-") as folder:
        home, port = Path(folder) / "home", free_port()
        home.mkdir()
        service = Program(
            [*ON_A_SMALL_DISK, str(home), *TGGAN, "serve", "--port", str(port)],
            clean_environment() | {"TGGAN_HOME": str(home), "TGGAN_GENERATE_WORKERS": "1"},
            Path(folder) / "log",
        )
        try:
            disk = Path(f"/proc/{service.process.pid}/root{home}")
            return list(_fill_and_free(connect(disk, port), disk))
        finally:
            service.kill()


def _fill_and_free(owner: Caller, disk: Path) -> Iterator[str]:
    trips = simulate_city(people=200, days=6, stops=8).write_csv()
    dataset = owner.call("POST", "/v1/datasets", content=trips)
    training = {"dataset_id": dataset["id"], "epsilon": None, **MARGINALS}
    model = owner.call("POST", "/v1/models", json=training)
    owner.finish(model["job_id"])
    edges = f"/v1/models/{model['id']}/edges?seed=1&format=json"
    before = owner.call("GET", edges)

    too_much = {"model_id": model["id"], "samples": 2_000_000, "format": "json"}
    if (status := owner.http.post("/v1/generations", json=too_much).status_code) != 507:
        yield f"A result larger than the disk was answered with {status}."

    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    for answer in (owner.http.post("/v1/datasets", content=trips), owner.http.get(edges)):
        if answer.status_code != 507 or "disk is full" not in answer.text:
            yield f"On a full disk, {answer.url.path} gave {answer.status_code}: {answer.text}"
    if "disk" not in owner.http.get("/readyz").json().get("detail", ""):
        yield "On a full disk, /readyz did not name it."
    (disk / "filler").unlink()

    if owner.call("GET", edges) != before:
        yield "The model gives other edges after the disk was full."
    if owner.wait(owner.call("POST", "/v1/models", json=training)["job_id"])["error"]:
        yield "The dataset no longer trains after the disk was full."
    if [each["id"] for each in owner.call("GET", "/v1/datasets")["items"]] != [dataset["id"]]:
        yield "A refused upload left a dataset."
