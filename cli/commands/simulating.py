"""`tggan simulate`: write a simulated edge list."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tggan.cli.file_flags import NEW_FILE, refuse_overwrite
from tggan.cli.output import say

if TYPE_CHECKING:
    import polars as pl

FLAGS = {
    "city": ("people", "days", "stops", "turnover", "stops-out"),
    "scale-free": ("nodes", "samples"),
    "blocks": ("nodes", "snapshots"),
}


@click.command()
@click.argument("kind", type=click.Choice(list(FLAGS)), default="city")
@click.option(
    "--out", type=NEW_FILE, required=True, help="A .csv, .json, .ndjson or .parquet file."
)
@click.option("--stops-out", type=NEW_FILE, help="city: also write the table of its stops.")
@click.option("--people", type=click.IntRange(1), help="city: how many riders.")
@click.option("--days", type=click.IntRange(1), help="city: how many days, from 2024-05-06.")
@click.option("--stops", type=click.IntRange(2), help="city: how many stops.")
@click.option(
    "--turnover", type=click.FloatRange(0, 1), help="city: the share of riders who join and leave."
)
@click.option("--nodes", type=click.IntRange(2), help="scale-free and blocks: how many nodes.")
@click.option("--samples", type=click.IntRange(1), help="scale-free: how many graphs.")
@click.option("--snapshots", type=click.IntRange(1), help="blocks: how many snapshots.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="The same seed gives the same file."
)
def simulate(kind: str, out: Path, stops_out: Path | None, seed: int, **sizes: Any) -> None:
    """Make up an edge list: a city of commuters, or the papers' graphs.

    scale-free is TG-GAN's synthetic data, and blocks is dyngraph2vec's shrinking community.
    """
    from tggan.model.simulation.blocks import simulate_blocks
    from tggan.model.simulation.city import STOPS, simulate_city, simulate_stops
    from tggan.model.simulation.scale_free import simulate_scale_free

    refuse_overwrite([], [out, stops_out])
    given = {name: size for name, size in sizes.items() if size is not None}
    for name in [*given, *["stops-out"] * bool(stops_out)]:
        if name not in FLAGS[kind]:
            raise click.UsageError(f"--{name} does not apply to {kind}.")
    if kind == "city":
        _save(simulate_city(**given, seed=seed), out, "trips")
    elif kind == "scale-free":
        _save(simulate_scale_free(**given, seed=seed), out, "edges")
    else:
        _save(simulate_blocks(**given, seed=seed).edges, out, "edges")
    if stops_out:
        _save(simulate_stops(given.get("stops", STOPS), seed), stops_out, "stops")


def _save(table: "pl.DataFrame", path: Path, what: str) -> None:
    from tggan.client.files import table_format, whole_file
    from tggan.model.writing import encode_table

    with whole_file(path) as file:
        file.write(encode_table(table, table_format(path)))
    say(f"Wrote {table.height:,} {what} to {path}.")
