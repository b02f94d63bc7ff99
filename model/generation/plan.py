"""Validate a generation request, and split it into chunks that workers draw independently."""

import math
import secrets
from dataclasses import replace

import numpy as np

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.hashing import combine, uniform
from tggan.model.core.samples import Orders, Samples
from tggan.model.core.schema import Attribute, Schema
from tggan.model.errors import InputError
from tggan.model.generation.calendar import NO_DONOR, typical_donors
from tggan.model.generation.conditions import parse_conditions
from tggan.model.generation.lasting import lasting_plan
from tggan.model.generation.period import MOST_WINDOWS, check_spellable, requested_period
from tggan.model.options.generation import GenerationOptions
from tggan.model.people.slots import Slots
from tggan.model.time.strays import dense_part
from tggan.model.time.zones import skipped

MOST_EDGES = 10**11
FIRST_CHUNK_EDGES = 4000
# Engines extend all of a chunk's samples in step, so long samples need large chunks to be quick.
CHUNK_EDGES, LARGEST_CHUNK_EDGES, EDGES_PER_STEP = 200_000, 400_000, 4000
LARGEST_COUNTED_WINDOW = 2_000_000  # edges
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Plan:
    """A plan depends only on the schema and the request, so every process makes the same one."""

    def __init__(self, schema: Schema, options: GenerationOptions) -> None:
        if options.samples is not None and options.scale is not None:
            raise InputError("samples and scale both set the size. Give only one of them.", "scale")
        self.schema = schema
        self.seed = secrets.randbelow(2**32) if options.seed is None else options.seed
        self.options = replace(options, seed=self.seed)
        self.conditions = parse_conditions(schema, options.where)
        self._period = requested_period(schema, options)
        self._lasting = lasting_plan(schema, self.options)
        rng = np.random.default_rng(self.seed)
        self._offset = rng.integers(2**64, dtype=np.uint64)

        # One row for each window, context and length in the training data.
        volumes = schema.volumes
        self._context = np.array(volumes.context, dtype=np.int64).reshape(len(volumes.window), -1)
        self._length = np.array(volumes.length)
        weight = np.array(volumes.samples) * self._meets_conditions(self._context)
        if self._lasting:
            self._length, weight = self._lasting.lengths, weight * self._lasting.parts
        known, firsts = np.unique(volumes.window, return_index=True)
        if options.plausible:
            weight = weight * _version(schema, self.seed)[np.searchsorted(known, volumes.window)]
        self._known, self._weight_until = known, np.cumsum(weight)
        self._volume = np.add.reduceat(weight, firsts)
        self._weight_before = np.cumsum(self._volume) - self._volume
        self._last_row = np.maximum.reduceat(np.arange(len(weight)) * (weight > 0), firsts)
        edges = np.add.reduceat(weight * self._length, firsts)

        sizes = np.add.reduceat(np.array(volumes.samples) * self._length, firsts)
        self._window, self._donor = self._choose_windows(known, sizes)
        self._scale, self._offsets, counts = self._count_samples(self._volume[self._donor], rng)
        self._samples_until = np.r_[0, np.cumsum(counts)]
        if self._lasting:
            self._lasting.count(self._window, self._typical(self._window), counts)
        mean_length = edges[self._donor] / self._volume[self._donor]
        self._edges_until = np.r_[0, np.cumsum(counts * mean_length)]
        self.samples = int(self._samples_until[-1])
        self.edges: int = round(self._edges_until[-1])
        self.windows = len(self._window)
        self.typical_windows = int(np.count_nonzero(self._typical(self._window) & (counts > 0)))

        wanted = EDGES_PER_STEP * int(self._length.max())
        most = min(max(wanted, CHUNK_EDGES), LARGEST_CHUNK_EDGES)
        self._first_edges = self.edges if self.edges < 2 * FIRST_CHUNK_EDGES else FIRST_CHUNK_EDGES
        self.chunks = 1 + math.ceil((self.edges - self._first_edges) / most)
        self._chunk_edges = (self.edges - self._first_edges) / max(self.chunks - 1, 1)

    def chunk(self, number: int) -> range:
        """The numbers of a chunk's samples."""
        return range(self._first_sample(number), self._first_sample(number + 1))

    def orders(self, numbers: Ints) -> Orders:
        """The window, context and length of each numbered sample."""
        position = np.searchsorted(self._samples_until, numbers, side="right") - 1
        donor = self._donor[position]
        # Steps of the golden ratio cover a donor's table more evenly than random draws do.
        share = (numbers.astype(np.uint64) * GOLDEN + self._offset) / 2.0**64
        point = self._weight_before[donor] + share * self._volume[donor]
        row = np.minimum(np.searchsorted(self._weight_until, point, "right"), self._last_row[donor])
        window = self._window[position]
        orders = Orders(
            window, self._context[row], self._length[row], typical=self._typical(window)
        )
        place = numbers - self._samples_until[position]
        return self._lasting.orders(orders, donor, place) if self._lasting else orders

    def slots(self, numbers: Ints, seed: int) -> Slots:
        position = np.searchsorted(self._samples_until, numbers, side="right") - 1
        donor, before = self._donor[position], self._samples_until[position]
        return Slots(
            window=self._window[position],
            like=self._known[donor],
            number=numbers - before,
            total=self._samples_until[position + 1] - before,
            volume=self._volume[donor],
            offset=self._offsets[position],
            scale=self._scale,
            seed=seed,
            thinned=self.options.samples is not None,
        )

    def wanted(self, samples: Samples) -> Mask:
        """(edges,) those that meet the conditions, lie within the dates, and are at a real time."""
        schema, kept = self.schema, np.ones(len(samples.tick), dtype=bool)
        for column, attribute in enumerate(schema.edge_attributes):
            if attribute.key in self.conditions and samples.values is not None:
                kept &= np.isin(samples.values[:, column], self.conditions[attribute.key])
        timeline, zone = schema.timeline, schema.layout.timezone
        if self.conditions:
            kept &= self._has_values(samples.context, schema.sample_attributes)[samples.sample]
        if self._period is not None and timeline.ticks == timeline.stride:
            position = samples.window[samples.sample] * timeline.stride + samples.tick
            kept &= (self._period.start <= position) & (position < self._period.stop)
        if zone is not None and schema.spells_clock:
            for times in schema.times(samples):
                kept &= ~skipped(times, zone)
        return kept

    def _first_sample(self, chunk: int) -> int:
        if chunk == 0 or chunk >= self.chunks:
            return 0 if chunk == 0 else self.samples
        edges = self._first_edges + (chunk - 1) * self._chunk_edges
        first = math.ceil(float(np.interp(edges, self._edges_until, self._samples_until)))
        if self.schema.layout.having("count"):  # a count is whole only if its window is
            stop = int(np.searchsorted(self._samples_until, first))
            if self._edges_until[stop] - self._edges_until[stop - 1] <= LARGEST_COUNTED_WINDOW:
                return int(self._samples_until[stop])
        return first

    def _meets_conditions(self, context: Ints) -> Mask:
        """Those on attributes that are settled before a sample is drawn. `wanted` has the rest."""
        schema = self.schema
        if not self._has_values(context, schema.sample_attributes).any():
            raise InputError("No sample has these values together. Drop a condition.", "where")
        return self._has_values(context, [schema.attributes[n] for n in schema.fixed_attributes])

    def _has_values(self, context: Ints, attributes: list[Attribute]) -> Mask:
        met = np.ones(len(context), dtype=bool)
        first_column = len(self.schema.timeline.kind_sizes)
        for column, attribute in enumerate(self.schema.sample_attributes, first_column):
            if attribute.key in self.conditions and attribute in attributes:
                met &= np.isin(context[:, column], self.conditions[attribute.key])
        return met

    def _typical(self, windows: Ints) -> Mask:
        """Which windows reach outside the training period, and so copy a typical one."""
        known, stride = self.schema.volumes.window, self.schema.timeline.stride
        outside = (windows < known[0]) | (windows > known[-1])
        if self._period is not None and self.schema.period is not None:
            start, stop = self.schema.period
            outside |= np.maximum(windows * stride, self._period.start) < start
            outside |= np.minimum((windows + 1) * stride, self._period.stop) > stop
        return outside

    def _choose_windows(self, known: Ints, edges: Floats) -> tuple[Ints, Ints]:
        """The windows that get samples, and the training window that each resembles."""
        timeline, zone = self.schema.timeline, self.schema.layout.timezone
        # A week of which the data has only some days is not a typical one.
        start, stop = self.schema.period or (-math.inf, math.inf)
        covered = (start <= known * timeline.stride) & ((known + 1) * timeline.stride <= stop)
        whole = np.flatnonzero(covered | ~covered.any())
        whole = whole[dense_part(known[whole], edges[whole])]

        def with_donors(windows: Ints) -> tuple[Ints, Ints]:
            position = np.searchsorted(known, windows).clip(max=len(known) - 1)
            donors = np.where(known[position] == windows, position, NO_DONOR)
            if (typical := self._typical(windows)).any() and self._lasting:
                donors[typical] = self._lasting.donors(windows[typical])
            elif typical.any():
                like = typical_donors(
                    timeline, known[whole], edges[whole], windows[typical], self.seed
                )
                donors[typical] = np.where(like == NO_DONOR, NO_DONOR, whole[like])
            kept = (donors != NO_DONOR) & (self._volume[donors] > 0)
            if zone is not None and self.schema.spells_clock and timeline.length <= 3600:
                check_spellable(self.schema, windows)
                kept &= ~skipped(timeline.time(windows), zone)
            return windows[kept], donors[kept]

        if self._period is not None:
            first, last = (tick // timeline.stride for tick in (self._period[0], self._period[-1]))
            return with_donors(np.arange(first, last + 1))
        wanted = self.options.samples or 0
        windows, donors = with_donors(known)
        if self.schema.layout.having("person", "sample") or wanted <= len(windows):
            return windows, donors
        # One long graph has one sample in each window, so more samples need later windows.
        later = min(2 * wanted * int(np.ptp(known) + 1) // len(windows) + 200, MOST_WINDOWS)
        windows, donors = with_donors(np.r_[known, known[-1] + 1 + np.arange(later)])
        if len(windows) < wanted:
            raise InputError(
                f"This model has one sample in each window, and one request can span "
                f"{MOST_WINDOWS:,} windows. Ask for at most {len(windows):,}, or use scale.",
                "samples",
            )
        check_spellable(self.schema, windows[:wanted])
        return windows[:wanted], donors[:wanted]

    def _count_samples(
        self, volume: Floats, rng: np.random.Generator
    ) -> tuple[float, Floats, Ints]:
        """The scale, and for each window an offset for rounding and a whole number of samples."""
        exact = self.options.samples
        if exact is not None and len(volume) == 0:
            raise InputError("The model has no samples on these dates. Choose others.", "start")
        scale = self.options.scale or 1 if exact is None else exact / volume.sum()
        mean_length = np.diff(self._weight_until, prepend=0) @ self._length / self._weight_until[-1]
        if volume.sum() * scale * mean_length > MOST_EDGES:
            raise InputError(
                f"That is more than {MOST_EDGES:,} edges, the limit for one request. Ask for less.",
                "scale" if exact is None else "samples",
            )
        if exact is None and self.schema.people_last:
            # A window's people must not depend on which other windows are asked for.
            offsets = uniform(combine(self.seed, self._window)).astype(float)
            return scale, offsets, (volume * scale + offsets).astype(np.int64)
        running = np.cumsum(volume * scale) + rng.uniform(0.001, 0.999)
        until: Ints = running.astype(np.int64)
        if exact is not None:
            until[-1] = exact
            until = np.minimum(until, exact)
        return scale, (running - volume * scale) % 1, np.diff(until, prepend=0)


def _version(schema: Schema, seed: int) -> Floats:
    if schema.spreads is None:
        raise InputError(
            "This model has no plausible versions. Read its counts for error bars, or have "
            "its owner train it again with the same settings, which costs no budget.",
            "plausible",
        )
    return schema.spreads.drawn(seed)
