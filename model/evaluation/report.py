"""The report's stored and served form. A figure that cannot be computed is None, never NaN."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from tggan.model.core.progress import History
from tggan.model.core.questions import Grade, Group
from tggan.model.forecasting.report import Transfer
from tggan.model.options.reading import Unit

T = TypeVar("T")
U = TypeVar("U")

Outcome = Literal["passed", "caution", "failed", "too_little_data", "not_run"]
Release = Literal["yes", "no", "if_confirmed", "if_not_personal", "unknown"]
Topic = Literal["time", "places", "journeys", "attributes", "graph"]


@dataclass(frozen=True)
class Verdict:
    """What the data is good for, what it is not, and whether it may be released.

    `volume` is the number of synthetic edges for each real one, and `dropped` what the synthetic
    data lacks. `facts` gives those, the epsilon and the unit in sentences.
    """

    summary: str
    good_for: list[str]
    rough_for: list[str]
    not_good_for: list[str]
    too_little_data_for: list[str]
    release: Release
    release_reason: str
    volume: float | None = None
    dropped: list[str] = field(default_factory=list)
    epsilon: float | None = None
    unit: Unit | None = None
    facts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Answer:
    """The synthetic data's `error` on one question, and that of a random `half` of the real people.

    `ratio` is the first over the second, and at least 1. Where `summarised`, it counts in its
    group's figure.
    """

    name: str
    title: str
    use: str
    group: Group
    summarised: bool
    error: float
    half: float
    ratio: float
    grade: Grade


@dataclass(frozen=True)
class Sides(Generic[T]):
    """One value each for the real, held-out and synthetic data."""

    real: T
    held_out: T
    synthetic: T

    def __iter__(self) -> Iterator[T]:
        return iter((self.real, self.held_out, self.synthetic))

    def each(self, function: Callable[[T], U]) -> "Sides[U]":
        return Sides(*map(function, self))


@dataclass(frozen=True)
class Size:
    edges: int
    samples: int
    nodes: int


@dataclass(frozen=True)
class Figure:
    """Synthetic data scored against real data, beside held-out real data scored the same way."""

    name: str
    title: str
    synthetic: float | None
    held_out: float | None
    grade: Grade


@dataclass(frozen=True)
class WholeMeasure:
    """Of one long graph. A distribution shows its mean, and `error` is 0 at best."""

    name: str
    title: str
    real: float | None
    synthetic: float | None
    error: float | None
    grade: Grade


@dataclass(frozen=True)
class Distribution:
    """Shares by label. `whole_overlap` is the part of the real shares that the synthetic ones have.

    `overlap` is the same for synthetic and held-out data cut to one size, so that they compare.
    Where there are many labels, those listed are the commonest, and the overlap counts all.
    """

    overlap: Figure
    whole_overlap: float
    topic: Topic
    use: str
    ordered: bool
    labels: list[str]
    shares: Sides[list[float]]


@dataclass(frozen=True)
class Flow:
    """`source` and `target` are positions in `Flows.nodes`."""

    source: int
    target: int
    share: float


@dataclass(frozen=True)
class Density:
    """Where trips start, on a map that is `km` wide and has `size` squares along each side.

    Each of `squares` has its row from the north, its column from the west, and its share.
    """

    km: float
    size: int
    squares: Sides[list[tuple[int, int, float]]]


@dataclass(frozen=True)
class Flows:
    """Origin-destination flows. `nodes` starts with the busiest.

    `overlap` is that of the whole origin-destination matrices, and `matrix` is the busiest corner.
    `mapped` holds the largest flows with coordinates. `arcs` holds, for each snapshot of the
    window, the commonest edges with the share of samples that have them.
    """

    nodes: list[str]
    coordinates: list[tuple[float, float] | None]
    directed: bool
    overlap: float
    matrix: Sides[list[list[float]]]
    mapped: Sides[list[Flow]]
    arcs: Sides[list[list[Flow]]]
    density: Density | None = None  # where the places are coordinates


@dataclass(frozen=True)
class Copies:
    """Journeys at one level of detail, and how many one-off journeys the synthetic data repeats.

    `copied` stands beside two counts of chance at the same size: the repeats by other real people,
    and the synthetic data's hits on decoys, which are one-off journeys changed a little.
    `detects` is the least share of replayed output that would fail, or None if none would.
    """

    name: str
    title: str
    journeys: int
    distinct: int
    one_off: int
    copied: int
    by_other_people: float
    decoys: int
    detects: float | None
    outcome: Outcome


@dataclass(frozen=True)
class Attack:
    """A score that is 0.5 where nothing tells training people from held-out ones.

    `margin` is three standard errors.
    """

    score: float | None
    margin: float | None
    outcome: Outcome


@dataclass(frozen=True)
class Audit:
    """In `people`, whole people take the place of journeys."""

    outcome: Outcome
    summary: str
    copies: list[Copies]
    membership: Attack
    closeness: Attack
    people: Copies | None = None


@dataclass(frozen=True)
class Terms:
    """What this data's parts are called, in the plural."""

    edges: str
    nodes: str
    people: str


@dataclass(frozen=True)
class Report:
    """Fidelity and leak figures. It holds figures from real rows, so it is for owners only.

    `unseen` says whether the generator never saw the held-out people. `real_edges` and
    `synthetic_edges` are the whole volumes, and `compared` is the bounded sample. `trips` and
    `people` sum up the `questions`: 1 is as close as a random half of the real people.
    """

    title: str
    verdict: Verdict
    private: bool | None
    unseen: bool
    words: Terms
    real_edges: int
    synthetic_edges: int
    compared: Sides[Size]
    distributions: list[Distribution]
    flows: Flows
    measures: list[Figure]
    detector: Figure
    audit: Audit
    whole_graph: list[WholeMeasure] = field(default_factory=list)
    questions: list[Answer] = field(default_factory=list)
    trips: float | None = None
    people: float | None = None
    people_detector: Figure | None = None
    training: History | None = None
    forecast: Transfer | None = None
    format_version: int = 1
