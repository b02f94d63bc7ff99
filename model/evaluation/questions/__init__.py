"""Put a planner's questions to the whole real data and to a whole synthetic download.

Each module's probes define the errors, and `core/questions.py` has their limits. Numbers are cut at
their real deciles. Relations cover the first eight attributes, and list the one that fares worst.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby

import numpy as np
import polars as pl

from tggan.model.core.questions import BEST_FIRST, NEGLIGIBLE, QUESTIONS, USES, Group
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.evaluation.comparison import Comparison, Whole
from tggan.model.evaluation.questions import attributes, people, trips
from tggan.model.evaluation.questions.errors import Probe, Side
from tggan.model.evaluation.report import Answer, Figure

HALVES = 3
FEWEST_EDGES, FEWEST_UNITS = 200, 20
SHORTEST = 30  # seconds, added to a duration before its logarithm
DECIMALS = 6  # which hides the order in which sums were taken


@dataclass(frozen=True)
class Asked:
    answers: list[Answer]
    people_detector: Figure | None = None

    def summary(self, group: Group) -> float | None:
        """The geometric mean of the ratios."""
        ratios = [each.ratio for each in self.answers if each.group == group and each.summarised]
        return round(float(np.exp(np.log(ratios).mean())), DECIMALS) if ratios else None


def ask(comparison: Comparison, whole: Whole, volume: float, brief: bool = False) -> Asked:
    """`volume` is synthetic edges for each real one. `brief` takes one half, and no detector."""
    real, synthetic = map(Side, described(comparison, whole))
    if len(real.edges) < FEWEST_EDGES or real.edges["unit"].n_unique() < FEWEST_UNITS:
        return Asked([])
    has_people = bool(comparison.layout.having("person"))
    probes = [
        *trips.probes(comparison, real.edges, whole.all_dates),
        *attributes.probes(comparison, real.edges),
        *(people.probes(comparison, real) if has_people else ()),
    ]
    # Probes that share a table count it once.
    tables = {each: each(real) for each in dict.fromkeys(probe.table for probe in probes)}

    def errors(side: Side, share: float) -> list[float]:
        counted = {table: table(side) for table in tables}
        found = (probe.error(tables[probe.table], counted[probe.table]) for probe in probes)
        return [abs(share - 1), *found]

    sides = _halves(real, 1 if brief else HALVES)
    halves = [errors(half, 2 * len(half.edges) / len(real.edges)) for half in sides]
    figures = np.round([errors(synthetic, volume), np.mean(halves, axis=0)], DECIMALS).T.tolist()
    names = [("volume", ""), *map(_named, probes)]
    answers = [_answer(comparison, *name, *each) for name, each in zip(names, figures, strict=True)]
    detector = people.detector(real, synthetic, comparison) if has_people and not brief else None
    return Asked(list(_in_order(answers)), detector)


def described(comparison: Comparison, whole: Whole) -> Iterator[pl.DataFrame]:
    """Both sides, with the columns that questions group by, and with attributes as codes."""
    timeline, time, ends = comparison.timeline, pl.col("time"), ("source", "target")
    day = (time // DAY if timeline.calendar else pl.col("window")).cast(pl.Int32)
    clock = time % DAY // 60 / 60 if timeline.calendar else pl.col("tick") / timeline.ticks * 24
    weekday = ((day + 3) % 7 * timeline.calendar).cast(pl.Int8)
    columns = {
        "day": day,
        "week": (day + 3) // 7,
        "weekday": weekday,
        "weekend": weekday >= 5,
        "hour": (time % DAY // HOUR * timeline.calendar).cast(pl.Int8),
        "clock": clock,
        "tie": pl.min_horizontal(ends) * len(whole.nodes) + pl.max_horizontal(ends),
        "loop": (pl.col("source") == pl.col("target")) & (pl.col("source") != whole.other),
    }
    sides = whole.real, whole.synthetic
    shared = set(whole.real.columns) & set(whole.synthetic.columns)
    if "duration" in shared:
        shortest = SHORTEST if timeline.calendar else timeline.step / 2
        columns["lasted"] = (pl.col("duration").clip(0) + shortest).log()
    if not comparison.layout.having("person", "sample"):
        # Half of one long graph is half of its edges.
        columns["unit"] = pl.int_range(pl.len())
    kept = [name for name in ("unit", *ends, "pair", "place", "length") if name not in columns]
    codes = [
        attributes.coded(column, whole.real)
        for column in comparison.layout.having("attribute")
        if column.key in shared
    ]
    return (side.select(*kept, *codes, **columns) for side in sides)


def _halves(real: Side, count: int) -> Iterator[Side]:
    unit = real.edges["unit"].to_numpy()
    for seed in range(count):
        chosen = np.random.default_rng(seed).permutation(unit.max() + 1) % 2 == 0
        yield Side(real.edges.filter(chosen[unit]), real)


def _named(probe: Probe) -> tuple[str, str]:
    return probe.name, probe.attribute


def _answer(comparison: Comparison, name: str, attribute: str, error: float, half: float) -> Answer:
    question, layout = QUESTIONS[name], comparison.layout
    words = asdict(comparison.words) | {
        "person": "vehicle" if layout.person_is_vehicle else "person",
        "window": comparison.window_name,
        "attribute": attribute,
    }
    return Answer(
        name=name,
        title=question.title.format_map(words),
        use=USES[question.use].format_map(words),
        group=question.group,
        summarised=question.summarised,
        error=error,
        half=half,
        ratio=round(max(error / max(half, NEGLIGIBLE), 1), DECIMALS),
        grade=question.grade(error, half),
    )


def _in_order(answers: list[Answer]) -> Iterator[Answer]:
    """Where several attributes answer one question of one use, the worst stands for them."""
    place = {name: at for at, name in enumerate(QUESTIONS)}
    ordered = sorted(answers, key=lambda each: place[each.name])
    for _, alike in groupby(ordered, key=lambda each: (each.name, each.use)):
        yield max(alike, key=lambda each: (BEST_FIRST.index(each.grade), each.ratio))
