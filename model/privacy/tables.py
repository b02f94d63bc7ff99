"""A stored measurement: public settings and noisy results, and never a row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from safetensors.numpy import load, save

from tggan.model.core.arrays import Arrays, part_of, with_prefix
from tggan.model.core.schema import Schema
from tggan.model.core.stored import from_json, to_json
from tggan.model.errors import InputError
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.format_1 import upgraded

FORMAT = 2


@dataclass(frozen=True)
class Findings:
    """What a measurement settled besides the schema and the tables."""

    request: PrivateRequest
    costs: dict[str, Cost]  # of each step
    public_nodes: bool
    audit_key: int | None  # says who was held out; it never leaves the tables
    left_out: float | None = None  # the share of the rows, for touching a dropped node, if known
    other: bool = False  # whether the last node stands for all dropped ones
    total_noise: float | None = None  # of the number of rows, as a share of it, if known


@dataclass(frozen=True)
class Tables:
    findings: Findings
    marginals: Marginals

    def without_audit_key(self) -> Self:
        return replace(self, findings=replace(self.findings, audit_key=None))

    def to_bytes(self) -> bytes:
        arrays: Arrays = {
            "format": np.array([FORMAT]),
            "findings": np.frombuffer(to_json(self.findings), np.uint8),
            "schema": np.frombuffer(to_json(self.marginals.binning.schema), np.uint8),
        }
        return save(arrays | with_prefix("marginals", self.marginals.arrays()))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = load(data)
        if arrays["format"][0] > FORMAT:
            raise InputError("A later version of tggan stored these tables. Upgrade to use them.")
        findings = from_json(Findings, arrays["findings"].tobytes())
        if arrays["format"][0] == 1:
            return cls(findings, upgraded(arrays))
        schema = from_json(Schema, arrays["schema"].tobytes())
        return cls(findings, Marginals.from_arrays(schema, part_of("marginals", arrays)))
