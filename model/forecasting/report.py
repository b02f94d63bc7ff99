"""A forecaster's summary and accuracy report, as stored and served."""

from collections.abc import Mapping
from dataclasses import dataclass

from tggan.model.core.progress import History


@dataclass(frozen=True)
class ForecastSummary:
    """`links` counts each pair once. `first` and `last` are the starts of those snapshots."""

    nodes: int
    snapshots: int
    links: int
    directed: bool
    first: str
    last: str
    seed: int


@dataclass(frozen=True)
class LinkAccuracy:
    """Means over the test snapshots. A figure is None where they have no link of its kind."""

    map: float | None
    map_repeated: float | None  # links seen before, ranked among those
    map_new: float | None  # links never seen before, ranked among those
    precision_at: dict[str, float]  # of the k best links of all sampled nodes together
    map_by_snapshot: list[float | None]


@dataclass(frozen=True)
class ForecastReport:
    variant: str
    training_snapshots: int
    test_snapshots: int
    sampled_nodes: int  # at most, in each test snapshot
    verdict: str
    methods: dict[str, LinkAccuracy]  # `forecaster`, then the baselines
    history: History


@dataclass(frozen=True)
class Transfer:
    """MAP on the last real snapshots, by what the forecaster learned from."""

    ratio: float  # `trained_on_synthetic` over `trained_on_real`
    trained_on_synthetic: float  # and then given the real past
    trained_on_real: float
    synthetic_alone: float  # given the synthetic past too
    decayed_counts: float
    test_snapshots: int


def verdict(methods: Mapping[str, object], measure: str = "MAP", noun: str = "links") -> str:
    """The forecaster against the best baseline, in a sentence for each kind of link."""
    sentences = []
    for figure, kind in ((measure.lower(), "all"), (f"{measure.lower()}_new", "new")):
        values = {name: getattr(accuracy, figure) for name, accuracy in methods.items()}
        own = values.pop("forecaster")
        if own is None:
            continue
        best = max(values, key=values.__getitem__)
        gap = round(own, 3) - round(values[best], 3)
        relation = "above" if gap > 0 else "below" if gap < 0 else "level with"
        sentences.append(
            f"On {kind} {noun}, the forecaster's {measure} of {own:.3f} is {relation} the best "
            f"baseline ({best.replace('_', ' ')}, {values[best]:.3f})."
        )
    return " ".join(sentences)
