"""A stored measurement: public settings and noisy results, and never a row."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from tggan.model.core.arrays import Ints
from tggan.model.core.layout import Layout
from tggan.model.core.schema import Attribute, Durations, Nodes
from tggan.model.core.stored import from_json, to_json
from tggan.model.core.timeline import Timeline
from tggan.model.errors import InputError
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.noisy import Noisy
from tggan.model.privacy.reach import Reach

FORMAT = 1


@dataclass(frozen=True)
class Findings:
    """What the cells of the noisy tables mean."""

    request: PrivateRequest
    costs: dict[str, Cost]  # of each step
    layout: Layout
    timeline: Timeline
    windows: list[int]  # the cells of "dates"
    rest_days: list[int]  # weekdays that have their own rhythm
    day_parts: list[int]  # of each hour
    edges: float
    nodes: Nodes
    node_weights: list[float]  # of the units that use each
    public_nodes: bool
    loops: bool
    pairs: list[tuple[int, int]] | None  # the cells of "flows", where it does not hold all pairs
    attributes: tuple[Attribute, ...]
    durations: Durations | None
    reach: Reach  # the rows of "durations"
    audit_key: int | None  # says who was held out; it never leaves the tables


@dataclass(frozen=True)
class Tables:
    findings: Findings
    counts: dict[str, Noisy]

    def to_bytes(self) -> bytes:
        arrays: dict[str, NDArray[Any]] = {
            "format": np.array([FORMAT]),
            "findings": np.frombuffer(to_json(self.findings), np.uint8),
        }
        for name, noisy in self.counts.items():
            arrays[f"values/{name}"] = np.ascontiguousarray(noisy.values)
            arrays[f"sigma/{name}"] = np.array([noisy.sigma])
        return save(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = load(data)
        if arrays["format"][0] > FORMAT:
            raise InputError("A later version of tggan stored these tables. Upgrade to use them.")
        names = [key.removeprefix("sigma/") for key in arrays if key.startswith("sigma/")]
        counts = {
            name: Noisy(arrays[f"values/{name}"], float(arrays[f"sigma/{name}"][0]))
            for name in names
        }
        return cls(from_json(Findings, arrays["findings"].tobytes()), counts)


def is_rest_day(timeline: Timeline, rest_days: list[int], window: Ints) -> Ints:
    return np.isin(timeline.weekday(window), rest_days).astype(np.int64)
