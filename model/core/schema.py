"""All that a model knows besides its weights: vocabularies, time, and volumes."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.layout import Layout
from tggan.model.core.places import Places
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.timeline import DAY, Timeline

Value = str | float | None

LATITUDES = ("lat", "latitude", "stop_lat")
LONGITUDES = ("lon", "lng", "long", "longitude", "stop_lon")
INSTANT_SHARE = 0.1  # edges may last no time only if more than this share of the real ones do


@dataclass(frozen=True)
class Nodes:
    """Each list of attributes or labels has one entry for each name."""

    names: list[str]
    attributes: dict[str, list[Value]] = field(default_factory=dict)  # from the node table
    labels: dict[str, list[str | None]] = field(default_factory=dict)  # by `Column.key`
    faint: list[str] = field(default_factory=list)  # of a public table, and lost in the noise

    def coordinates(self) -> Floats | None:
        """(nodes, 2) latitude and longitude, NaN where unknown; None if the table has none."""
        numeric = {
            name.strip().lower(): values
            for name, values in self.attributes.items()
            if not any(isinstance(value, str) for value in values)
        }
        found = [
            next((numeric[name] for name in names if name in numeric), None)
            for names in (LATITUDES, LONGITUDES)
        ]
        return None if None in found else np.array(found, dtype=float).T


@dataclass(frozen=True)
class Attribute:
    """A modelled column, as codes.

    Code `i` stands for `values[i]`. Where there are `highs`, it stands for any number from
    `values[i]` to `highs[i]`, both included, in multiples of `step` from the first, or else with
    `decimals` places. None is an empty cell.
    """

    key: str  # `Column.key`
    values: list[Value]
    per_sample: bool = False  # whether it is constant within a sample
    highs: list[float | None] | None = None
    decimals: int = 0
    step: float | None = None
    per_person: bool = False  # whether it is constant for a person; it is then per sample too
    sum_of: tuple[str, ...] = ()  # the keys of the attributes that it is the sum of, if it is

    @property
    def is_number(self) -> bool:
        return isinstance(self.values[0], float)


@dataclass(frozen=True)
class Durations:
    """The rules for end times. Lengths count parts of a tick, since ends may be finer."""

    parts: int = 1
    shortest: int = 1
    pause: int | None = 1  # the least time from an end to the next start; None if edges overlap


@dataclass(frozen=True)
class Lasting:
    """Of one long graph whose ties last across windows."""

    nodes: int  # that have edges
    repeats: bool  # whether any pair has several edges


@dataclass(frozen=True)
class Volumes:
    """How many samples each window has, by context and length. One entry for each combination."""

    window: list[int]  # ascending
    context: list[list[int]]
    length: list[int]
    samples: list[float]

    @classmethod
    def of(cls, orders: Orders, weights: Floats | None = None) -> Self:
        """Count samples. With `weights`, each stands for that many."""
        table = np.column_stack([orders.window, orders.context, orders.lengths])
        order = np.lexsort(table.T[::-1])
        table = table[order]
        firsts = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(1)])
        counts = np.add.reduceat(np.ones(len(table)) if weights is None else weights[order], firsts)
        kept = table[firsts]
        return cls(
            kept[:, 0].tolist(), kept[:, 1:-1].tolist(), kept[:, -1].tolist(), counts.tolist()
        )


@dataclass(frozen=True)
class VolumeSpreads:
    """How far the volumes may be from the real ones, as standard deviations of logarithms."""

    total: float
    windows: list[float]  # of each window that has volumes, ascending

    def drawn(self, seed: int) -> Floats:
        """A factor for each of those windows."""
        rng, spreads = np.random.default_rng([seed, 3]), np.array(self.windows)
        own = spreads * rng.standard_normal(len(spreads)) - spreads**2 / 2
        return np.asarray(np.exp(own + self.total * rng.standard_normal()))


@dataclass(frozen=True)
class Schema:
    layout: Layout
    timeline: Timeline
    nodes: Nodes
    volumes: Volumes
    attributes: tuple[Attribute, ...] = ()
    durations: Durations | None = None
    lasting: Lasting | None = field(default=None, kw_only=True)
    places: Places | None = field(default=None, kw_only=True)  # where they are coordinates
    # In ticks since the origin: where the data's days start and stop, if windows are longer.
    period: tuple[int, int] | None = None
    loops: bool = True  # whether an edge may end where it starts
    # Whether the last node stands for all dropped ones, so that an edge between two of them loops.
    other_loops: bool = field(default=False, kw_only=True)
    duplicates: bool = True  # whether a sample may hold the same edge twice at one time
    ties: bool = True  # whether two edges of a sample may start at one time
    sides: list[bool] | None = None  # which nodes are targets, where no source is ever one
    people_last: bool = False  # whether a person's id recurs across samples
    spreads: VolumeSpreads | None = None  # if the model has plausible versions

    @property
    def sample_attributes(self) -> list[Attribute]:
        return [attribute for attribute in self.attributes if attribute.per_sample]

    @property
    def person_attributes(self) -> list[Attribute]:
        return [attribute for attribute in self.attributes if attribute.per_person]

    @property
    def fixed_attributes(self) -> list[int]:
        """The positions of those that are settled before a sample is drawn."""
        fixed = self.person_attributes if self.people_last else self.sample_attributes
        return [number for number, each in enumerate(self.attributes) if each in fixed]

    @property
    def edge_attributes(self) -> list[Attribute]:
        return [attribute for attribute in self.attributes if not attribute.per_sample]

    @property
    def context_sizes(self) -> list[int]:
        """A sample's context is its kind of window, then its constant attributes."""
        return [*self.timeline.kind_sizes, *(len(each.values) for each in self.sample_attributes)]

    @property
    def min_gap(self) -> int:
        """The fewest ticks between two starts in a sample, so that a trip fits between them."""
        rules = self.durations
        if rules is None or rules.pause is None:
            return 0 if self.ties else 1
        return -(-(rules.shortest + rules.pause) // rules.parts)

    @property
    def spells_clock(self) -> bool:
        """Whether times have a time of day, and not only a date."""
        on_midnights = self.timeline.step % DAY == 0 and self.timeline.origin % DAY == 0
        return self.timeline.calendar and not on_midnights

    def may_loop(self, node: Ints) -> Mask:
        return np.asarray(self.loops | (self.other_loops & (node == len(self.nodes.names) - 1)))

    def no_samples(self) -> Samples:
        """None at all, with every column in its shape."""
        none = np.zeros(0, dtype=np.int64)
        context = none.reshape(0, len(self.context_sizes))
        values = none.reshape(0, len(self.edge_attributes)) if self.edge_attributes else None
        duration = none if self.durations else None
        return Samples(none, context, none, none, none, none, duration, values)

    def times(self, samples: Samples) -> list[Floats]:
        """Each edge's start on the layout's axis and, if there are end times, its end."""
        start = self.timeline.time(samples.window[samples.sample], samples.tick)
        if self.durations is None or samples.duration is None:
            return [start]
        return [start, start + samples.duration * (self.timeline.step / self.durations.parts)]
