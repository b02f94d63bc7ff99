"""The distributions that the report compares: times, places, journeys, attributes and motifs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints
from tggan.model.core.attributes import codes_of
from tggan.model.core.dataset import ENDS
from tggan.model.core.layout import Column
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.fidelity.motifs import NONE, motif_label, motifs
from tggan.model.evaluation.fidelity.overlap import Aspect, AspectInfo
from tggan.model.evaluation.fidelity.ranges import number, ranges
from tggan.model.evaluation.report import Sides

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
PARTS_OF_WINDOW, MOST_PERIODS = 20, 31
MOST_MOTIF_EDGES = 100_000
FOLLOWS = ["Returns the way it came", "Goes on from there", "Repeats it", "Starts elsewhere"]
FOLLOWS_HOW = (
    pl.when(pl.col("pair").diff() == 0)
    .then(2)
    .when(pl.col("source") == pl.col("target").shift())
    .then(pl.col("target") != pl.col("source").shift())
    .otherwise(3)
)


@dataclass(frozen=True)
class Aspects:
    """Yields the aspects that apply to this data. `names` has each node's display name."""

    comparison: Comparison
    names: list[str]

    def __iter__(self) -> Iterator[Aspect]:
        for topic in (self._time, self._places, self._journeys, self._attributes, self._motifs):
            yield from (aspect for aspect in topic() if len(aspect.codes.real))

    def _time(self) -> Iterator[Aspect]:
        timeline, edges = self.comparison.timeline, self.comparison.words.edges.capitalize()
        time, real = pl.col("time"), self.comparison.edges.real
        if self.comparison.has_clock:
            hours = [f"{hour:02}:00" for hour in range(24)]
            about = AspectInfo(
                "hour", f"{edges} by hour", "time", "Peaks and lulls through the day"
            )
            yield self._ordered(about, time // HOUR % 24, hours)
        elif timeline.ticks > 1:
            parts = min(timeline.ticks, PARTS_OF_WINDOW)
            labels = [f"{part / parts:.0%}" for part in range(parts)]
            about = AspectInfo(
                "moment", f"{edges} through the window", "time", "Timing within a window"
            )
            yield self._ordered(about, pl.col("tick") * parts // timeline.ticks, labels)
        if self.comparison.has_dates:
            about = AspectInfo(
                "weekday", f"{edges} by weekday", "time", "Differences between weekdays"
            )
            yield self._ordered(about, ((time - timeline.day_starts) // DAY + 3) % 7, WEEKDAYS)
        # Where a sample is a whole window, the held-out ones lie on other dates by construction.
        first, last = np.quantile(real["window"].to_numpy(), [0, 1]).astype(int)
        if last > first and real["sample"].n_unique() > 5 * (last - first):
            each = -(-(last - first + 1) // MOST_PERIODS)
            each = -(-each // 7) * 7 if each > 1 and timeline.length == DAY else each
            starts = timeline.time(np.arange(first, last + 1 - each // 2, each))
            period = ((pl.col("window") - first) // each).clip(0, len(starts) - 1)
            about = AspectInfo("period", f"{edges} over the period", "time", "Busy and quiet dates")
            yield self._ordered(about, period, self._spell_times(starts))

    def _places(self) -> Iterator[Aspect]:
        names, nodes = self.names, self.comparison.words.nodes
        link = " → " if self.comparison.layout.directed else " and "
        yield Aspect(
            AspectInfo("nodes", f"Busiest {nodes}", "places", f"How busy each of the {nodes} is"),
            self.comparison.edges.each(lambda side: side.select(ENDS).to_numpy().ravel()),
            names.__getitem__,
        )
        yield Aspect(
            AspectInfo("pairs", "Busiest pairs", "places", f"Flows between pairs of {nodes}"),
            self._codes(pl.col("pair")),
            lambda pair: link.join(names[end] for end in divmod(pair, len(names))),
        )

    def _journeys(self) -> Iterator[Aspect]:
        layout, timeline = self.comparison.layout, self.comparison.timeline
        edges, seconds = self.comparison.words.edges, timeline.calendar
        person = "vehicle" if layout.person_is_vehicle else "person"
        window = self.comparison.window_name
        each = f"for each {person} in a {window}" if layout.having("person") else "in a sample"
        counted = f"{edges} {each}"
        about = AspectInfo("length", counted.capitalize(), "journeys", f"The number of {counted}")
        yield from self._quantity(about, pl.col("length").filter(pl.col("place") == 0))
        if layout.directed and layout.having("person", "sample"):
            title = f"Chained and return {edges}"
            later = self._codes(FOLLOWS_HOW.filter(pl.col("place") > 0))
            yield Aspect(AspectInfo("chains", title, "journeys", title), later, FOLLOWS.__getitem__)
        if timeline.ticks > 1:
            about = AspectInfo(
                "gap", f"Time between {edges}", "journeys", f"The time between {edges}"
            )
            yield from self._quantity(about, (pl.col("gap") * timeline.step).round(9), seconds)
        if all("duration" in side.columns for side in self.comparison.edges):
            about = AspectInfo("duration", "Durations", "journeys", f"How long {edges} last")
            yield from self._quantity(about, pl.col("duration"), seconds)

    def _attributes(self) -> Iterator[Aspect]:
        for column in self.comparison.layout.having("attribute"):
            if column.key not in self.comparison.edges.synthetic.columns:
                continue
            use = f"The spread of “{column.name}”"
            about = AspectInfo(f"attribute:{column.name}", column.name, "attributes", use)
            if column.numeric:
                yield from self._quantity(about, pl.col(column.key))
            else:
                yield Aspect(about, *self._categories(column))

    def _motifs(self) -> Iterator[Aspect]:
        directed, edges = self.comparison.layout.directed, self.comparison.words.edges
        codes = self.comparison.edges.each(
            lambda side: motifs(side.head(MOST_MOTIF_EDGES), directed)
        )
        yield Aspect(
            AspectInfo("motifs", "Temporal motifs", "graph", f"Patterns of two and three {edges}"),
            codes.each(lambda side: side[side != NONE]),
            lambda code: motif_label(code, directed),
        )

    def _codes(self, codes: pl.Expr) -> Sides[Ints]:
        return self.comparison.edges.each(
            lambda side: side.select(codes.cast(pl.Int64)).to_series().to_numpy()
        )

    def _ordered(self, about: AspectInfo, codes: pl.Expr, labels: list[str]) -> Aspect:
        return Aspect(about, self._codes(codes), labels.__getitem__, len(labels))

    def _quantity(
        self, about: AspectInfo, value: pl.Expr, seconds: bool = False
    ) -> Iterator[Aspect]:
        known = value.cast(pl.Float64).drop_nulls()
        values = self.comparison.edges.each(lambda side: side.select(known).to_series().to_numpy())
        if len(values.real):
            cuts, labels = ranges(values.real, seconds)
            codes = values.each(lambda side: np.searchsorted(cuts, side, side="right"))
            yield Aspect(about, codes, labels.__getitem__, len(labels))

    def _categories(self, column: Column) -> tuple[Sides[Ints], Callable[[int], str]]:
        values = self.comparison.edges.each(lambda side: side[column.key].cast(pl.String))
        names = pl.concat(values).drop_nulls().unique().sort().to_list()
        return values.each(lambda side: codes_of(side, names)), [*names, "(empty)"].__getitem__

    def _spell_times(self, times: Floats) -> list[str]:
        axis = self.comparison.layout.axis
        if axis == "plain":
            return [number(time) for time in times]
        moments = times.astype("datetime64[M]" if axis == "months" else "datetime64[s]")
        shown = "M" if axis == "months" else "D" if times[1] - times[0] >= DAY else "m"
        return [str(moment).replace("T", " ") for moment in moments.astype(f"datetime64[{shown}]")]
