import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.scoring.scorer import Scorer
from benchmarks.store.fit_result import BacktestForecasts
from benchmarks.store.schema import FORMAT_1_METRICS
from forecasters.interface import QUANTILE_LEVELS
from tests.helpers.leaderboards import make_task

LAST_VALUE = 38.175834
ACTUAL = [30.954167, 28.15, 24.485833, 21.099167, 19.743333, 26.765833]
ACTUAL += [41.935, 36.424167, 39.7675, 33.996667, 41.9075, 39.57]
SMOOTH = [37.129478, 33.820947, 35.646223, 35.033637, 35.224418, 37.752241]
SMOOTH += [39.040946, 40.430967, 37.799745, 37.717982, 37.145094, 37.123419]
SEASONAL = [39.856475, 31.462613, 19.577933, 22.227599, 29.857498, 28.314368]
SEASONAL += [28.083209, 39.565804, 44.214049, 43.323333, 36.024214, 35.405044]


def compute_scores(task, forecast, quantiles=None):
    scorer = Scorer(task)
    mean = np.reshape(forecast, task.forecast_shape).astype(float)
    return scorer.aggregate_scores(scorer.compute_window_errors(BacktestForecasts(mean, quantiles)))


@pytest.fixture
def panel():
    """Three series of different magnitudes at two origins, with forecasts and their quantiles."""
    rng = np.random.default_rng(0)
    values = (20 + rng.normal(size=(3, 60)).cumsum(axis=1)) * [[1], [10], [1000]]
    task = make_task(values, horizon=6, origins=2, season=4)
    mean = task.actuals * rng.normal(1, 0.1, task.forecast_shape)
    return task, mean, mean[..., None] * (0.85 + 0.3 * np.array(QUANTILE_LEVELS))


@pytest.mark.parametrize(
    ("forecast", "rmse", "dtw", "rdr"),
    [
        ([LAST_VALUE] * 12, 9.80948, 33.98104, 0),
        (SMOOTH, 8.26740, 25.60686, 0.20182),
        (SEASONAL, 6.95665, 14.77926, 0.42795),
    ],
)
def test_rdr_matches_published_example(forecast, rmse, dtw, rdr):
    scores = compute_scores(make_task([30, 35, LAST_VALUE, *ACTUAL], horizon=12), forecast)
    assert_allclose([scores["rmse"], scores["dtw"], scores["rdr"]], [rmse, dtw, rdr], atol=1e-5)


def compute_expected_dtw(actuals, forecasts):
    costs = {(-1, -1): 0.0}
    for row, actual in enumerate(actuals):
        for column, forecast in enumerate(forecasts):
            predecessors = [(row - 1, column), (row, column - 1), (row - 1, column - 1)]
            min_cost = min(costs.get(cell, math.inf) for cell in predecessors)
            costs[row, column] = (actual - forecast) ** 2 + min_cost
    return math.sqrt(costs[len(actuals) - 1, len(forecasts) - 1])


def compute_expected_errors(history, actuals, forecasts, quantiles):
    def mean(values):
        return sum(values) / len(values)

    def rms(values):
        return math.sqrt(mean([value**2 for value in values]))

    def mean_change(lag):
        return mean(
            [abs(history[index] - history[index - lag]) for index in range(lag, len(history))]
        )

    pairs = list(zip(actuals, forecasts, strict=True))
    errors = [actual - forecast for actual, forecast in pairs]
    mae = mean([abs(error) for error in errors])
    quantile_pairs = list(zip(actuals, quantiles, strict=True))
    pinball_losses = [
        (level - 1 if actual < quantile else level) * (actual - quantile)
        for actual, row in quantile_pairs
        for level, quantile in zip(QUANTILE_LEVELS, row, strict=True)
        if 0.1 <= level <= 0.9
    ]
    return {
        "rmse": rms(errors),
        "mse": rms(errors) ** 2,
        "dtw": compute_expected_dtw(actuals, forecasts),
        "mae": mae,
        "mase": mae / mean_change(lag=4),
        "smape": mean(
            [
                200 * abs(actual - forecast) / (abs(actual) + abs(forecast))
                for actual, forecast in pairs
            ]
        ),
        "mape": mean([100 * abs(actual - forecast) / abs(actual) for actual, forecast in pairs]),
        "me": mean(errors),
        "nmse": (rms(errors) / rms([actual - mean(actuals) for actual in actuals])) ** 2,
        "theil_u": rms(errors) / (rms(actuals) + rms(forecasts)),
        "quantile_loss": 2 * mean(pinball_losses) / mean_change(lag=4),
        "coverage_80": mean([row[1] <= actual <= row[-2] for actual, row in quantile_pairs]),
        "coverage_95": mean([row[0] <= actual <= row[-1] for actual, row in quantile_pairs]),
        "scale": mean_change(lag=1),
    }


