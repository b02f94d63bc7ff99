"""`tggan demo`: upload, train and generate on a simulated city."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from tggan.cli.file_flags import NEW_FILE
from tggan.cli.flags import GivenOptions, flags
from tggan.cli.output import say
from tggan.cli.summaries import describe_privacy
from tggan.model.options.training import TrainingOptions

OUT = Path("synthetic_trips.csv")
DAYS, TURNOVER = 28, 0.7
SHOWN_LINES = 6


@click.command()
@click.option("--report", type=NEW_FILE, help="Also save the quality report, as .html or .json.")
@flags("training", TrainingOptions, rename={"engine": None})
def demo(report: Path | None, training: GivenOptions) -> None:
    """Make private synthetic trips for a simulated city, in a temporary service.

    They are saved to synthetic_trips.csv.
    """
    from tggan.client import Client
    from tggan.model.simulation.city import simulate_city, simulate_stops

    with tempfile.TemporaryDirectory(prefix="tggan-demo-") as folder, _service(Path(folder)) as url:
        say(f"A temporary service is running at {url}.")
        with Client(url, (Path(folder) / "owner.key").read_text(), progress=True) as service:
            dataset = service.upload(simulate_city(days=DAYS, turnover=TURNOVER), name="city")
            dataset.set_nodes(simulate_stops(), public=True)
            say(
                f"The simulated city has {dataset['edges']:,} trips by {dataset['people']:,} "
                f"riders between {dataset['nodes']} stops."
            )
            model = dataset.train(**training)
            say(describe_privacy(model["epsilon"], model["privacy"]["release"]))
            model.wait().generate().save(OUT)
            if report:
                say(f"The report is in {model.save_report(report).resolve()}")
    header, *trips = OUT.read_text(encoding="utf-8").splitlines()
    say("\n".join(["", header, *trips[:SHOWN_LINES], ""]))
    say(f"Saved {len(trips):,} synthetic trips to {OUT.resolve()}")
    say(f"For your own data, run `{sys.argv[0]} serve` and open the address that it prints.")


@contextmanager
def _service(home: Path) -> Iterator[str]:
    """`tggan serve` on a free port. It has none of the user's settings, so none of their data."""
    kept = {
        name: value for name, value in os.environ.items() if not name.upper().startswith("TGGAN_")
    }
    log = home / "service.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "tggan.cli", "serve", "--port", "0"],
            env={**kept, "TGGAN_HOME": str(home), "TGGAN_GENERATE_WORKERS": "1"},
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        try:
            announcement = process.stdout.readline() if process.stdout else ""
            if not announcement:
                raise click.ClickException(f"The service did not start.\n{log.read_text()}")
            yield announcement.split()[-1]
        finally:
            process.terminate()
