"""Vote on whether a column follows from a node.

These ballots compare units, but one more unit still adds 1 to one tally and changes no other.
"""

import numpy as np
import polars as pl

from tggan.model.core.arrays import Ints
from tggan.model.reading.values.numbers import parse_numbers
from tggan.model.reading.votes.poll import FAINT, STRAYS, Ballots, Tally

_DECIMALS = 4  # of a degree, or about 10 metres


def agreement(unit: Ints, nodes: pl.Series, cells: pl.Series) -> Ballots:
    """One unit at each node has choice 0. Others have 1 for its commonest label, or else 2."""
    pairs = (
        pl.DataFrame({"unit": unit, "node": nodes.cast(pl.String), "label": cells})
        .with_columns(count=pl.len().over("node", "label"))
        .sort("count", "label", descending=True)
    )
    other = pl.col("label").ne_missing(pl.col("label").first().over("node"))
    choice = pairs.select((~pl.col("node").is_first_distinct()).cast(pl.Int64) + other)
    return Ballots(pairs["unit"].to_numpy(), choice.to_series().to_numpy(), 3)


def among_commonest(unit: Ints, cells: pl.Series, most: int) -> Ballots:
    """Choice 0 for the units that have one of the commonest values."""
    values = cells.alias("value")
    common = values.value_counts().top_k(most, by=["count", "value"])["value"]
    return Ballots(unit, (~values.is_in(common.implode())).to_numpy().astype(np.int64), 2)


def agrees(tally: Tally, named: bool) -> bool:
    """For a column whose name has the node's side. `named` is whether it names a place too."""
    _, same, other = tally.votes
    shown = tally.clear(1) or (named and tally.clear(0, 1))
    few = min(same / 2, max(2 * STRAYS * same, FAINT * tally.sigma))
    return shown and bool(other < few)


def beats_chance(tally: Tally, commonest: Tally) -> bool:
    """For any other column: one value for nearly everyone would agree at each node too."""
    firsts, same, other = tally.votes.clip(0)
    by_chance = commonest.of(1) * (same + other) / max(firsts + same + other, 1)
    allowed = max(STRAYS * by_chance, FAINT / 2 * tally.sigma)
    return bool(by_chance > 2 * FAINT * tally.sigma and other < allowed)


def rounded(texts: pl.Series) -> pl.Series:
    """Coordinates that differ by centimetres become the same text. Other cells stay."""
    degrees = parse_numbers(texts, False).fill_null(parse_numbers(texts, True))
    return degrees.round(_DECIMALS).cast(pl.String).fill_null(texts)
