"""Outliers, covariate limits and local time, and their effect on the built-in models."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.model_loading.plugins import load_plugin_spec
from forecasters import History
from forecasters.preprocessing.covariate_limits import CovariateLimits
from forecasters.preprocessing.outliers import OutlierDetector
from forecasters.registry import MODELS
from tests.helpers.data import (
    compute_mae,
    make_backtest_task,
    make_monthly_frame,
    run_model_backtest,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:forecasters")

STATISTICAL_MODELS = ["sarima", "ets", "theta", "mstl"]


def make_noise(length, level=100.0, seed=0):
    return level + np.random.default_rng(seed).normal(0, 2, length)


def find_outlier_steps(values, seasons=(), known=None, training_length=None):
    history = History.from_array(values, 1, seasons)
    if known is not None:
        history = replace(history, known=np.r_[known, 0.0][None, :, None])
    training = replace(history, values=history.values[:, :training_length])
    return np.flatnonzero(OutlierDetector.fit(training).detect(history)).tolist()


@pytest.mark.parametrize("training_length", [40, None])
@pytest.mark.parametrize("factor", [100, 10, 0.01, -10])
@pytest.mark.parametrize("steps", [[0], [30], [70], [71], [9, 30, 65]])
def test_detector_finds_isolated_outliers(steps, factor, training_length):
    values = make_monthly_frame(72)["sales"].to_numpy(copy=True)
    values[[5, 29]] = np.nan
    values[steps] *= factor
    assert find_outlier_steps(values, (12,), training_length=training_length) == steps


def test_detector_finds_outlier_at_origin_after_long_gap():
    values = make_noise(60)
    values[50:59], values[59] = np.nan, 1e4
    assert find_outlier_steps(values) == [59]


@pytest.mark.parametrize("length", [1, 2, 3, 6])
def test_detector_accepts_history_shorter_than_season(length):
    assert find_outlier_steps(make_noise(length), (12,)) == []


def test_detector_finds_outlier_in_constant_series():
    values = np.full(40, 5.0)
    values[[10, 30]] = 6, 500
    assert find_outlier_steps(values) == [30]


@pytest.mark.parametrize(
    ("length", "seasons", "peaks"),
    [
        (36, (12,), [11, 23, 35]),
        (1150, (7, 365.25), [100, 454, 838]),  # a moving holiday
        (400, (), list(range(29, 400, 30))),  # a season that was not declared
    ],
)
def test_detector_keeps_recurring_peaks(length, seasons, peaks):
    values = make_noise(length)
    values[peaks] *= 8
    assert find_outlier_steps(values, seasons) == []
    values[17] *= 100
    assert find_outlier_steps(values, seasons) == [17]


def test_detector_keeps_event_explained_by_covariate():
    values, promotion = make_noise(200), np.zeros(200)
    values[[50, 199]] *= 6
    promotion[[50, 199]] = 1
    assert find_outlier_steps(values, known=promotion) == []
    assert find_outlier_steps(values, known=np.roll(promotion, 20)) == [50, 199]


def test_detector_finds_outlier_far_beyond_effect_of_event():
    promotion = (np.arange(200) % 20 == 5).astype(float)
    values = make_noise(200) + 30 * promotion
    values[105] *= 100
    assert find_outlier_steps(values, known=promotion) == [105]


@pytest.mark.parametrize(("factor", "duration"), [(1.8, 1), (100, 2), (100, 30), (0, 2)])
def test_detector_keeps_level_shift(factor, duration):
    values = make_noise(100)
    values[-duration:] *= factor
    assert find_outlier_steps(values) == []
    assert find_outlier_steps(values, training_length=101 - duration) == []


def test_detector_keeps_intermittent_and_lumpy_demand():
    rng, shape = np.random.default_rng(0), (200, 100)
    intermittent = rng.geometric(0.05, shape) * (rng.random(shape) < 0.1)
    history = History.from_array(np.r_[intermittent, rng.gamma(0.4, 200, shape)], 1, (12,))
    assert not OutlierDetector.fit(history).detect(history).any()


@pytest.mark.parametrize("model_name", [*STATISTICAL_MODELS, "linear"])
def test_forecast_is_robust_to_outliers_in_training_and_at_origin(model_name):
    frame = make_monthly_frame(96)
    clean_task = make_backtest_task(frame, horizon=6, origins=2)
    frame.loc[[70, 89], "sales"] *= 100
    task = make_backtest_task(frame, horizon=6, origins=2)
    expected = run_model_backtest(MODELS[model_name], clean_task).mean
    assert_allclose(run_model_backtest(MODELS[model_name], task).mean, expected, atol=8)
    assert task.actuals[0, 0, -1, 0] == frame.loc[89, "sales"]


def test_baselines_and_plugin_functions_get_raw_history():
    def repeat_last(history, horizon):
        return np.full(horizon, history[-1])

    frame = make_monthly_frame(60)
    frame.loc[47, "sales"] = 1e5
    task = make_backtest_task(frame, horizon=12, origins=1)
    for model in (
        MODELS["naive"],
        MODELS["seasonal-naive"],
        MODELS["drift"],
        load_plugin_spec(repeat_last),
    ):
        assert run_model_backtest(model, task).mean.max() >= 1e5


@pytest.mark.parametrize(
    ("model_name", "role"), [("sarima", "future"), ("linear", "future"), ("linear", "past")]
)
def test_covariate_effect_is_not_extrapolated_far_outside_training_range(model_name, role):
    price = np.full(200, 4.99)
    price[[20, 75, 140]], price[180:] = 4.98, 6.49
    sales = make_noise(200)
    sales[[20, 75, 140]] += 5  # a chance effect, which the model will estimate
    frame = pd.DataFrame({"sales": sales, "price": price})
    task = make_backtest_task(
        frame, time=[], target="sales", horizon=10, origins=3, **{role: "price"}
    )
    assert compute_mae(run_model_backtest(MODELS[model_name], task), task) < 6


def test_covariate_limits_preserve_trend_small_excess_and_gaps():
    steps = np.arange(300.0)
    temperature = np.where(steps < 100, 1, 1.3) * 10 * np.sin(steps)
    covariates = np.column_stack([steps, -steps, np.exp(steps / 300), temperature])[None]
    covariates[0, [50, 250]] = np.nan
    limits = CovariateLimits.fit(covariates, np.ones((1, 100), dtype=bool))
    assert_array_equal(limits.clip(covariates), covariates)
    covariates[0, -1] = 1e6
    assert (limits.clip(covariates)[0, -1] < 600).all()


def make_office_task(start, frequency, horizon, step):
    """Return five weeks of a daily pattern in Berlin time. The UTC offset changes on day 32."""
    start_time = pd.Timestamp(start, tz="Europe/Berlin")
    times = pd.date_range(start_time, start_time + pd.Timedelta(days=35), freq=frequency)
    calls = make_noise(len(times), 200) / 10 + 80 * ((times.hour >= 8) & (times.hour < 17))
    frame = pd.DataFrame({"time": [time.isoformat() for time in times], "calls": calls})
    origin_count = 6 * (len(times) // 35) // step
    return make_backtest_task(frame, horizon=horizon, origins=origin_count, step=step)


@pytest.mark.parametrize("model_name", ["seasonal-naive", "theta", "linear"])
@pytest.mark.parametrize("start", ["2024-02-29", "2024-09-26"])
def test_seasons_follow_local_time_across_daylight_saving_transition(model_name, start):
    task = make_office_task(start, "h", horizon=24, step=1)
    assert np.abs(run_model_backtest(MODELS[model_name], task).mean - task.actuals).max() < 5


@pytest.mark.parametrize("start", ["2024-02-29", "2024-09-26"])
@pytest.mark.parametrize("model_name", ["seasonal-naive", "linear"])
def test_horizon_shorter_than_daylight_saving_shift_follows_local_time(model_name, start):
    task = make_office_task(start, "15min", horizon=2, step=1)
    assert np.abs(run_model_backtest(MODELS[model_name], task).mean - task.actuals).max() < 5
