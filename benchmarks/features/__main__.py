"""Times every feature, and prints Markdown tables.

    python -m benchmarks.features
    python -m benchmarks.features --features likelihood --inputs usual large
    python -m benchmarks.features --features formats first-rows --file FILE [--query OPTIONS]

The inputs are simulated cities, so no data is needed: small has about 2,000 trips, usual has
--rows trips between --nodes stops, nodes has ten times the stops, and large ten times the trips.
So `--inputs large --rows 1000000` has ten million trips, and `--inputs nodes --rows 1000000
--nodes 25000` has over 100,000 stops in use, which is too many for the adversarial engine.

The features formats, output, first-rows, private and rest run on one input: usual, or else the last
that was chosen.
"""

import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.features import jobs, serverless, startup, streams
from benchmarks.features.arguments import Arguments, parse_arguments
from benchmarks.features.calls import Http
from benchmarks.features.figures import Figures, markdown
from benchmarks.features.inputs import Input, make_inputs
from benchmarks.features.workload import Workload

Features = dict[str, Callable[[Workload], None]]

ON_EACH_INPUT: Features = {
    "upload": jobs.upload,
    "other-requests": jobs.other_requests,
    "measurement": jobs.measurement,
    "likelihood": partial(jobs.engine, "likelihood"),
    "adversarial": partial(jobs.engine, "adversarial"),
    "report": jobs.report,
    "forecaster": jobs.forecaster,
}
ON_ONE_INPUT: Features = {
    "formats": streams.formats,
    "output": streams.output,
    "first-rows": streams.first_rows,
    "private": jobs.private,
}
WITH_SERVICE = ("start-up", *ON_EACH_INPUT, *ON_ONE_INPUT)


def _usual(inputs: list[Input]) -> Input:
    return next((input for input in inputs if input.name == "usual"), inputs[-1])


def with_service(inputs: list[Input], arguments: Arguments, figures: Figures, folder: Path) -> None:
    usual = _usual(inputs)
    with startup.warm_service(arguments, figures, folder) as tggan:
        if "start-up" in arguments.features:
            startup.programs(figures, tggan)
        for input in inputs:
            workload = Workload(input, arguments, figures, Http(tggan))
            for name, feature in (ON_EACH_INPUT | (ON_ONE_INPUT if input is usual else {})).items():
                if name in arguments.features:
                    feature(workload)


def measure(arguments: Arguments, figures: Figures, folder: Path) -> None:
    inputs = make_inputs(arguments, folder)
    if set(arguments.features) & set(WITH_SERVICE):
        with_service(inputs, arguments, figures, folder)
    if "rest" in arguments.features:
        startup.at_rest(_usual(inputs), arguments, figures)
    if "synthesize" in arguments.features:
        for input in inputs:
            serverless.synthesize(input, arguments, figures)
    if "demo" in arguments.features:
        startup.demo(arguments, figures, folder)


def main(words: Sequence[str]) -> None:
    arguments, figures = (
        parse_arguments(__doc__, (*WITH_SERVICE, "rest", "synthesize", "demo"), words),
        Figures(),
    )
    try:
        with tempfile.TemporaryDirectory() as folder:
            measure(arguments, figures, Path(folder))
    finally:  # a late failure does not cost the figures before it
        print(markdown(figures, arguments))


if __name__ == "__main__":
    main(sys.argv[1:])
