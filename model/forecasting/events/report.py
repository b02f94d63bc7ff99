"""The summary and the accuracy report of an `events` forecaster, as stored and served."""

from dataclasses import dataclass

from tggan.model.core.progress import History


@dataclass(frozen=True)
class EventSummary:
    """Of all that it has observed. `first` and `last` are the times of those edges."""

    nodes: int
    edges: int
    directed: bool
    first: str
    last: str
    seed: int


@dataclass(frozen=True)
class RankAccuracy:
    """The mean reciprocal rank of the real target. It is None where no edge is of that kind."""

    mrr: float
    mrr_repeated: float | None  # of edges whose pair has had one before
    mrr_new: float | None


@dataclass(frozen=True)
class CalibrationBin:
    """Among triples with a score from `low` to `high`: the mean score, and the share that occur."""

    low: float
    high: float
    score: float
    observed: float


@dataclass(frozen=True)
class EventReport:
    variant: str
    training_edges: int  # distinct ones, before the test
    test_edges: int  # a sample of the later ones
    rivals: int  # nodes drawn for each, among which its target is ranked
    verdict: str
    methods: dict[str, RankAccuracy]  # `forecaster`, then the baselines
    calibration: list[CalibrationBin]
    history: History
