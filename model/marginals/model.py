"""The fitted model, which draws the days of given people."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from tggan.model.core.arrays import Arrays, Floats, Ints, part_of, with_prefix
from tggan.model.core.hashing import Keys, combine, uniform
from tggan.model.core.schema import Schema
from tggan.model.marginals.binning import Binning
from tggan.model.marginals.sampling.attributes import draw_attribute, drawing_order
from tggan.model.marginals.sampling.days import Days, DaySampler
from tggan.model.marginals.sampling.factors import LENGTH, Factors
from tggan.model.marginals.sampling.flows import Flows
from tggan.model.marginals.sampling.habits import People
from tggan.model.marginals.sampling.walk import STEP_KEY
from tggan.model.marginals.trips import Codes, Trips
from tggan.model.people.roster import Roster, Travellers

HOME_SHIFT = 0.25  # of a district's homes, among which the variants of a person differ


@dataclass(frozen=True)
class TripModel:
    factors: Factors
    flows: Flows
    busy: Floats  # of each window of the period: how much longer its days are, as a score

    @cached_property
    def sampler(self) -> DaySampler:
        return DaySampler(self.factors, self.flows)

    @property
    def whole_windows(self) -> bool:
        """Whether rows were counted one by one, and a sample is a window of the whole graph."""
        layout = self.factors.binning.schema.layout
        return not self.factors.ending_in(*LENGTH) and not layout.having("person", "sample")

    def arrays(self) -> Arrays:
        parts = {
            "binning": self.factors.binning.arrays(),
            "factors": self.factors.tables,
            "flows": {each.name: getattr(self.flows, each.name) for each in fields(Flows)},
        }
        named = (with_prefix(part, own) for part, own in parts.items())
        return {name: each for own in named for name, each in own.items()} | {"busy": self.busy}

    @classmethod
    def from_arrays(cls, schema: Schema, arrays: Arrays) -> Self:
        factors = Factors(Binning(schema, **part_of("binning", arrays)), part_of("factors", arrays))
        return cls(factors, Flows(**part_of("flows", arrays)), arrays["busy"])

    def of_people(
        self,
        roster: Roster,
        who: Travellers,
        window: Ints,
        like: Ints,
        turn: Ints,
        whole: bool = True,
    ) -> tuple[Ints, Trips, Keys]:
        """`turn` tells apart a person's samples in one window. Returns as `anonymous` does."""
        return self._drawn(*self._days(roster, who, window, like, turn), whole)

    def first_ticks(self, roster: Roster, who: Travellers, window: Ints) -> Ints:
        """When each would start in that window, if they travel in it."""
        like = np.full(len(window), self.factors.binning.windows[0])
        return self.sampler.first_ticks(*self._days(roster, who, window, like, 0 * window))

    def anonymous(
        self, window: Ints, like: Ints, key: Keys, values: list[Codes]
    ) -> tuple[Ints, Trips, Keys]:
        """The days' lengths, their trips with only the fixed attributes, and the trips' keys."""
        return self._drawn(Days(window, like, key, values, self._busy(like)), None, True)

    def add_attributes(self, trips: Trips, keys: Keys) -> None:
        binning = self.factors.binning
        for number in drawing_order(binning)[len(binning.schema.fixed_attributes) :]:
            trips.values[number] = draw_attribute(self.factors, number, trips, keys)

    def _days(
        self, roster: Roster, who: Travellers, window: Ints, like: Ints, turn: Ints
    ) -> tuple[Days, People]:
        examples, person = who.people()
        values = [np.full(len(window), -1)] * len(self.factors.binning.schema.attributes)
        for column, number in enumerate(self.factors.binning.schema.fixed_attributes):
            values[number] = roster.attributes[who.seat, column]
        days = Days(window, like, combine(who.key, window, turn), values, self._busy(like), person)
        return days, people_of(roster, who.take(examples))

    def _drawn(self, days: Days, people: People | None, whole: bool) -> tuple[Ints, Trips, Keys]:
        lengths, trips = self.sampler.draw(days, people, whole)
        return lengths, trips, days.key.repeat(lengths) + STEP_KEY * trips.place.astype(np.uint64)

    def _busy(self, window: Ints) -> Floats:
        return self.busy.take(self.factors.binning.codes("date", Trips(window=window)))


def people_of(roster: Roster, who: Travellers) -> People:
    """Each copy and generation has other homes, in the same district."""
    habits = {name: each.take(who.seat) for name, each in roster.habits.items()}
    other = (who.copy != 0) | (who.generation != 0)
    shift = np.where(
        other, uniform(combine(who.copy, who.generation)), uniform(who.character) * HOME_SHIFT
    )
    habits["home"] = np.modf(habits["home"] + shift)[0]
    return People(who.character, habits)
