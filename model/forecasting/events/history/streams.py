"""Running sums over the events of each key, which can be read as they stood at any time."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.lapack import stbtrs

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.ordering import order_by

Singles = NDArray[np.float32]

_MOST_DECAY = 30  # below this, single precision turns denormal and slow


class Stream:
    """Events in rows, by key and then by time. Row 0 stands for no event, and its sums are 0.

    A burst is the events of one key at one time.
    """

    def __init__(self, key: Ints, tick: Ints, ticks: int) -> None:
        """Keys run from 0, and are below the number of nodes or of events."""
        self._stride = ticks + 1
        code = key * self._stride + tick
        self._order = order_by(code)
        self._code = np.r_[-1, code[self._order]]
        self.tick = self.of_rows(tick).astype(np.int32)
        self.is_first: Mask = np.diff(self._code // self._stride, prepend=-2) != 0
        self._opens_burst = np.diff(self._code, prepend=-2) != 0

    def __len__(self) -> int:
        return len(self._code)

    def before(self, key: Ints, now: Ints) -> Ints:
        """The row of each key's last event with a tick below `now`. All features rest on this."""
        floor = key * self._stride
        row = locate(self._code, floor + now) - 1
        return np.where((key >= 0) & (self._code[row] >= floor), row, 0)

    def of_rows(self, of_events: np.ndarray) -> np.ndarray:
        return np.concatenate([np.zeros(1, of_events.dtype), of_events[self._order]])

    def of_events(self, of_rows: np.ndarray) -> np.ndarray:
        of_events = np.empty(len(self._order), of_rows.dtype)
        of_events[self._order] = of_rows[1:]
        return of_events

    @cached_property
    def first(self) -> NDArray[np.int32]:
        """The first row of each row's key."""
        return _last_where(self.is_first)

    @cached_property
    def earlier(self) -> NDArray[np.int32]:
        """The last row of the key's burst before each row's, or 0."""
        opening = _last_where(self._opens_burst)
        return np.where(opening > self.first, opening - 1, 0)

    @cached_property
    def bursts(self) -> NDArray[np.int32]:
        """How many bursts the key has had, up to each row: a clock of its own."""
        count = np.cumsum(self._opens_burst, dtype=np.int32)
        return count - count[self.first] + (self.first > 0)

    def burst_sizes(self) -> Ints:
        opening = _last_where(self._opens_burst)
        return np.bincount(opening)[opening]

    def sums(self, clock: np.ndarray, spans: ArrayLike, *weights: np.ndarray) -> Singles:
        """(rows, weights * spans) running sums, in which an event falls by e over a span.

        `clock` and each of `weights` have a value for each row. By default an event weighs 1.
        """
        terms = np.array(weights or [np.ones(len(self))], np.float32).T
        terms[0] = 0
        columns = []
        for kept in decay(np.diff(clock).clip(0), spans):
            # y[i] = kept[i] * y[i - 1] + x[i] is a bidiagonal system.
            bands = np.ones((2, len(self)), np.float32, order="F")
            bands[1, :-1] = np.where(self.is_first[1:], 0, -kept)
            columns.append(stbtrs(bands, terms, uplo="L", diag="U")[0])
        return np.stack(columns, axis=2).reshape(len(self), -1)


def locate(ascending: np.ndarray, wanted: np.ndarray) -> Ints:
    """`np.searchsorted`, which is several times faster if asked in order."""
    order, places = np.argsort(wanted, axis=None), np.empty(np.shape(wanted), np.int64)
    places.reshape(-1)[order] = np.searchsorted(ascending, np.take(wanted, order))
    return places


def decay(elapsed: Floats | NDArray[np.integer], spans: ArrayLike) -> Singles:
    """(spans, ...) what is left of 1."""
    exponents = np.multiply.outer(-1 / np.asarray(spans), elapsed, dtype=np.float32)
    return np.asarray(np.exp(np.maximum(exponents, -_MOST_DECAY, out=exponents), out=exponents))


def read(table: np.ndarray, row: Ints) -> np.ndarray:
    """(columns, ...) from (rows, columns): a row is fetched whole, and then used by the column."""
    return np.ascontiguousarray(table.take(row.reshape(-1), 0).T).reshape(-1, *row.shape)


def log(values: np.ndarray, floor: float = 0.01) -> Singles:
    """A shifted logarithm, finite at zero."""
    return np.asarray(np.log(np.add(values, floor, dtype=np.float32)))


def _last_where(marked: Mask) -> NDArray[np.int32]:
    return np.maximum.accumulate(np.arange(len(marked), dtype=np.int32) * marked)
