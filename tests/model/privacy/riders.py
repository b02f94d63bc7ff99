"""Datasets for the tests of the private stage, and curators that show what it does."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.dataset import Dataset
from tggan.model.core.layout import Column, Layout, TimeForm
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.options.reading import ReadOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.privacy.accounting.request import PrivateRequest
from tggan.model.privacy.measurement import measure
from tggan.model.privacy.measurement.curator import WHOLE, Curator
from tggan.model.training import stand_ins, train_privately

MONDAY = 19_849 * DAY  # 6 May 2024
ROLES = {"pass": "attribute", "fare": "attribute", "from": "source_label", "to": "target_label"}


def dataset_of(rows, axis="calendar", **options):
    """As the reader gives it: ids become codes in the order of their first rows."""
    form = TimeForm("text", "%Y-%m-%d %H:%M:%S", 6) if axis == "calendar" else TimeForm("number")
    columns = tuple(
        Column(key, ROLES.get(key, key), key, form if "time" in key else None, key == "fare")
        for key in rows.columns
    )
    ids = [key for key in ("person", "sample") if key in rows.columns]
    rows = rows.with_row_index("row").with_columns(
        pl.col("row").min().over(key).rank("dense").alias(key) for key in ids
    )
    rows = rows.drop("row").cast({pl.String: pl.Categorical})
    return Dataset(rows, Layout(columns, axis), ReadOptions(**options))


def commuters(people=2000, days=range(5), stops="ABCD", seed=0):
    """Out near 08:00 to the next stop, and back near 17:00, on the minute."""
    rng, names = np.random.default_rng(seed), pl.Series(list(stops))
    person, day = (each.ravel() for each in np.meshgrid(np.arange(people), list(days)))
    home, work = (names.gather((person + k) % len(names)) for k in (0, 1))
    legs = [
        pl.DataFrame({"person": person, "source": source, "target": target}).with_columns(
            time=MONDAY + day * DAY + hour * HOUR + 60.0 * rng.integers(0, 60, len(day))
        )
        for source, target, hour in ((home, work, 8), (work, home, 17))
    ]
    return pl.concat(legs)


class Seeded(Curator):
    """Noise of OpenDP's scale from a seed, so that a test of accuracy cannot fail by chance."""

    def __init__(self, allowance, seed=0):
        super().__init__(allowance)
        self.rng = np.random.default_rng(seed)

    def add_noise(self, name, sums, gaussian):
        return sums + self._noise(name, len(sums))

    def keep_heavy(self, name, sums, selection):
        sums = sums.sort(sums.columns)
        noisy = sums.with_columns(pl.col("weight") + self._noise(name, len(sums)))
        return noisy.filter(pl.col("weight") > WHOLE + 6 * self._sigma(name))

    def _sigma(self, name):
        return WHOLE * self.costs[name].noise

    def _noise(self, name, count):
        return self.rng.normal(0, self._sigma(name), count).astype(np.int64)


def tables_of(dataset, unit="person", epsilon=3.0, seed=0, **request):
    request = PrivateRequest(unit, epsilon, 1e-6, **request)
    return measure(dataset, request, Seeded(request.cost, seed))


def schema_of(dataset, **request):
    """As it was measured, with no volumes."""
    return tables_of(dataset, **request).marginals.binning.schema


def drawn_from(tables, seed=0):
    """A model's schema, and enough of its samples to tell shares."""
    model = train_privately(tables.marginals, TrainingOptions(seed=seed))
    return model.schema, stand_ins(model, seed)


def drawn(dataset, **request):
    return drawn_from(tables_of(dataset, **request))


def with_nodes(dataset, table, public):
    return replace(dataset, nodes=pl.DataFrame(table), nodes_public=public)


def edges_by_day(tables):
    """Days since MONDAY, and the edges that a model is fitted to have on each."""
    binning = tables.marginals.binning
    days = (binning.schema.timeline.time(binning.windows) - MONDAY) // DAY
    return dict(zip(map(int, days), tables.marginals.volume, strict=True))
