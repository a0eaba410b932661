import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchmarks
from benchmarks.data.splitting import build_calibration_task
from benchmarks.scoring.calibration import QuantileCalibrator
from benchmarks.scoring.scale import compute_change_scale
from forecasters import Forecast
from forecasters.interface import QUANTILE_LEVELS
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame, run_model_backtest

INTERVAL_COLUMNS = {"lo95": "q0.025", "lo80": "q0.1", "hi80": "q0.9", "hi95": "q0.975"}


def make_frame(values, frequency="D"):
    times = pd.date_range("2020-01-06", periods=len(values), freq=frequency)
    return pd.DataFrame({"date": times, "y": values})


def compute_quantiles(task, model="naive"):
    tasks = [build_calibration_task(task), task]
    results = [source and run_model_backtest(MODELS[model], source) for source in tasks]
    return QuantileCalibrator(task, tasks).add_quantiles(results[1], results).quantiles


def test_coverage_recovers_after_a_volatile_calibration_period():
    noise = np.random.default_rng(0).normal(size=24 * 400)
    noise[: 24 * 100] *= 3
    task = make_backtest_task(make_frame(100 + noise, "h"), horizon=24, origins=300)

    quantiles = compute_quantiles(task)

    is_covered = (quantiles[..., 1] <= task.actuals) & (task.actuals <= quantiles[..., -2])
    assert is_covered[:10].mean() > 0.95
    assert is_covered[60:].mean() == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("step", [1, 5, 9])
def test_quantiles_ignore_values_after_their_origin(step):
    values = 100 + np.random.default_rng(0).normal(size=900).cumsum()
    options = {"horizon": 5, "origins": 60, "step": step}
    task = make_backtest_task(make_frame(values), **options)
    values[task.origins[40] + 1 :] *= 3

    actual = compute_quantiles(make_backtest_task(make_frame(values), **options))

    expected = compute_quantiles(task)
    assert_allclose(actual[:41], expected[:41], rtol=1e-12)
    assert not np.allclose(np.ptp(actual[-1], axis=-1), np.ptp(expected[-1], axis=-1))


def test_future_intervals_equal_the_backtest_intervals_of_the_next_origin(working_directory):
    options = {"horizon": 6, "first_origin": "2020-12-01", "models": ["drift"]}
    forecast_result = benchmarks.forecast(make_monthly_frame(126)[:120], **options)

    forecasts = benchmarks.run(make_monthly_frame(126), name="later", **options).forecasts

    expected = forecasts.query("model == @forecast_result.winner").tail(6)
    assert_allclose(
        forecast_result.future[list(INTERVAL_COLUMNS)], expected[[*INTERVAL_COLUMNS.values()]]
    )


def test_intervals_of_a_seed_do_not_depend_on_other_seeds(working_directory):
    options = {"horizon": 6, "models": ["noisy-naive"]}
    query = "model == 'noisy-naive' and seed == 2"
    expected = benchmarks.run(make_monthly_frame(), seeds=3, **options).forecasts.query(query)

    result = benchmarks.run(make_monthly_frame(), seeds=1, first_seed=2, **options)

    actual = result.forecasts.query(query)
    assert len(actual) == 18
    assert_allclose(actual.filter(regex="^q"), expected.filter(regex="^q"), rtol=0)


def test_forecast_averages_model_quantiles_over_seeds(working_directory):
    true_values = make_monthly_frame(66)["sales"].to_numpy()

    class OwnQuantiles:
        def fit(self, history, seed):
            self.offsets = (np.array(QUANTILE_LEVELS) - 0.5) * (90 + 10 * seed)

        def predict(self, history):
            mean = true_values[None, history.length : history.length + history.horizon, None]
            return Forecast(mean, mean[..., None] + self.offsets)

    future = benchmarks.forecast(
        make_monthly_frame(), horizon=6, seeds=3, models=[OwnQuantiles]
    ).future

    assert_allclose(future["hi80"] - future["lo80"], 80)


@pytest.mark.parametrize("model", ["naive", "seasonal-naive"])
@pytest.mark.parametrize("outlier_indices", [[10], [62], [83], [90], [95], [50, 90]])
def test_gross_outliers_do_not_change_the_interval_width(model, outlier_indices):
    def compute_last_width(frame):
        quantiles = compute_quantiles(make_backtest_task(frame, horizon=12), model)
        return np.ptp(quantiles[-1], axis=-1).mean()

    frame = make_monthly_frame(132)
    expected = compute_last_width(frame)
    frame.loc[outlier_indices, "sales"] *= 100

    actual = compute_last_width(frame)

    assert actual == pytest.approx(expected, rel=0.25)


def test_sparse_series_has_intervals_and_scaled_scores(working_directory):
    frame = make_frame(np.random.default_rng(0).normal(100, 20, size=400))
    frame = frame[frame["date"].dt.day_of_week.isin([0, 3])]

    forecast_result = benchmarks.forecast(frame, horizon=14, models=[])

    assert (
        (forecast_result.future["hi80"] - forecast_result.future["forecast"]).between(25, 50).all()
    )
    assert forecast_result.backtest.scores[["rdr", "mase"]].notna().all(axis=None)


def test_quarterly_series_in_a_monthly_panel_has_nominal_coverage():
    walks = 500 + np.random.default_rng(0).normal(size=(200, 96)).cumsum(axis=1)
    walks[::2, np.arange(96) % 3 != 2] = np.nan
    frame = pd.concat(
        make_frame(walk, "MS").assign(id=f"s{index:03}") for index, walk in enumerate(walks)
    )
    task = make_backtest_task(frame.dropna(), horizon=6)

    quantiles = compute_quantiles(task)[:, ::2]

    actuals = task.actuals[:, ::2]
    is_covered = (quantiles[..., 1] <= actuals) & (actuals <= quantiles[..., -2])
    assert is_covered[np.isfinite(actuals)].mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("lag", [1, 2, 3])
def test_change_scale_uses_consecutive_observations_of_one_phase(lag):
    values = np.array([0, 1, np.nan, 3, 6, np.nan, np.nan, 10, 15, 21, 28, 28, 0, 0])
    task = make_backtest_task(make_frame(values, "MS"), horizon=1, origins=3)

    actual = compute_change_scale(task, lag).ravel()

    series = pd.Series(values).dropna()
    changes = series.groupby(series.index % lag).diff().abs()
    assert_allclose(actual, [changes.loc[:origin].mean() for origin in task.origins])
