"""The files to measure on: simulated cities of several sizes, or one real file."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl

from benchmarks.features.arguments import Arguments
from tggan.model.simulation.city import simulate_city

TRIPS_A_DAY = 1.15  # of one person in the simulated city


@dataclass(frozen=True)
class Input:
    name: str
    file: Path
    reading: dict[str, str]


@dataclass(frozen=True)
class CitySize:
    trips: int
    days: int
    stops: int

    def save(self, name: str, folder: Path, seed: int) -> Input:
        people, file = round(self.trips / self.days / TRIPS_A_DAY), folder / f"{name}.csv"
        simulate_city(people, self.days, self.stops, seed).write_csv(file)
        return Input(name, file, {})


SMALL = CitySize(trips=2000, days=7, stops=24)


def make_inputs(arguments: Arguments, folder: Path) -> list[Input]:
    """Smallest first, since a worker keeps some of the memory that it has once needed."""
    if arguments.file:
        return [
            Input(arguments.file.name, arguments.file.absolute(), dict(parse_qsl(arguments.query)))
        ]
    cities = {
        "small": SMALL,
        "usual": CitySize(arguments.rows, 28, arguments.nodes),
        "nodes": CitySize(arguments.rows, 28, 10 * arguments.nodes),
        "large": CitySize(10 * arguments.rows, 28, arguments.nodes),
    }
    return [
        city.save(name, folder, arguments.seed)
        for name, city in cities.items()
        if name in arguments.inputs
    ]
