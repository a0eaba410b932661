import numpy as np
import pytest

import benchmarks
from forecasters import QUANTILE_LEVELS
from forecasters.zero_inflation import estimate_zero_probability, extend_quantiles_to_zero
from tests.scoring.test_calibration import make_panel_frame

SHAPE = (12, 96)
PROCESSES = {
    "poisson": lambda generator: generator.poisson(0.7, SHAPE),
    "zero-inflated": lambda generator: (
        generator.poisson(20, SHAPE) * (generator.random(SHAPE) < 0.5)
    ),
}


@pytest.mark.parametrize("process", PROCESSES)
def test_intervals_of_intermittent_counts_include_zero(working_directory, process):
    """Half of the values are 0, so an exact 80% interval starts at 0 and covers at least 90%."""
    frame = make_panel_frame(PROCESSES[process](np.random.default_rng(0)))
    models = ["moving-average", "croston", "lightgbm", "ets", "sarima"]
    result = benchmarks.run(frame, horizon=6, origins=4, models=models, jobs=1)

    forecasts = result.forecasts
    assert ((forecasts["q0.1"] == 0).groupby(forecasts["model"]).mean() > 0.9).all()
    assert result.scores["coverage_80"].between(0.75, 0.95).all()
    assert (result.scores["coverage_95"] > 0.88).all()  # of only 288 actuals


@pytest.mark.parametrize(("seasons", "expected"), [((), [0.5] * 4), ((4,), [0.5, 0.5, 0, 0])])
def test_seasonal_zeros_do_not_apply_to_other_phases(seasons, expected):
    values = np.tile([0.0, 0, 9, 9], 10)[None, :, None]
    probability = estimate_zero_probability(values, seasons, steps=np.arange(40, 44))
    assert probability.ravel().tolist() == expected


def test_closed_weekday_of_hourly_series_does_not_apply_to_other_weekdays():
    values = np.tile(np.repeat([9.0] * 6 + [0], 24), 8)[None, :, None]
    steps = values.shape[1] + 24 * np.arange(7)
    assert np.flatnonzero(estimate_zero_probability(values, (24, 168), steps)).tolist() == [6]


def test_rare_zeros_are_ignored():
    values = np.array([0.0, 0] + [5] * 26)[None, :, None]
    assert estimate_zero_probability(values, (), steps=np.array([28])) is None


@pytest.mark.parametrize(("width", "expected_zero_count"), [(15, 3), (1, 0)])
def test_only_wide_interval_is_extended(width, expected_zero_count):
    mean = np.array([10.0])
    quantiles = mean[:, None] + width * (np.array(QUANTILE_LEVELS) - 0.5)
    expected = np.where(np.arange(11) < expected_zero_count, 0, quantiles)
    assert (extend_quantiles_to_zero(mean, quantiles, np.array([0.25])) == expected).all()
