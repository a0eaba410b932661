"""The calendar is selected from the data up to the origin at which it is used."""

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

import benchmarks

DAYS = pd.date_range("2022-01-03", periods=280)
NOISE = np.random.default_rng(0).normal(size=len(DAYS))
SHOP = pd.DataFrame({"date": DAYS, "y": 100 + 20 * DAYS.day_of_week + NOISE})
IS_WEEKDAY = DAYS.day_of_week < 5


def test_final_forecast_covers_weekends_that_opened_after_first_origin(tmp_path):
    shop = SHOP[IS_WEEKDAY | (DAYS[-29] < DAYS)]
    result = benchmarks.forecast(shop, horizon=7, models="naive", out=tmp_path, jobs=1)
    assert_array_equal(result.future["time"].unique(), DAYS[-7:] + pd.Timedelta(days=7))


def test_score_selects_calendar_at_earliest_cutoff(tmp_path):
    table = pd.DataFrame({"cutoff": DAYS[137], "ds": DAYS[140:145], "mine": 100.0})
    options = {"models": "naive", "jobs": 1}
    expected = benchmarks.score(table, SHOP[IS_WEEKDAY], out=tmp_path / "a", **options)
    with_later_weekends = SHOP[IS_WEEKDAY | (DAYS[137] < DAYS)]
    actual = benchmarks.score(table, with_later_weekends, out=tmp_path / "b", **options)
    assert_array_equal(actual.leaderboard["mae"], expected.leaderboard["mae"])
