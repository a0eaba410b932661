"""The oracle's forecasts, compared with theory and with the generated data."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from benchmarks.config.suite_file import read_suite
from benchmarks.data.loading import build_backtest_task, load_dataset
from forecasters.interface import QUANTILE_LEVELS
from forecasters.registry import ORACLE
from forecasters.synthetic.processes import PROCESSES
from tests.helpers.data import run_model_backtest

STEPS = np.arange(1, 7)


@cache
def load_task(name, **options):
    options = {"origins": 100 if name == "mackey-glass" else 600} | options
    config = read_suite("synthetic").tasks[name].model_copy(update=options)
    return build_backtest_task(name, config, load_dataset(config))


@cache
def get_forecasts(name):
    return run_oracle(load_task(name))


def run_oracle(task):
    return run_model_backtest(replace(ORACLE, settings={"process_name": task.name}), task)


def compute_rmse_by_step(result, task):
    return np.sqrt(np.mean((result.mean - task.actuals) ** 2, axis=(0, 1, 3)))


@pytest.mark.parametrize(
    ("name", "expected_std"),
    [
        ("ar1", np.sqrt((1 - 0.8 ** (2 * STEPS)) / (1 - 0.8**2))),
        ("random-walk", np.sqrt(STEPS)),
        ("covariate-product", 0.1),
        ("recall", 0.1),
    ],
)
def test_error_and_quantiles_match_closed_form(name, expected_std):
    result = get_forecasts(name)
    assert_allclose(compute_rmse_by_step(result, load_task(name)), expected_std, rtol=0.1)
    upper_offsets = (result.quantiles[..., -1] - result.mean)[0, 0, :, 0]
    assert_allclose(upper_offsets, norm.ppf(0.975) * expected_std)


def test_threshold_ar_error_is_that_of_an_ar1_while_the_regimes_are_known():
    rmse = compute_rmse_by_step(get_forecasts("threshold-ar"), load_task("threshold-ar"))
    assert_allclose(rmse[:3], np.sqrt(np.cumsum(0.64 ** np.arange(3))), rtol=0.1)


@pytest.mark.parametrize(("name", "max_ratio"), [("mackey-glass", 1.3), ("henon", 2)])
def test_one_step_error_of_particle_filter_is_close_to_observation_noise(name, max_ratio):
    rmse = compute_rmse_by_step(get_forecasts(name), load_task(name))
    assert 0.85 < rmse[0] / PROCESSES[name].noise_std < max_ratio


@pytest.mark.parametrize("name", PROCESSES)
def test_80_percent_interval_has_nominal_coverage(name):
    quantiles, actuals = get_forecasts(name).quantiles, load_task(name).actuals
    lower, upper = (quantiles[..., QUANTILE_LEVELS.index(level)] for level in (0.1, 0.9))
    assert np.mean((lower <= actuals) & (actuals <= upper)) == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("name", PROCESSES)
def test_forecast_ignores_values_after_origin(name):
    task = load_task(name)
    origin = task.origins[1]
    values, past = task.dataset.values.copy(), task.dataset.past.copy()
    values[:, origin + 1 :] = past[:, origin + 1 :] = 1e9
    dataset = replace(task.dataset, values=values, past=past)
    result = run_oracle(replace(task, dataset=dataset, origins=(origin,)))
    assert_array_equal(result.mean[0], get_forecasts(name).mean[1])
    assert_array_equal(result.quantiles[0], get_forecasts(name).quantiles[1])


def test_recall_is_unpredictable_beyond_its_lag():
    task = load_task("recall", horizon=(50,), origins=100)
    result = run_oracle(task)
    assert compute_rmse_by_step(result, task)[:40].max() < 0.13
    assert_array_equal(result.mean[:, :, 40:], 0)
    assert_allclose(result.quantiles[:, :, 40:, :, -1], norm.ppf(0.975) * np.sqrt(1.01))


def test_particle_filter_restarts_after_diverging():
    task = load_task("mackey-glass", origins=1)
    values, jump_index = task.dataset.values.copy(), task.origins[0] - 30
    values[:, :jump_index] = np.roll(values[:, :jump_index], 1_000, axis=1)
    result = run_oracle(replace(task, dataset=replace(task.dataset, values=values)))
    assert np.abs(result.mean - task.actuals).max() < 0.06
