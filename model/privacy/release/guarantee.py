"""A measurement's privacy cost and noise levels, which consumers may see."""

from dataclasses import MISSING, dataclass

from tggan.model.options.fields import option
from tggan.model.options.reading import Unit


@dataclass(frozen=True)
class Step:
    """One noisy table or selection."""

    name: str = option(MISSING, "What was counted.")
    rho: float = option(MISSING, "Its cost in zero-concentrated differential privacy.")
    delta: float = option(MISSING, "The chance that it reveals a value that one unit alone has.")
    epsilon: float = option(
        MISSING, "The request's epsilon, shared out by rho. It is no bound for this step alone."
    )


@dataclass(frozen=True)
class Accuracy:
    """From the settings and the noisy tables alone. Noise is one standard deviation, in edges."""

    nodes: int
    public_nodes: bool
    all_pairs: bool  # whether every pair of nodes was counted, or only the busiest
    window: float
    calendar: bool
    flow_noise: float  # of the edges between two nodes over the whole period, both ways together
    volume_noise: float  # of the edges in one window
    volume: float  # edges in a typical window
    people_last: bool = False
    dropped_share: float | None = None  # of the edges, which touch a node that is not named
    other_node: str | None = None  # stands for those nodes; without it, their edges are left out


@dataclass(frozen=True)
class Expectation:
    """The error to expect in one use, from the model and its noisy tables alone."""

    use: str
    question: str | None  # which has that error, where the use has several
    error: float
    fit: bool


@dataclass(frozen=True)
class Guarantee:
    unit: Unit
    epsilon: float
    delta: float
    steps: tuple[Step, ...]
    accuracy: Accuracy
    layout_voted: bool = False  # or inferred from exact cells, as for an upload to release 0.1.0
    expected: tuple[Expectation, ...] = ()
