"""From a table to a model and back to a table, through the code that the service runs."""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from tggan.model import training
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import ENGINE_OPTIONS, TrainingOptions
from tggan.model.preparation import prepare
from tggan.model.reading import read, read_nodes
from tggan.model.synthesizer import Synthesizer
from tggan.model.time import restyle

MONDAY = datetime(2024, 5, 6)
TRIP_COLUMNS = ["person", "source", "target", "time"]


def at(day, hours, first=MONDAY):
    return first + timedelta(days=int(day), seconds=round(float(hours) * 3600))


def trips(rows, *more_columns):
    return pl.DataFrame(list(rows), schema=[*TRIP_COLUMNS, *more_columns], orient="row")


def dataset_of(table, nodes=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
        dataset = read(path, ReadOptions(**options))[0]
        if nodes is None:
            return dataset
        nodes.write_csv(path)
        return read_nodes(path, dataset, False)


def train(table, steps=150, engine="likelihood", **options):
    """The model has been through its file, as a worker's has."""
    schema, samples = prepare(dataset_of(table, **options))
    settings = ENGINE_OPTIONS[engine](max_steps=steps)
    model = training.train(schema, samples, TrainingOptions(engine, seed=0), settings)
    return Synthesizer.from_bytes(model.to_bytes())


def rows_of(model, label="", **options):
    plan = Plan(model.schema, GenerationOptions(**{"seed": 0} | options))
    return model.all_rows(plan, label)


def generate(model, **options):
    """The output as a user's code would load it from CSV."""
    text = restyle(rows_of(model, **options), model.schema.layout).write_csv()
    names = {"source": pl.String, "target": pl.String}
    return pl.read_csv(text.encode(), try_parse_dates=True, schema_overrides=names)
