import numpy as np
import polars as pl
import pytest

from tests.model.making import MONDAY, dataset_of
from tests.model.parts.drafts import first_file, loaded
from tests.model.privacy.riders import tables_of
from tggan.model.core.timeline import Timeline
from tggan.model.marginals.estimation.dates import window_shares
from tggan.model.marginals.noisy import Noisy
from tggan.model.time.period import Period

TIMELINE = Timeline(True, 0.0, 60.0, 1440, 1440)
WINDOWS = np.arange(19_000, 20_500)
NEW_YEAR = int(np.datetime64("2023-01-01").astype(int)) - WINDOWS[0]


def days_found(days, first, seeds):
    """`days` are counts in standard deviations of the noise, from `first` days into the year."""
    counts = np.zeros(len(WINDOWS))
    counts[NEW_YEAR + first :][: len(days)] = days
    for seed in range(seeds):
        noisy = Noisy(np.random.default_rng(seed).normal(counts), 1.0)
        yield np.flatnonzero(window_shares(noisy, TIMELINE, WINDOWS, counts.sum())) - NEW_YEAR


def ends_found(days, first, seeds):
    return ((found[0], found[-1]) for found in days_found(days, first, seeds))


def test_noise_alone_closes_no_day_of_a_year():
    days = np.where(np.arange(365) % 30 == 15, 1.0, 2.5)
    assert all(np.isin(range(14, 351), found).all() for found in days_found(days, 0, 10))


@pytest.mark.parametrize(("usual", "closed"), [(12, [40]), (7, [40, 41, 42, 43])])
def test_closed_days_stay_closed(usual, closed):
    days = np.where(np.isin(range(90), closed), 0, usual)
    assert sum(not np.isin(closed, found).any() for found in days_found(days, 0, 20)) >= 16


def test_months_keep_a_quiet_first_day():
    assert sum(first == 0 for first, _ in ends_found(np.r_[2.5, [12] * 89], 0, 20)) >= 18


def test_a_year_keeps_its_quiet_holidays_that_the_noise_drowns():
    days = np.r_[[1.2] * 3, [3.5] * 354, [1.2] * 8]
    assert sum(ends == (0, 364) for ends in ends_found(days, 0, 20)) >= 16


@pytest.mark.parametrize(
    ("days", "first"), [([20] * 88, 1), ([8] * 70, 9), ([8] * 4 + [200] * 60, 27)]
)
def test_clear_ends_stay_where_they_are_in_their_months(days, first):
    assert set(ends_found(days, first, 5)) == {(first, first + len(days) - 1)}


def test_barely_enough_rows_give_no_dates_far_from_their_own():
    row = pl.int_range(150)
    real = pl.select(source=row % 2, target=row % 3 % 2, time=MONDAY + pl.duration(hours=row * 3))
    dataset = dataset_of(real)
    for seed in range(8):
        binning = tables_of(dataset, "row", seed=seed).marginals.binning
        days = (binning.schema.timeline.time(binning.windows) - dataset.rows["time"][0]) / 86_400
        assert -21 < days[0] <= days[-1] < 19 + 21


def test_a_training_has_no_date_outside_its_start_and_end(tmp_path):
    row = pl.int_range(300)
    real = pl.select(source=row % 2, target=row % 3 % 2, time=MONDAY + pl.duration(hours=row * 3))
    period = Period.parse("2024-05-08", "2024-06-06", "calendar", 0)
    dataset = loaded(first_file(tmp_path, real), period)
    for seed in range(4):
        binning = tables_of(dataset, "row", seed=seed).marginals.binning
        assert period.contains(binning.schema.timeline.time(binning.windows)).all()
