"""Choose a layout from the header, the owner's options and noisy votes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from tggan.model.core.dataset import ENDS, Dataset, Undecided
from tggan.model.core.layout import OF_COORDINATES, Column, Layout
from tggan.model.reading.layout import implied_end, key_of
from tggan.model.reading.roles.other_columns import MOST_ATTRIBUTES
from tggan.model.reading.values.categories import needs_whole_numbers
from tggan.model.reading.votes import times
from tggan.model.reading.votes.columns import ColumnVote
from tggan.model.reading.votes.own_cells import own
from tggan.model.reading.votes.poll import Ballots, Poll, Questions, Tally, Voters
from tggan.model.time.window_options import day_start

_USUAL_KEYS = 8  # of a record, besides its roles
# The order of the columns where there is no header. The rest follow by name.
_TIMES = ("time_part", "time", "end_time_part", "end_time")
_ORDER = ("person", "sample", "source", "target", *_TIMES, "count", *OF_COORDINATES)
_NODES, _OF = "spelling of nodes", ": "


def choose_layout(poll: Poll, dataset: Dataset, undecided: Undecided) -> Layout:
    """Of `dataset.layout`, this keeps only what the header says or `roles/agreement.py` checked."""
    upload = dataset.layout
    # An end that is not written is implied by a duration, which the votes have yet to find.
    columns = [each for each in upload.columns if each.written or each.role != "end_time"]
    fixed = [each for each in columns if _is_fixed(each, dataset)]
    layout = replace(upload, columns=tuple(fixed), voted=True, unsettled=())
    if not undecided.zone_named:
        layout = replace(layout, timezone=None, utc_offset=0)
    further = [each for each in columns if each not in fixed]
    patterns, further = _select(poll, layout, further, undecided)

    further_votes = (ColumnVote(c, poll.nobody, layout, undecided) for c in further)
    votes = [vote for vote in further_votes if own(vote.column.key) in dataset.rows]

    def questions(voters: Voters) -> Questions:
        asked = _together(votes, ColumnVote.ballots, voters)
        return {**times.format_ballots(voters, patterns), _NODES: _node_ballots(voters), **asked}

    tallies = poll.count("layout", questions)
    # A column that few units fill is lost among many questions, so it is asked about again.
    kinds = ((vote, _answers(vote.column, tallies).get("kind")) for vote in votes)
    faint = [vote for vote, kind in kinds if kind and not kind.clear_choices()]
    tallies |= poll.count("sparse columns", partial(_together, faint, ColumnVote.ballots))

    forms = times.voted_forms(patterns, tallies, day_start(dataset.options))
    chosen = {
        each: [replace(each, form=forms.get(each, each.form and replace(each.form, decimals=None)))]
        for each in fixed
    } | {each: [Column(each.name, "ignored", each.key)] for each in further}
    room = MOST_ATTRIBUTES if undecided.attributes is None else len(undecided.attributes)
    may_imply_end = undecided.may_imply_end
    for vote in votes:
        answers = _answers(vote.column, tallies)
        column = vote.result(answers, may_imply_end, dataset.options.decimal_comma)
        room -= column.role == "attribute"
        if column.role != "attribute" or room >= 0:
            chosen[vote.column] = [column]
        if column.role == "duration" and may_imply_end:
            chosen[vote.column].append(implied_end(chosen[layout.having("time")[0]][0].form))
            may_imply_end = False
    open_votes = [vote for vote in votes if chosen[vote.column][0].role in ("attribute", "ignored")]
    chosen |= _labels_by_values(poll, [] if layout.has_points else open_votes)
    if not undecided.zone_named and any("z" in form.pattern for form in forms.values()):
        layout = times.vote_zone(poll, layout)

    if undecided.keyed:
        columns = [*sorted(fixed, key=_place_in_order), *further]
    voted = [each for column in columns for each in chosen.get(column, ())]
    if undecided.keyed:  # any record can shift the places from which the keys were made
        voted = [
            each
            if each.key == each.role or each.role in OF_COORDINATES
            else replace(each, key=key_of(place))
            for place, each in enumerate(voted)
        ]
    plain, respelled = tallies[_NODES].votes
    whole_nodes = tallies[_NODES].clear(1) and bool(respelled > plain)
    return replace(layout, columns=tuple(voted), whole_nodes=whole_nodes)


def _labels_by_values(poll: Poll, votes: list[ColumnVote]) -> dict[Column, list[Column]]:
    """In a round of its own, so that it adds no noise to the other questions."""
    tallies = poll.count("labels", partial(_together, votes, ColumnVote.label_ballots))
    found = {vote.column: vote.as_label(_answers(vote.column, tallies)) for vote in votes}
    return {column: [label] for column, label in found.items() if label}


def _place_in_order(column: Column) -> tuple[int, str]:
    return _ORDER.index(column.role), column.name


def _together(
    votes: list[ColumnVote], ballots: Callable[[ColumnVote], Questions], voters: Voters
) -> Questions:
    return {
        f"{subject}{_OF}{vote.column.key}": each
        for vote in votes
        for subject, each in ballots(replace(vote, voters=voters)).items()
    }


def _answers(column: Column, tallies: dict[str, Tally]) -> dict[str, Tally]:
    own_end = _OF + column.key
    return {q.removesuffix(own_end): each for q, each in tallies.items() if q.endswith(own_end)}


def _is_fixed(column: Column, dataset: Dataset) -> bool:
    """A part that is not open to a vote is the date beside a column of clock times."""
    return column.role in _ORDER and (
        column.key == column.role or own(column.key) not in dataset.rows
    )


def _select(
    poll: Poll, layout: Layout, further: list[Column], undecided: Undecided
) -> tuple[dict[Column, str], list[Column]]:
    """What is text in the output, and so needs many to share it: patterns of times, and keys."""
    texts = [each for each in layout.columns if each.form and each.form.kind == "text"]
    if undecided.keyed:
        texts, further = (sorted(each, key=lambda c: c.name) for each in (texts, further))
    # A column without a name is there because some row reaches that far.
    unnamed = [each for each in further if undecided.keyed or each.name == each.key]
    unnamed = [each for each in unnamed if each.name not in (undecided.attributes or ())]

    def spellings(voters: Voters) -> pl.DataFrame:
        keys = [pl.DataFrame(schema={"unit": pl.Int64, "pattern": pl.String, "column": pl.String})]
        keys += [times.plain_patterns(voters, c).with_columns(column=pl.lit(c.name)) for c in texts]
        for column in unnamed:
            if own(column.key) in voters.rows:
                having = voters.any_row(voters.rows[own(column.key)].is_not_null().to_numpy())
                units = pl.DataFrame({"unit": having.unit})
                keys.append(units.with_columns(pattern=pl.lit(""), column=pl.lit(column.name)))
        return pl.concat(keys)

    usual = len(texts) + (_USUAL_KEYS if undecided.keyed else 1)
    found = poll.select("spellings", spellings, usual)
    roles = {each.role for each in layout.columns}
    patterns = {
        each: times.usual_pattern(
            each,
            layout,
            f"{each.role}_part" in roles,
            found.filter(pl.col("column") == each.name)["pattern"].to_list(),
        )
        for each in texts
    }
    shared = set(found["column"])
    return patterns, [each for each in further if each not in unnamed or each.name in shared]


def _node_ballots(voters: Voters) -> Ballots:
    rows = voters.one_row_each(voters.unit >= 0)
    respelled = needs_whole_numbers(*(voters.own(end).gather(rows).cast(pl.String) for end in ENDS))
    return Ballots(voters.unit[rows], respelled.cast(pl.Int64).fill_null(0).to_numpy(), 2)
