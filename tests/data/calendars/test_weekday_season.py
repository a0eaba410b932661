import numpy as np
import pandas as pd
import pytest

from benchmarks.data.calendars.weekday_season import has_weekday_season


@pytest.mark.parametrize("length", [30, 400])
def test_weekday_pattern_gives_season_5_despite_holidays(read, length):
    days = pd.bdate_range("2022-01-03", periods=length)
    noise = np.random.default_rng(0).normal(0, 2, length)
    series = pd.Series(np.array([150, 110, 100, 90, 60])[days.day_of_week] + noise, days)
    series = series.drop(days[7::37])
    dataset = read(series)
    assert (dataset.seasons, dataset.length) == ((5,), length)
    assert read(series, season=1).seasons == ()


@pytest.mark.parametrize(("series_count", "length"), [(1, 30), (1, 250), (1, 5000), (40, 250)])
def test_correlated_random_walks_have_no_season(series_count, length):
    rng = np.random.default_rng(0)
    for _ in range(100):
        returns = rng.standard_t(3, (1, length, 1)) + rng.normal(
            0.3, 0.5, (series_count, length, 1)
        )
        assert not has_weekday_season(np.exp(0.01 * returns.cumsum(axis=1)))


def test_panel_pools_weak_patterns():
    pattern = np.tile([0.3, 0, 0, 0, -0.3], 20)[:, None]
    values = pattern + np.random.default_rng(0).normal(size=(50, 100, 1))
    assert has_weekday_season(values)
    assert not has_weekday_season(values[:1])


def test_constant_and_linear_series_have_no_season():
    assert not has_weekday_season(np.stack([np.ones(100), np.arange(100.0)])[..., None])
