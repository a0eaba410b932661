"""WAPE, total WAPE, bias, RMSSE and WQL, which pool all windows of a target."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.scorer import Scorer
from benchmarks.store.fit_result import BacktestForecasts
from forecasters.interface import QUANTILE_LEVELS
from tests.helpers.leaderboards import make_multi_target_task, make_task

WEIGHTED_METRICS = [name for name, metric in METRICS.items() if metric.weight]
# From `Metric.compute` of fev 0.10.0 on `make_panel()`, with each window as an item.
FEV_SCORES = {"wape": 0.1507060117581, "rmsse": 1.969913788007, "wql": 0.1170961743403}


def make_panel():
    """Three series with two targets in different units, two origins and one missing actual."""
    rng = np.random.default_rng(0)
    values = (20 + rng.normal(size=(3, 40, 2)).cumsum(axis=1)) * [1, 1000] * [[[1]], [[3]], [[9]]]
    values[1, -2, 0] = np.nan
    task = make_multi_target_task(values, horizon=6, origins=2, season=4)
    mean = np.nan_to_num(task.actuals) * rng.normal([0.95, 1.2], 0.1, task.forecast_shape)
    return task, BacktestForecasts(mean, mean[..., None] * (0.85 + 0.3 * np.array(QUANTILE_LEVELS)))


def compute_scores(task, backtest):
    if not isinstance(backtest, BacktestForecasts):
        backtest = BacktestForecasts(np.reshape(backtest, task.forecast_shape).astype(float))
    scorer = Scorer(task)
    return scorer.aggregate_scores(scorer.compute_window_errors(backtest))


def test_scores_match_fev():
    scores = compute_scores(*make_panel())

    assert {name: scores[name] for name in FEV_SCORES} == pytest.approx(FEV_SCORES, rel=1e-11)


def test_rmsse_of_one_window_matches_utilsforecast():
    losses = pytest.importorskip("utilsforecast.losses")
    values = np.random.default_rng(0).normal(size=30).cumsum()
    table = pd.DataFrame({"unique_id": "a", "ds": range(30), "y": values, "model": 0.5})
    expected = losses.rmsse(table[24:], ["model"], seasonality=4, train_df=table[:24])

    scores = compute_scores(make_task(values, horizon=6, season=4), [0.5] * 6)

    assert_allclose(scores["rmsse"], expected["model"].item(), rtol=1e-12)


def test_ratios_pool_windows_and_keep_those_with_zero_actuals():
    task = make_task([1, 2, 0, 0, 10, np.nan, 20, 70], horizon=2, origins=3)

    scores = compute_scores(task, [1, 2, 6, 99, 30, 50])

    assert_allclose(scores["wape"], (3 + 4 + 30) / 100)
    assert_allclose(scores["total_wape"], (3 + 4 + 10) / 100)
    assert_allclose(scores["bias"], (3 - 4 - 10) / 100)
    assert np.isnan(scores["wql"])  # no quantiles


def test_ratios_are_undefined_if_all_actuals_are_zero():
    scores = compute_scores(make_task([1, 2, 0, 0], horizon=2), [1, 1])

    assert np.isnan([scores["wape"], scores["total_wape"], scores["bias"]]).all()


def test_target_with_only_zero_actuals_is_excluded():
    task = make_multi_target_task([[[1, 1], [2, 2], [4, 0], [6, 0]]], horizon=2)

    assert_allclose(compute_scores(task, [[5, 3], [5, 3]])["wape"], 0.2)


@pytest.mark.parametrize("name", WEIGHTED_METRICS)
def test_score_is_mean_of_target_scores(name):
    task, backtest = make_panel()
    scorer = Scorer(task)
    errors = scorer.compute_window_errors(backtest)

    target_scores = [scores[name] for scores in scorer.aggregate_target_scores(errors)]

    assert_allclose(np.mean(target_scores), scorer.aggregate_scores(errors)[name])


@pytest.mark.parametrize("name", ["wape", "total_wape", "bias", "wql"])
def test_mean_of_window_values_is_score(name):
    task, backtest = make_panel()

    values = METRICS[name].per_window(Scorer(task).build_metric_inputs(backtest))

    assert_allclose(values.mean(), compute_scores(task, backtest)[name])


def test_mean_of_window_values_is_squared_rmsse():
    task = make_task([1, 1, 1, 3, 10, np.nan, 20, 70], horizon=2, origins=3)
    scorer = Scorer(task)

    errors = scorer.compute_window_errors(BacktestForecasts(np.ones(task.forecast_shape)))

    assert np.isnan(errors["rmsse"][0])  # its history is constant
    assert_allclose(np.nanmean(errors["rmsse"]), scorer.aggregate_scores(errors)["rmsse"] ** 2)
