"""What a dataset keeps of each row's own cells, so that its layout can be chosen at training.

A row's values here depend on no other person's rows. These columns join `Dataset.rows`:

- `own_KEY`, for a column that the header and the options leave open: its text.
- `own_source`, `own_target`: the nodes as written, where the upload respelled any.
- `own_pattern_KEY`, for a column of times as text: the pattern of the cell.
- `own_time`, `own_end_time`, and `own_offset_` with each of those keys: the clock and the UTC
  offset that the cell states, where any states one and no zone is named.
"""

from collections.abc import Callable

import polars as pl

from tggan.model.core.arrays import Floats
from tggan.model.core.dataset import Undecided
from tggan.model.reading.layout import key_of
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.column_names import (
    PERSON,
    PERSONAL,
    QUANTITY,
    SECONDS,
    SOMEONE,
    TIME,
    ColumnName,
)
from tggan.model.reading.roles.derived_columns import may_imply_end, part_patterns
from tggan.model.reading.roles.label_columns import may_describe_node, named_end
from tggan.model.reading.roles.other_columns import WORDY, is_id, reason_by_name
from tggan.model.reading.table import Table, encode
from tggan.model.reading.times.edge_times import EdgeTimes
from tggan.model.reading.values.categories import plain_text

OWN_TIME = "own_time"
_WITHHELD = "\0"  # in place of a cell that may identify someone

_CONTACT = frozenset({"name", "email", "phone", "msisdn", "plate"})
# An email address, a hash, a UUID, a MAC address or a card's number.
_IDENTIFYING = r"^(?:[^@\s]+@[^@\s]+\.\w+|(?i:[0-9a-f][:-]?){12,})$"


def own(key: str) -> str:
    return f"own_{key}"


def own_pattern(key: str) -> str:
    return f"own_pattern_{key}"


def own_offset(key: str) -> str:
    return f"own_offset_{key}"


def own_times(rows: pl.DataFrame) -> Floats:
    """By each row's own clock, since other people's rows may decide the zone of `time`."""
    return rows[OWN_TIME if OWN_TIME in rows else "time"].to_numpy()


def by_text(cells: pl.Series, function: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """A function of each cell's text, computed once for each value of an Enum."""
    if isinstance(cells.dtype, pl.Enum):
        return function(cells.dtype.categories).gather(cells.to_physical())
    return function(cells)


def is_withheld(texts: pl.Series) -> pl.Series:
    """Ids and sentences are never modelled by default."""
    return (texts.str.len_chars() > WORDY) | texts.str.contains(_IDENTIFYING) | (texts == _WITHHELD)


def undecided(table: Table, roles: Roles, edge_times: EdgeTimes) -> Undecided:
    named = None if roles.attributes is None else tuple(table.names[c] for c in roles.attributes)
    zone_named = edge_times.local.stated and edge_times.local.timezone is not None
    taps, implies_end = roles.place is not None, may_imply_end(roles, edge_times)
    return Undecided(table.keyed, named, table.separator, zone_named, taps, implies_end)


def may_be_duration(name: ColumnName) -> bool:
    return name.has(QUANTITY | TIME | frozenset(SECONDS)) or may_be_attribute(name)


def may_be_attribute(name: ColumnName) -> bool:
    """By default, and by its name alone."""
    someone = name.has(_CONTACT - {"name"}) or (name.has(SOMEONE) and name.has(_CONTACT))
    someone |= name.has(SOMEONE) and (is_id(name) or name.only(PERSON, PERSONAL))
    return not (someone or reason_by_name(name) or (is_id(name) and not name.has(QUANTITY)))


def own_cells(
    table: Table, roles: Roles, edge_times: EdgeTimes, read: dict[str, pl.Series]
) -> dict[str, pl.Series]:
    """For every row of the file. `read` has the columns that were read already."""
    cells = {}
    for key, stated in zip(("time", "end_time"), edge_times.own, strict=False):
        cells[own(key)] = pl.Series(stated.values, nan_to_null=True)
        if stated.offsets is not None:
            cells[own_offset(key)] = pl.Series(stated.offsets, nan_to_null=True).cast(pl.Int32)
    for key, columns in (("time", roles.time), ("end_time", roles.end_time)):
        for column in set(columns) & edge_times.patterns.keys():
            part = key if column == columns[-1] else key_of(column)
            cells[own_pattern(part)] = edge_times.patterns[column]
    for column in table.columns:
        name, key = table.name(column), key_of(column)
        chosen = column in (roles.attributes or ())
        if column in roles.taken and not chosen:
            continue
        label = named_end(name, roles.place is not None)
        derived = may_be_duration(name) or bool(part_patterns(name)) or may_describe_node(name)
        if chosen or label or derived:
            texts = _texts(table, column, read.get(key))
            cells[own(key)] = texts if chosen or label else _withheld(texts)
    return cells


def _texts(table: Table, column: int, read: pl.Series | None) -> pl.Series:
    if read is not None and read.dtype == pl.Enum:
        return read
    sample = table.sample[column]
    if sample.n_unique() > max(len(sample) / 2, 1000):  # a vocabulary would only add to the size
        return pl.concat(map(plain_text, table.batches(column)))
    texts, places = encode(table.batches(column))
    return _as_enum(plain_text(texts)).gather(places)


def _withheld(cells: pl.Series) -> pl.Series:
    texts = cells.dtype.categories if isinstance(cells.dtype, pl.Enum) else cells
    hidden = is_withheld(texts).fill_null(False)
    if not hidden.any():
        return cells
    kept = texts.set(hidden, _WITHHELD)
    return kept if texts is cells else _as_enum(kept).gather(cells.to_physical())


def _as_enum(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))
