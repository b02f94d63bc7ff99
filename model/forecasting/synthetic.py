"""A model's output as a dataset to forecast."""

import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.errors import InputError
from tggan.model.forecasting.stage import Stage
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.reading import ReadOptions
from tggan.model.synthesizer import Synthesizer


def synthetic_dataset(synthesizer: Synthesizer, stage: Stage) -> Dataset:
    """The edges that a download with the run's seed has, if it names no size."""
    schema = synthesizer.schema
    plan = Plan(schema, GenerationOptions(seed=stage.run.seed))
    rows = pl.concat(
        synthesizer.rows(plan, chunk).select("source", "target", "time", "sample")
        for chunk in stage.each(plan.chunks)
    )
    if rows.is_empty():
        raise InputError("The model gave no edges to learn from. Train it on more data.")
    hours, minutes = divmod(schema.timeline.day_starts // 60, 60)
    return Dataset(rows, schema.layout, ReadOptions(day_starts=f"{hours:02}:{minutes:02}"))
