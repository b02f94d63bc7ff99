"""python -m benchmarks.faults [--jobs 200] [--kills 50] [--seed 0] [--only PART]"""

import json
import sys
from dataclasses import asdict

import click

from benchmarks.faults import full_disk, killing

PARTS = ("distributed", "embedded", "full-disk")


@click.command()
@click.option("--jobs", default=200, show_default=True)
@click.option("--kills", default=50, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--only", type=click.Choice(PARTS))
def main(jobs: int, kills: int, seed: int, only: str | None) -> None:
    """Exits with 1 if it finds any fault."""
    sound = True
    for part in [only] if only else PARTS:
        if part != "full-disk":
            outcome = asdict(killing.run(part == "distributed", jobs, kills, seed))
        elif full_disk.possible():
            outcome = {"faults": full_disk.run()}
        else:
            outcome = {"faults": ["Not run: it needs unshare and user namespaces."]}
        click.echo(json.dumps({"part": part, **outcome}))
        sound &= not outcome["faults"]
    sys.exit(not sound)


main()
