"""Check that no one person's cells decided the roles of the columns, or what their times count.

These are needed at upload, so they cannot wait for a noisy vote. Instead, people are dealt into
four groups by a hash of their ids, and each group is read alone. A reading stands if at least two
more groups give it than give another. One person changes one group, so two files that differ in
one person never stand with different readings. What does not stand bars private training.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.prefetch import map_ahead
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.assigning import assign_roles
from tggan.model.reading.roles.person_column import follows_from_names
from tggan.model.reading.table import Table, text_rows
from tggan.model.reading.times.clocks import find_marks
from tggan.model.reading.times.numeric import find_unit, is_numeric_time
from tggan.model.reading.values.categories import hash_ids
from tggan.model.reading.values.column_types import kind_of
from tggan.model.reading.values.numbers import reads_better_with_comma

_GROUPS = 4
_MARGIN = 2
_GROUP_CELLS = 50_000
_TIMES = "how the times are written (write them in one way, or add time_unit)"


Reading = dict[str, object]  # by the doubt, and what the owner can do to settle it


def assign_agreed_roles(table: Table, options: ReadOptions) -> Roles:
    """The roles that the groups bear out. If they do not, that joins `table.unsettled`."""
    names, notes = list(table.names), list(table.notes)
    roles = assign_roles(table, options)
    person = roles.person
    named = "none" if person is None else names[person] if table.has_header else str(person)
    groups: list[tuple[pl.DataFrame, Reading]] = []
    for sample in _group_samples(table, roles, options):
        group = replace(table, unsettled=[])
        _start_over(group, sample, names, [])
        with suppress(InputError):
            found = assign_roles(group, replace(options, person=options.person or named))
            groups.append((sample, _reading(group, found, options)))

    def doubt(reading: Reading) -> str | None:
        for question, answer in reading.items():
            if sum(1 if each[question] == answer else -1 for _, each in groups) < _MARGIN:
                return question
        return None

    agreeing = [sample for sample, reading in groups if not doubt(reading)]
    if agreeing and doubt(_reading(table, roles, options)):  # someone has most of the rows
        _start_over(table, pl.concat(agreeing).sort("row"), names, notes)
        roles = assign_roles(table, options)
    if question := doubt(_reading(table, roles, options)):
        table.unsettled.append(question)
    if options.person is None and table.has_header and not follows_from_names(table, roles):
        table.unsettled.append("which column is the person (add person=COLUMN or person=none)")
    return roles


def kinds_of_time(table: Table, roles: Roles, options: ReadOptions) -> str:
    """What the sample settles about the columns of times, before they are parsed."""
    return repr(_reading(table, roles, options)[_TIMES])


def check_times_agreed(table: Table, roles: Roles, options: ReadOptions) -> None:
    """For a later file, which has the first one's roles but spells its times in another way."""
    whole, margin = kinds_of_time(table, roles, options), 0
    for sample in _group_samples(table, roles, options):
        group = replace(table)
        _start_over(group, sample, table.names, [])
        with suppress(InputError):
            margin += 1 if kinds_of_time(group, roles, options) == whole else -1
    if margin < _MARGIN:
        table.unsettled.append(_TIMES)


def _start_over(table: Table, sample: pl.DataFrame, names: list[str], notes: list[str]) -> None:
    table.names, table.notes = list(names), notes
    table.sample, table.sample_rows = sample.drop("row").get_columns(), sample["row"].to_numpy()
    table.kinds = [kind_of(cells) for cells in table.sample]


def _reading(table: Table, roles: Roles, options: ReadOptions) -> Reading:
    times = [*roles.time, *roles.end_time]
    columns = (roles.ends, roles.place, roles.person, roles.sample, roles.time, roles.end_time)
    return {
        "the roles of the columns (name source, target, time, end_time and person)": (
            columns,
            (roles.points, roles.stations, roles.distance),
            table.names,
        ),
        "whether a column counts trips (add count)": roles.count,
        "the direction of the edges (add directed)": roles.directed,
        "whether the graph has two sides (add bipartite)": roles.bipartite,
        _TIMES: [_kind_of_time(table, column, options) for column in times],
    }


def _kind_of_time(table: Table, column: int, options: ReadOptions) -> object:
    if not is_numeric_time(table, column, options):
        return find_marks(table, column)
    comma = options.decimal_comma is None and reads_better_with_comma(table.sample[column])
    return options.time_unit or find_unit(table, column), comma


def _group_samples(table: Table, roles: Roles, options: ReadOptions) -> list[pl.DataFrame]:
    """Of each group that has rows: evenly spaced ones, chosen from its own rows alone."""
    by_sample = options.unit == "sample" and roles.sample is not None
    ids = [roles.sample] if by_sample else list(roles.ids.values())[:1]
    most = _GROUP_CELLS // max(len(table.names), 10)
    samples: list[list[pl.DataFrame]] = [[] for _ in range(_GROUPS)]
    heights, steps = [0] * _GROUPS, [1] * _GROUPS

    def dealt(part: Path) -> tuple[pl.DataFrame, pl.Series]:
        cells = pl.read_parquet(part, glob=False)
        if ids:
            return cells, hash_ids(cells[str(ids[0])]) % _GROUPS
        own = cells.select(str(column) for column in dict.fromkeys([*roles.ends, *roles.time]))
        return cells, own.hash_rows() % _GROUPS

    start = 0
    for part, groups in map_ahead(dealt, table.parts):
        cells = part.with_columns(row=np.arange(start, start := start + part.height))
        for group in range(_GROUPS):
            rows = np.flatnonzero((groups == group).fill_null(False).to_numpy())
            some = cells[rows[-heights[group] % steps[group] :: steps[group]]]
            samples[group].append(text_rows(some.drop("row")).with_columns(some["row"]))
            heights[group] += len(rows)
            while heights[group] // steps[group] > 2 * most:
                samples[group] = [pl.concat(samples[group]).gather_every(2)]
                steps[group] *= 2
    return [whole for each in samples if (whole := pl.concat(each).rechunk()).height]
