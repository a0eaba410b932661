"""Behavior shared by all subclasses of LocalForecaster."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import benchmarks
from forecasters.interface import History
from forecasters.statistical.ets import Ets
from forecasters.statistical.mstl import Mstl
from forecasters.statistical.sarima import Sarima
from forecasters.statistical.theta import Theta
from tests.forecasters.statistical.helpers import fit_and_predict
from tests.helpers.data import make_monthly_frame

pytestmark = pytest.mark.filterwarnings("error")

STEPS = np.arange(64)
SIGNAL = 100 + 0.5 * STEPS + np.resize([12, -4, -14, 6], 64)
SALES = SIGNAL + np.random.default_rng(0).normal(size=64)
EDGE_CASES = {
    "three points": [4, 6, 5],
    "six points": SALES[:6],
    "two cycles": SALES[:8],
    "negative": -SALES[:24],
    "intermittent": np.random.default_rng(1).poisson(0.3, 24),
    "mostly gaps": [4, *[np.nan] * 20, 6, np.nan, 5, np.nan],
}


@pytest.fixture(params=[Sarima, Ets, Theta, Mstl])
def model(request):
    return request.param()


def make_quarterly_history(values):
    return History.from_array(values, horizon=4, seasons=(4,))


def forecast_quarterly(model, values):
    return fit_and_predict(model, make_quarterly_history(values))


def test_forecast_continues_trend_and_season_across_leading_inner_and_trailing_gaps(model):
    values = SALES[:60].copy()
    values[:5] = values[30:33] = values[-3:] = np.nan
    assert_allclose(forecast_quarterly(model, values).mean.ravel(), SIGNAL[60:], atol=4)


def test_predict_at_later_origin_follows_level_shift_without_mutating_model(model):
    values = SALES + 3 * np.random.default_rng(2).normal(size=64).cumsum()
    shifted_values = np.where(STEPS > 45, values + 50, values)
    model.fit(make_quarterly_history(values[:41]), seed=0)
    fitted_state = pickle.dumps(model)
    forecast = model.predict(make_quarterly_history(values))
    shifted_forecast = model.predict(make_quarterly_history(shifted_values))
    assert 25 < (shifted_forecast.mean - forecast.mean)[0, 0, 0] < 75
    assert pickle.dumps(model) == fitted_state


def test_predict_keeps_seasonal_phase_at_later_origin_after_gap(model):
    model.fit(make_quarterly_history(SALES[:41]), seed=0)
    values = SALES[:59].copy()
    values[41:44] = np.nan
    forecast = model.predict(make_quarterly_history(values))
    assert_allclose(forecast.mean.ravel(), SIGNAL[59:63], atol=4)


def test_panel_forecast_equals_univariate_forecast(model):
    values = np.random.default_rng(3).normal(size=(2, 15, 2)).cumsum(axis=1)
    panel = replace(
        History.from_array(values[..., 0], horizon=4), values=values, targets=("a", "b")
    )
    actual = fit_and_predict(model, panel).mean[1, :, 0]
    expected = fit_and_predict(model, History.from_array(values[1, :, 0], horizon=4)).mean.ravel()
    assert_array_equal(actual, expected)


@pytest.mark.parametrize("case", EDGE_CASES)
def test_edge_case_forecast_stays_near_observed_range(model, case):
    minimum, maximum = np.nanmin(EDGE_CASES[case]), np.nanmax(EDGE_CASES[case])
    forecast = forecast_quarterly(model, EDGE_CASES[case])
    assert np.all(np.abs(forecast.mean - (minimum + maximum) / 2) < 1.5 * (maximum - minimum))
    assert (forecast.quantiles is not None) == isinstance(model, Sarima | Ets)
    if forecast.quantiles is not None:
        assert np.isfinite(forecast.quantiles).all()
        assert np.all(np.diff(forecast.quantiles) >= 0)


@pytest.mark.parametrize("level", [0, 5])
def test_constant_series_forecast_is_constant_and_follows_later_level_shift(model, level):
    assert_allclose(forecast_quarterly(model, [level] * 20).mean, level, atol=1e-9)
    shifted_history = make_quarterly_history([level] * 20 + [9] * 20)
    assert_allclose(model.predict(shifted_history).mean, 9, atol=0.1)


def test_forecast_is_scale_equivariant(model):
    small_scale_mean, large_scale_mean = (
        forecast_quarterly(model, SALES[:24] * scale).mean / scale for scale in (1e-9, 1e12)
    )
    assert_allclose(small_scale_mean, large_scale_mean, rtol=0.01)


@pytest.mark.parametrize("model", [Sarima(log=True), Mstl(log=True), Ets(season="M"), Theta()])
def test_multiplicative_model_accepts_nonpositive_values_after_training(model):
    model.fit(make_quarterly_history(SALES[:40]), seed=0)
    values = SALES[:60].copy()
    values[[55, 58]] = -30, 0
    assert np.all(np.abs(model.predict(make_quarterly_history(values)).mean - 100) < 100)


def test_lumpy_series_forecast_is_below_twice_its_maximum(model):
    for seed in range(6):
        values = np.random.default_rng(seed).gamma(0.5, 150, 30)
        values[[5, 17, 29]] = 0.2, 0.05, 300  # a year-over-year ratio of 6,000 at the origin
        forecast = fit_and_predict(model, History.from_array(values, 6, (12,)))
        assert forecast.mean.max() < 2 * values.max()
        assert forecast.quantiles is None or forecast.quantiles.max() < 3 * values.max()


def test_max_points_limits_training_to_last_steps(model):
    actual = forecast_quarterly(type(model)(max_points=12), SALES).mean
    assert_array_equal(actual, forecast_quarterly(model, SALES[-12:]).mean)


@pytest.mark.usefixtures("working_directory")
def test_panel_run_summary_reports_modal_form_over_all_shards():
    seasonal = make_monthly_frame()
    white_noise = seasonal.assign(sales=np.random.default_rng(0).normal(100, 2, len(seasonal)))
    panel = pd.concat([white_noise.assign(id="a"), *(seasonal.assign(id=name) for name in "bc")])
    result = benchmarks.run(panel, horizon=6, origins=1, models=["theta"], jobs=1)
    fits_by_model = {record.name: record.fits for record in result.run_directory.manifest.models}
    assert fits_by_model["theta"] == {"data": "Theta, multiplicative season [12] (2 of 3 series)"}
