"""The Python client. It needs only httpx and rich, and installs alone as `tggan-client`.

from tggan.client import Client

trips = Client().model("city@latest").generate(start="2025-03-01", end="2025-03-07").to_pandas()
"""

from tggan.client.client import Client
from tggan.client.counts import Counts
from tggan.client.datasets import Dataset
from tggan.client.errors import (
    JobError,
    MissingKeyError,
    ProblemError,
    TgganError,
    UnreachableError,
    UsageError,
)
from tggan.client.forecasters import Forecaster
from tggan.client.models import Generation, Model
from tggan.client.resource import Job
from tggan.client.synthetic import Synthetic

__all__ = [
    "Client",
    "Counts",
    "Dataset",
    "Forecaster",
    "Generation",
    "Job",
    "JobError",
    "MissingKeyError",
    "Model",
    "ProblemError",
    "Synthetic",
    "TgganError",
    "UnreachableError",
    "UsageError",
]
