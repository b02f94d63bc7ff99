"""Read an uploaded edge list into a dataset."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from tggan.model.core.arrays import Floats, Ints, Mask
from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.layout import Layout
from tggan.model.options.reading import ReadOptions
from tggan.model.reading.anonymous_rows import settle_anonymous_rows
from tggan.model.reading.bad_rows import BadRows
from tggan.model.reading.coordinates import coordinate_notes, read_coordinates
from tggan.model.reading.counts import offer_count, one_row_for_each_edge, read_counts
from tggan.model.reading.errors import ReadError, counted, quoted
from tggan.model.reading.formats.opening import open_table
from tggan.model.reading.ids import read_pseudonyms, respelled_ids
from tggan.model.reading.later_files import Precedent
from tggan.model.reading.layout import build_layout, key_of
from tggan.model.reading.roles import Roles
from tggan.model.reading.roles.agreement import (
    assign_agreed_roles,
    check_times_agreed,
    kinds_of_time,
)
from tggan.model.reading.roles.column_names import ColumnName
from tggan.model.reading.roles.derived_columns import implied_ends
from tggan.model.reading.roles.doubts import answers, find_doubts
from tggan.model.reading.roles.other_columns import OtherColumn, classify_other_columns
from tggan.model.reading.summary import ReadLog, Summary, show_times, summarise
from tggan.model.reading.table import Table
from tggan.model.reading.taps import taps_to_trips
from tggan.model.reading.times.edge_times import EdgeTimes, read_edge_times
from tggan.model.reading.times.format_vote import FormatVote
from tggan.model.reading.values.categories import (
    read_categories,
    read_ids,
    read_nodes_of,
    without_unused,
)
from tggan.model.reading.values.numbers import read_numbers
from tggan.model.reading.votes.own_cells import own, own_cells, undecided
from tggan.model.time.period import Period
from tggan.model.time.strays import strays
from tggan.model.time.window_options import day_start

_FEW = 50  # people, who are too few for private training at a usual epsilon in any case


@dataclass(frozen=True)
class Upload:
    dataset: Dataset
    summary: Summary
    precedent: Precedent  # for later files
    respelled: pl.DataFrame | None = None  # of a later file: as `respelled_ids` gives its people


def read(path: Path, options: ReadOptions | None = None) -> tuple[Dataset, Summary]:
    """Read an edge list of any kind. A refusal is an `InputError`, and leaves nothing behind."""
    upload = read_upload(path, options or ReadOptions())
    return upload.dataset, upload.summary


def read_upload(
    path: Path, options: ReadOptions, secret: bytes | None = None, like: Precedent | None = None
) -> Upload:
    """With a `secret`, ids get pseudonyms. A later file is read `like` its dataset's first."""
    with TemporaryDirectory(prefix="tggan-") as scratch, ExitStack() as stack:
        table = open_table(path, options, Path(scratch), like=like)
        stack.enter_context(table.named_in_refusals())
        roles = like.roles if like else assign_agreed_roles(table, options)
        kinds = kinds_of_time(table, roles, options)
        if like and kinds != like.kinds_of_time:
            check_times_agreed(table, roles, options)
        bad_rows = BadRows(table)
        bad_rows.short_rows()
        ids = {key: read_ids(table, column) for key, column in roles.ids.items()}
        people, choices = settle_anonymous_rows(table, roles, ids.get("person"), options)
        ids |= {} if people is None else {"person": people}
        pseudonyms = read_pseudonyms(table, roles, ids, options, secret) if secret else None
        vote = FormatVote.of(next(iter(ids.values()), None), table.height)
        edge_times = read_edge_times(table, roles, options, bad_rows, vote)
        other_columns = (
            like.other_columns if like else classify_other_columns(table, roles, edge_times)
        )
        rebuilt = [
            c for c, its in other_columns.items() if its.role not in ("attribute", "ignored")
        ]
        doubts = find_doubts(table, roles, rebuilt, asked=options.person is not None)
        columns = _read_columns(table, roles, edge_times, ids, other_columns, options, bad_rows)
        columns |= own_cells(table, roles, edge_times, columns)
        if options.unit == "sample" and roles.sample is None and edge_times.own:
            table.unsettled.append("the time zone, and so each row's sample (add timezone)")
        usable = bad_rows.usable(options.skip_bad_rows)
        if not options.skip_bad_rows:
            bad_rows.check_losses(besides=roles.person)
        unexplained = [c for c in other_columns if c not in (*rebuilt, *(roles.attributes or ()))]
        choices += offer_count(table, roles, unexplained)
    layout, absolute = (
        build_layout(table, roles, edge_times, other_columns, options),
        edge_times.local.absolute,
    )
    day_starts = day_start(options) if layout.axis == "calendar" else 0
    period = Period.parse(options.start, options.end, layout.axis, day_starts)
    kept = usable & period.contains(
        edge_times.own[0].values if edge_times.own else edge_times.starts
    )
    if not kept.any():
        raise _empty_period(edge_times.starts[usable], layout, absolute, options)
    outside_period = int((usable & ~kept).sum())
    if roles.count is not None and not (kept := kept & (columns["count"] > 0).to_numpy()).any():
        raise ReadError(f"{table.title(roles.count)} counts no edge. Name another column.", "count")
    open_questions = undecided(table, roles, edge_times)
    del edge_times, ids, people, vote  # or they would outlive their filtered copies
    dataset = Dataset(
        _kept_rows(columns, kept), layout, options, undecided=open_questions, pseudonyms=pseudonyms
    )
    as_written, rows = dataset, np.flatnonzero(kept)
    if roles.count is not None:
        dataset = one_row_for_each_edge(table, roles.count, dataset)
        rows = np.repeat(rows, as_written.rows["count"].to_numpy())
    _note_date_outliers(table, dataset, rows)
    if roles.place is not None:
        taps, dataset = dataset.rows.height, taps_to_trips(dataset)
        table.notes.append(
            f"{counted(taps, 'tap')} became {counted(dataset.rows.height, 'trip')} between each "
            "person's consecutive places within a window."
        )
    if layout.person_is_vehicle:
        name = layout.having("person")[0].name
        table.notes.append(
            f"Privacy protects each {ColumnName.of(name).noun} in column "
            f"{quoted(name)}, and not each rider or passenger. A release then needs your "
            f"confirmation{', and a public node table' * (not roles.points)}. If the ids are the "
            "travellers' own, add unit=person. To model the data as one graph instead, add "
            "person=none."
        )
    table.notes += coordinate_notes(layout, options) if roles.points else []
    table.notes += [f"{doubt.reason} {doubt.advice}" for doubt in doubts]
    if layout.unsettled and "person" in dataset.rows and dataset.rows["person"].n_unique() > _FEW:
        table.notes.append(
            "Private training will be refused, since a few people's cells decide "
            f"{'; and '.join(layout.unsettled)}."
        )
    log = ReadLog(
        skipped_rows=int((~usable).sum()) + len(table.overlong),
        skipped=bad_rows.skipped(),
        outside_period=outside_period,
        absolute=absolute,
        reasons={key_of(column): described.reason for column, described in other_columns.items()},
        notes=table.notes,
        doubts=doubts,
        choices=answers(doubts, layout) + choices,
        counted=None if roles.count is None else as_written,
    )
    precedent = Precedent(table.names, table.has_header, roles, other_columns, kinds, absolute)
    respelled = None
    if like and secret and roles.person is not None:
        respelled = respelled_ids(table.sample[roles.person], secret)
    return Upload(dataset, summarise(dataset, log), precedent, respelled)


