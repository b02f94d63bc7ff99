import numpy as np
import pytest

from tggan.model.core.timeline import DAY, HOUR
from tggan.model.time.period import Period


@pytest.mark.parametrize("day_starts", [0, 4 * HOUR])
def test_a_date_stands_for_its_whole_day_from_when_days_start(day_starts):
    period = Period.parse("1970-01-02", "1970-01-02", "calendar", day_starts)
    times = day_starts + np.array([DAY - 0.5, DAY, 2 * DAY - 0.5, 2 * DAY])
    assert period.contains(times).tolist() == [False, True, True, False]
    days = day_starts + DAY * np.arange(3.0)
    assert period.overlaps(days, days + DAY).tolist() == [False, True, False]


@pytest.mark.parametrize(("axis", "end"), [("calendar", "1970-01-01T08:00"), ("plain", "28800")])
def test_an_end_that_is_no_date_is_included_and_nothing_after_it(axis, end):
    period = Period.parse(None, end, axis, 4 * HOUR)
    times = np.array([-1e9, 8 * HOUR, 8 * HOUR + 1])
    assert period.contains(times).tolist() == [True, True, False]
