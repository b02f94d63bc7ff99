"""Simulated users, who submit jobs during a fault run and record the answers."""

import hashlib
import random
from collections import Counter
from threading import Event
from typing import Any

import httpx

from benchmarks.harness.installation import Caller, attempts
from tggan.model.simulation.city import simulate_city

NETWORK = {"options": {"width": 8, "max_steps": 60}}
MARGINALS = {"engine": "marginals"}
SAMPLES = 60_000  # a few chunks, so that a kill can land inside a download
SEEDS = (1, 2)
MIX = {"store": 11, "train": 3, "train_privately": 3, "cancel": 2, "forecast": 1}


class Users:
    def __init__(self, owner: Caller, training: dict[str, Any]) -> None:
        self.owner, self._training = owner, training
        self.uploads: dict[str, int] = {}  # acknowledged datasets, and their edges
        self.endings: dict[str, Any] = {}  # each accepted job, as it was first seen to have ended
        self.faults: list[str] = []
        self.downloads: Counter[str] = Counter()
        self._city = self._upload(people=1500, seed=0)["id"]
        owner.call("PATCH", "/v1/populations/default", json={"budget": 1000})
        self._model = self._train(self._city, epsilon=None)["subject_id"]
        self._whole = {seed: self._download_stream(seed) for seed in SEEDS}

    def run(self, kind: str, seed: int) -> None:
        """Each action has exactly one job accepted."""
        getattr(self, kind)(random.Random(seed))

    def train(self, rng: random.Random) -> None:
        self._train(self._upload(people=80, seed=rng.randrange(1000))["id"], epsilon=None)

    def train_privately(self, rng: random.Random) -> None:
        self._train(self._city, epsilon=rng.choice([3, 4, 5, 6, 7, 8]), delta=1e-8)

    def measure(self, epsilon: float) -> None:
        """A private training that is little more than its measurement."""
        request = {"dataset_id": self._city, "epsilon": epsilon, "options": {"max_steps": 1}}
        job = self._wait(self.owner.call("POST", "/v1/models", json=request)["job_id"])
        if job["status"] != "succeeded":
            self.faults.append(f"One kill ended a private training: {job['error']}")

    def append(self, started: Event) -> None:
        """Three files that overlap. It has no job. `started` says when it adds."""
        trips = simulate_city(people=3000, days=6, stops=8)
        dataset = self.owner.call("POST", "/v1/datasets", content=trips[:8000].write_csv())
        started.set()
        for rows in (trips[6000:14_000], trips[12_000:]):
            dataset = self.owner.call("POST", dataset["links"]["files"], content=rows.write_csv())
        self.uploads[dataset["id"]] = len(trips)
        if (dataset["edges"], len(dataset["files"])) != (len(trips), 3):
            self.faults.append(f"The dataset {dataset['id']} lost a file, or counts rows twice.")

    def forecast(self, _: random.Random) -> None:
        request = {"dataset_id": self._city, "max_seconds": 1}
        self._wait(self.owner.call("POST", "/v1/forecasters", json=request)["job_id"])

    def cancel(self, rng: random.Random) -> None:
        job_id = self._start_generation(rng.choice(SEEDS))["job_id"]
        self.owner.call("POST", f"/v1/jobs/{job_id}/cancel")
        self._wait(job_id)

    def store(self, rng: random.Random) -> None:
        """A stored result, and the same as a stream."""
        seed = rng.choice(SEEDS)
        generation = self._start_generation(seed)
        self._compare("stream", self._download_stream(seed), seed)
        if self._wait(generation["job_id"])["status"] == "succeeded":
            self._compare("result", self._download(generation["links"]["download"], True), seed)
        self.downloads["whole"] += 2

    def _upload(self, people: int, seed: int) -> Any:
        trips = simulate_city(people=people, days=6, stops=8, seed=seed).write_csv()
        dataset = self.owner.call("POST", "/v1/datasets", content=trips)
        self.uploads[dataset["id"]] = dataset["edges"]
        return dataset

    def _train(self, dataset_id: str, **privacy: float | None) -> Any:
        request = {"dataset_id": dataset_id, **self._training, **privacy}
        return self._wait(self.owner.call("POST", "/v1/models", json=request)["job_id"])

    def _start_generation(self, seed: int) -> Any:
        request = {"model_id": self._model, "seed": seed, "samples": SAMPLES}
        return self.owner.call("POST", "/v1/generations", json=request)

    def _wait(self, job_id: str) -> Any:
        self.endings[job_id] = self.owner.wait(job_id)
        return self.endings[job_id]

    def _download_stream(self, seed: int) -> str:
        return self._download(
            f"/v1/models/{self._model}/edges?seed={seed}&samples={SAMPLES}", False
        )

    def _download(self, path: str, resume: bool) -> str:
        """The digest of the first download that looks complete."""
        content = bytearray()
        for _ in attempts():
            content = content if resume else bytearray()
            headers = {"Range": f"bytes={len(content)}-"} if content else {}
            try:
                with self.owner.http.stream("GET", path, headers=headers) as answer:
                    if answer.status_code == 503:
                        continue
                    answer.raise_for_status()
                    for piece in answer.iter_bytes():
                        content += piece
                break
            except httpx.TransportError:
                self.downloads["cut off"] += bool(content)
        return hashlib.sha256(content).hexdigest()

    def _compare(self, kind: str, digest: str, seed: int) -> None:
        if digest != self._whole[seed]:
            self.faults.append(f"A {kind} looked complete, and differs from an undisturbed one.")
