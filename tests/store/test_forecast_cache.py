"""A cache entry returns what was saved, and damage to it is detected."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from benchmarks.store.fit_result import BacktestForecasts
from benchmarks.store.forecast_cache import ForecastCache
from forecasters.interface import FitSummary

QUANTILES = np.random.default_rng(0).normal(size=(3, 2, 4, 1, 11))
SUMMARY = FitSummary("two\nlines", ((np.int64(25), np.float32(0.5), np.nan),), (("ETS", 2),), 7)
BACKTEST = BacktestForecasts(QUANTILES[..., 5], QUANTILES, 1.5, SUMMARY)


@pytest.mark.parametrize("quantiles", [QUANTILES, None])
@pytest.mark.parametrize("resolution", [None, np.zeros((2, 1, 1))], ids=["raw", "packed"])
def test_load_returns_saved_backtest(tmp_path, quantiles, resolution):
    cache = ForecastCache(tmp_path)
    key = cache.save("key", replace(BACKTEST, quantiles=quantiles, resolution=resolution))
    loaded = cache.load(key)
    assert cache.is_intact(key)
    assert_array_equal(loaded.mean, BACKTEST.mean)
    assert_equal(loaded.quantiles, quantiles)
    assert_equal(vars(loaded.summary), vars(SUMMARY))
    assert loaded.seconds == 1.5


@pytest.mark.parametrize("byte_count", [0, 4, 50, -8])
@pytest.mark.parametrize("resolution", [None, np.zeros((2, 1, 1))], ids=["raw", "packed"])
def test_truncated_entry_is_neither_intact_nor_loaded(tmp_path, byte_count, resolution):
    cache = ForecastCache(tmp_path)
    key = cache.save("key", replace(BACKTEST, resolution=resolution))
    (file,) = tmp_path.rglob("*.forecast")
    file.write_bytes(file.read_bytes()[:byte_count])
    assert not cache.is_intact(key)
    assert cache.load(key) is None
