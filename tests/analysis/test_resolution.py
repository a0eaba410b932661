"""The smallest gap that suite `core` can detect."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

from benchmarks.config.suite_file import read_suite
from benchmarks.data.loading import build_backtest_task, load_dataset
from benchmarks.scoring.scorer import Scorer
from forecasters.interface import Forecast
from forecasters.registry import MODELS
from tests.helpers.data import run_model_backtest
from tests.helpers.leaderboards import make_leaderboard

RMSE_RISE = 0.05


class StoredForecasts:
    """Returns forecasts that were computed in advance, by the shape of the history."""

    def __init__(self):
        self.means = {}

    def add_backtest(self, task, backtest):
        for origin, mean in zip(task.origins, backtest.mean, strict=True):
            self.means[task.get_history(origin).values.shape] = mean

    def fit(self, history, seed):
        pass

    def predict(self, history):
        return Forecast(self.means[history.values.shape])


def add_noise(task, backtest):
    """Return `backtest` plus white noise, sized by series, that raises its RMSE by RMSE_RISE."""
    scorer = Scorer(task)
    series_rmse = np.sqrt(np.nanmean((task.actuals - backtest.mean) ** 2, (0, 2), keepdims=True))
    noise = series_rmse * np.random.default_rng(0).normal(size=backtest.mean.shape)

    def perturb_backtest(factor):
        return replace(backtest, mean=backtest.mean + factor * noise)

    def compute_error(factor):
        errors = scorer.compute_window_errors(perturb_backtest(factor))
        return 1 - scorer.aggregate_scores(errors)["rmse_skill"]

    expected_error = compute_error(0) * (1 + RMSE_RISE)
    factor = brentq(lambda factor: compute_error(factor) - expected_error, 0, 1, xtol=1e-4)
    return perturb_backtest(factor)


def test_core_detects_noise_that_raises_rmse_by_five_percent():
    tasks, models = [], {"theta": StoredForecasts(), "noisy-theta": StoredForecasts()}
    for name, config in read_suite("core").tasks.items():
        tasks.append(task := build_backtest_task(name, config, load_dataset(config)))
        backtest = run_model_backtest(MODELS["theta"], task)
        models["theta"].add_backtest(task, backtest)
        models["noisy-theta"].add_backtest(task, add_noise(task, backtest))
    leaderboard = make_leaderboard(*tasks, models=[], custom_models=models, metric="rmse_skill")

    row = leaderboard.tables_by_task["overall"].set_index("model").loc["noisy-theta"]
    assert row["gap_to_best"] == pytest.approx(RMSE_RISE, abs=1e-3)
    assert 0.02 < row["gap_to_best_low"] < row["gap_to_best_high"] < 0.08
    assert not row["tied_with_best"]
    # It would also pass the correction over all pairs of the default models.
    pairs = leaderboard.pairwise_table.set_index(["task", "model", "other_model"])
    assert pairs.loc[("overall", "noisy-theta", "theta"), "p_value"] * len(MODELS) ** 2 < 0.025