def _read_columns(
    table: Table,
    roles: Roles,
    edge_times: EdgeTimes,
    ids: dict[str, pl.Series],
    other_columns: dict[int, OtherColumn],
    options: ReadOptions,
    bad_rows: BadRows,
) -> dict[str, pl.Series]:
    """Every row of the file, under the keys of `Dataset.rows`."""
    if roles.points:
        columns, written = read_coordinates(table, roles, options, bad_rows), None
    else:
        nodes, written = read_nodes_of(table, roles)
        columns = dict(zip(ENDS, nodes, strict=True))
    required = ({} if roles.points else dict(zip(ENDS, roles.ends, strict=True))) | roles.ids
    columns |= zip(map(own, ENDS), written or (), strict=False)
    columns["time"] = pl.Series(edge_times.starts)
    if edge_times.ends is not None:
        columns["end_time"] = pl.Series(edge_times.ends, nan_to_null=True)
    columns |= ids
    if roles.count is not None:
        columns["count"] = read_counts(table, roles, options, bad_rows)
    for key, column in required.items():
        bad_rows.empty(column, columns[key].is_null().to_numpy())
    for column, described in other_columns.items():
        implies_end = described.role == "duration" and edge_times.ends is None
        if described.numeric or implies_end:
            numbers = read_numbers(table, column, options.decimal_comma)
            bad_rows.unreadable(column, numbers.unreadable, "a number", kept="left empty")
            key, values = key_of(column), numbers.values
            if implies_end and described.form:
                key, values = "end_time", implied_ends(edge_times.starts, values, described.form)
            columns[key] = pl.Series(values, nan_to_null=True)
        elif described.role in ("attribute", "source_label", "target_label"):
            columns[key_of(column)] = read_categories(table, column)
    return columns


def _kept_rows(columns: dict[str, pl.Series], kept: Mask) -> pl.DataFrame:
    """No value of a row that is left out stays behind, not even in a vocabulary."""
    if kept.all():
        return pl.DataFrame(columns)
    for key in columns:  # one by one, so that the rows are never held twice
        columns[key] = columns[key].filter(kept)
    columns["source"], columns["target"] = without_unused(columns["source"], columns["target"])
    for key, cells in columns.items():
        if key not in ENDS and cells.dtype == pl.Enum:
            (columns[key],) = without_unused(cells)
    return pl.DataFrame(columns)


def _note_date_outliers(table: Table, dataset: Dataset, rows: Ints) -> None:
    """`rows` has the table's row of each of the dataset's."""
    if (stray := strays(dataset)).any():
        rows = np.unique(rows[stray])
        table.notes.append(
            f"{counted(len(rows), 'row')} with a stray date, far from the rest "
            f"({table.line_list(rows)}), will not be modelled. If such dates belong to the "
            "period, give its start and end."
        )


def _empty_period(times: Floats, layout: Layout, absolute: bool, options: ReadOptions) -> ReadError:
    first, last = show_times(pl.Series([times.min(), times.max()]), layout, absolute)
    return ReadError(
        f"No row lies between start and end. The times run from {first} to {last}.",
        "start" if options.start else "end",
    )
