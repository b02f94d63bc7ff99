"""python -m benchmarks.faults [--jobs 200] [--kills 50] [--seed 0] [--only PART]

`--appends` and `--measurements` are further kills, while files are added and shards are summed.
"""

import json
import sys
from dataclasses import asdict

import click

from benchmarks.faults import full_disk, killing

PARTS = ("distributed", "embedded", "full-disk")


@click.command()
@click.option("--jobs", default=200, show_default=True)
@click.option("--kills", default=50, show_default=True)
@click.option("--appends", default=7, show_default=True)
@click.option("--measurements", default=12, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--only", type=click.Choice(PARTS))
def main(
    jobs: int, kills: int, appends: int, measurements: int, seed: int, only: str | None
) -> None:
    """Exits with 1 if it finds any fault."""
    sound = True
    for part in [only] if only else PARTS:
        if part != "full-disk":
            found = killing.run(part == "distributed", jobs, kills, seed, appends, measurements)
            outcome = asdict(found)
        elif full_disk.possible():
            outcome = {"faults": full_disk.run()}
        else:
            outcome = {"faults": ["Not run: it needs unshare and user namespaces."]}
        click.echo(json.dumps({"part": part, **outcome}))
        sound &= not outcome["faults"]
    sys.exit(not sound)


main()
