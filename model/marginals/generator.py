"""Draw a request's samples from the fitted model and its roster."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tggan.model.core.arrays import Arrays, Ints, part_of, places_in_runs, run_starts, with_prefix
from tggan.model.core.hashing import Keys, combine
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Schema
from tggan.model.marginals.model import TripModel
from tggan.model.marginals.trips import Codes, Trips
from tggan.model.people.overnight import fitted, overruns
from tggan.model.people.roster import Roster, Travellers
from tggan.model.people.slots import Slots


@dataclass(frozen=True)
class TripGenerator:
    model: TripModel
    roster: Roster | None  # where people last
    copies: float  # of the roster, in the real population

    @property
    def schema(self) -> Schema:
        return self.model.factors.binning.schema

    def arrays(self) -> Arrays:
        roster = with_prefix("roster", self.roster.arrays()) if self.roster else {}
        return (
            with_prefix("model", self.model.arrays()) | roster | {"copies": np.array([self.copies])}
        )

    @classmethod
    def from_arrays(cls, schema: Schema, arrays: Arrays) -> Self:
        model, roster = (
            TripModel.from_arrays(schema, part_of("model", arrays)),
            part_of("roster", arrays),
        )
        return cls(
            model, Roster.from_arrays(roster) if roster else None, float(arrays["copies"][0])
        )

    def anonymous(self, slots: Slots, orders: Orders) -> Samples:
        """One sample for each slot, where there is no roster."""
        schema, key = self.schema, combine(slots.seed, slots.window, slots.number)
        if self.model.whole_windows:
            return self._whole_windows(slots, orders.lengths)
        constant = iter(orders.context[:, len(schema.timeline.kind_sizes) :].T)
        values = [
            next(constant) if each.per_sample else 0 * slots.like - 1 for each in schema.attributes
        ]
        lengths, trips, keys = self.model.anonymous(slots.window, slots.like, key, values)
        self.model.add_attributes(trips, keys)
        return as_samples(schema, slots.window, lengths, trips)

    def of_people(self, slots: Slots, conditions: dict[str, list[int]]) -> Samples:
        """One sample for each slot. `unit` holds a key for each person."""
        schema, (roster, who, turn) = self.schema, self._travellers(slots, conditions)
        lengths, trips, keys = self.model.of_people(roster, who, slots.window, slots.like, turn)
        last = np.cumsum(lengths) - 1
        late = np.flatnonzero(overruns(schema, trips.tick[last], trips.duration[last]))
        if len(late):
            next_start = self.model.first_ticks(roster, who.take(late), slots.window[late] + 1)
            room = schema.timeline.stride + next_start - trips.tick[last[late]]
            trips.duration[last[late]] = fitted(schema, trips.duration[last[late]], room)
        return self._owned(slots, who, lengths, trips, keys)

    def openings(self, slots: Slots, conditions: dict[str, list[int]]) -> tuple[Samples, Ints]:
        """As `of_people`, but a day may end after its first trip. Also their whole lengths."""
        roster, who, turn = self._travellers(slots, conditions)
        drawn = self.model.of_people(roster, who, slots.window, slots.like, turn, whole=False)
        samples = self._owned(slots, who, *drawn)
        return samples, drawn[1].planned[samples.starts]

    def _travellers(
        self, slots: Slots, conditions: dict[str, list[int]]
    ) -> tuple[Roster, Travellers, Ints]:
        """Those who meet the conditions, whose each slot is, and which of their turns it is."""
        schema, roster = self.schema, self.roster
        assert roster is not None
        wanted = [conditions.get(each.key) for each in schema.person_attributes]
        roster = roster.of_those_with(wanted) if any(wanted) else roster
        quotas, at = slots.quotas(self.copies, schema.timeline.weekday_kind(slots.window))
        repeats = bool(schema.layout.having("sample"))
        who = roster.travellers(quotas, slots.seed, repeats).take(at)
        return roster, who, places_in_runs(quotas.samples)[at] if repeats else 0 * at

    def _owned(
        self, slots: Slots, who: Travellers, lengths: Ints, trips: Trips, keys: Keys
    ) -> Samples:
        self.model.add_attributes(trips, keys)
        samples = as_samples(self.schema, slots.window, lengths, trips)
        return replace(samples, unit=who.key.view(np.int64))

    def _whole_windows(self, slots: Slots, lengths: Ints) -> Samples:
        """Each edge is drawn alone, and a sample is all the edges of a window."""
        key = combine(slots.seed, slots.window, slots.number).repeat(lengths)
        key, sample = combine(key, places_in_runs(lengths)), np.arange(len(lengths)).repeat(lengths)
        values: list[Codes] = [np.full(len(key), -1) for _ in self.schema.attributes]
        _, trips, keys = self.model.anonymous(slots.window[sample], slots.like[sample], key, values)
        self.model.add_attributes(trips, keys)
        return as_samples(
            self.schema, slots.window, lengths, trips, np.lexsort((trips.tick, sample))
        )


def as_samples(
    schema: Schema, window: Ints, lengths: Ints, trips: Trips, order: Ints | slice = slice(None)
) -> Samples:
    starts = run_starts(lengths)
    values = list(zip(schema.attributes, trips.values, strict=True))
    constant = [codes[starts].clip(0) for each, codes in values if each.per_sample]
    varying = [codes[order].clip(0) for each, codes in values if not each.per_sample]
    return Samples(
        window=window,
        context=np.column_stack([schema.timeline.kinds(window), *constant]),
        lengths=lengths,
        source=trips.source[order],
        target=trips.target[order],
        tick=trips.tick[order],
        duration=trips.duration[order] if schema.durations else None,
        values=np.column_stack(varying) if varying else None,
    )
