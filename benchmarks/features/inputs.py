"""The files to measure on: simulated cities of several sizes, or one real file."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl

from benchmarks.features.choices import Choices
from tggan.model.simulation.city import simulate_city

TRIPS_A_DAY = 1.15  # of one person in the simulated city


@dataclass(frozen=True)
class Input:
    name: str
    file: Path
    reading: dict[str, str]


@dataclass(frozen=True)
class City:
    trips: int
    days: int
    stops: int

    def save(self, name: str, folder: Path, seed: int) -> Input:
        people, file = round(self.trips / self.days / TRIPS_A_DAY), folder / f"{name}.csv"
        simulate_city(people, self.days, self.stops, seed).write_csv(file)
        return Input(name, file, {})


SMALL = City(trips=2000, days=7, stops=24)


def make_inputs(choices: Choices, folder: Path) -> list[Input]:
    """Smallest first, since a worker keeps some of the memory that it has once needed."""
    if choices.file:
        return [Input(choices.file.name, choices.file.absolute(), dict(parse_qsl(choices.query)))]
    cities = {
        "small": SMALL,
        "usual": City(choices.rows, 28, choices.nodes),
        "nodes": City(choices.rows, 28, 10 * choices.nodes),
        "large": City(10 * choices.rows, 28, choices.nodes),
    }
    return [
        city.save(name, folder, choices.seed)
        for name, city in cities.items()
        if name in choices.inputs
    ]