def test_unweighted_metrics_match_reference_loop_with_missing_actual(panel):
    complete_task, mean, quantiles = panel
    values = complete_task.dataset.values[..., 0].copy()
    values[1, -2] = np.nan
    task = make_task(values, horizon=6, origins=2, season=4)
    model_errors, naive_errors = [], []
    for origin_index, origin in enumerate(task.origins):
        for series, row in enumerate(values):
            history, actual = row[: origin + 1], row[origin + 1 : origin + 7]
            is_observed = ~np.isnan(actual)
            forecast, window_quantiles = (
                mean[origin_index, series, is_observed, 0],
                quantiles[origin_index, series, is_observed, 0],
            )
            model_errors.append(
                compute_expected_errors(history, actual[is_observed], forecast, window_quantiles)
            )
            naive_errors.append(
                compute_expected_errors(
                    history,
                    actual[is_observed],
                    [history[-1]] * is_observed.sum(),
                    window_quantiles,
                )
            )
    expected = pd.DataFrame(model_errors).mean().drop("scale").to_dict()
    rmse, dtw = (
        sum(window[name] / window["scale"] for window in model_errors)
        / sum(window[name] / window["scale"] for window in naive_errors)
        for name in ("rmse", "dtw")
    )
    expected |= {"rdr": 1 - (rmse + dtw) / 2, "rmse_skill": 1 - rmse}
    scores = compute_scores(task, mean, quantiles)
    assert {name: scores[name] for name in FORMAT_1_METRICS} == pytest.approx(expected, rel=1e-10)


def test_mase_and_quantile_loss_agree_with_utilsforecast(panel):
    losses = pytest.importorskip("utilsforecast.losses")
    task, mean, quantiles = panel
    deciles = {
        f"q{level}": index for index, level in enumerate(QUANTILE_LEVELS) if 0.1 <= level <= 0.9
    }
    data = pd.DataFrame(task.dataset.values[..., 0]).stack().rename_axis(["unique_id", "ds"])
    data = data.rename("y").reset_index()
    mase, pinball = [], []
    for origin_index, origin in enumerate(task.origins):
        train = data[data["ds"] <= origin]
        test = data[data["ds"].between(origin + 1, origin + task.horizon)].assign(
            model=mean[origin_index].ravel(),
            **{
                name: quantiles[origin_index, ..., index].ravel() for name, index in deciles.items()
            },
        )
        mase += list(losses.mase(test, ["model"], seasonality=4, train_df=train)["model"])
        levels = np.array(QUANTILE_LEVELS[1:-1])
        scaled = losses.scaled_mqloss(test, {"model": list(deciles)}, levels, 4, train)
        pinball += list(scaled["model"])
    scores = compute_scores(task, mean, quantiles)
    assert scores["mase"] == pytest.approx(np.mean(mase), rel=1e-12)
    assert scores["quantile_loss"] == pytest.approx(2 * np.mean(pinball), rel=1e-12)


def test_window_with_zero_scale_is_excluded_and_counted():
    moving, flat = [1, 3, 2, 4, 6, 5], [5, 5, 5, 5, 7, 9]
    task = make_task([moving, flat], horizon=2)
    panel_scores, single_scores = (
        compute_scores(task, [[5, 5], [0, 0]]),
        compute_scores(make_task(moving, horizon=2), [5, 5]),
    )
    assert (panel_scores["rdr"], panel_scores["mase"]) == (
        single_scores["rdr"],
        single_scores["mase"],
    )
    assert panel_scores["mae"] == (0.5 + 8) / 2
    assert Scorer(task).count_undefined_windows() == {"rdr": 1, "mase": 1}


def test_scaled_scores_of_all_zero_series_are_undefined():
    scores = compute_scores(make_task([0] * 6, horizon=2), [1, 1])
    undefined = {name for name, score in scores.items() if math.isnan(score)}
    assert {"rdr", "rmse_skill", "mase", "mape", "nmse"} <= undefined
    assert (scores["mae"], scores["smape"]) == (1, 200)
