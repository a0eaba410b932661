import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX

from forecasters.interface import History
from forecasters.statistical.sarima import Sarima
from tests.forecasters.statistical.helpers import compute_random_walk_coverage, fit_and_predict


def make_white_noise(length, seed=0):
    return np.random.default_rng(seed).normal(size=length)


def fit_sarima(history, **settings):
    model = Sarima(**settings)
    model.fit(history, seed=0)
    return model


def test_sarima_with_fixed_orders_matches_statsmodels_at_later_origin():
    differences = lfilter([1, 0, 0, 0, -0.5], [1, -0.6], make_white_noise(220))
    values = lfilter([1], [1, -1, 0, 0, -1, 1], differences)
    training_history = History.from_array(values[:200], 8, (4,))
    model = fit_sarima(training_history, order=[1, 1, 0], seasonal_order=[0, 1, 1])
    actual = model.predict(History.from_array(values, 8, (4,)))
    reference_model = SARIMAX(values[:200], order=(1, 1, 0), seasonal_order=(0, 1, 1, 4))
    expected = reference_model.fit(disp=False).append(values[200:]).get_forecast(8)
    assert model.fit_summary.text == "SARIMA(1,1,0)(0,1,1)[4]"
    assert_allclose(actual.mean.ravel(), expected.predicted_mean, atol=0.05)
    half_width = actual.quantiles[0, :, 0, -1] - actual.mean.ravel()
    small_sample_factor = 1 + 1 / np.sqrt(220)
    assert_allclose(half_width, 1.96 * expected.se_mean * small_sample_factor, rtol=0.03)


@pytest.mark.parametrize(
    ("values", "expected_suffix"),
    [
        (lfilter([1], [1, 0.7], make_white_noise(300)), "SARIMA(1,0,0)"),
        (np.arange(30.0), "SARIMA(0,1,0) with drift"),
        (np.exp(np.cumsum(0.05 + 0.02 * make_white_noise(100, seed=1))), "on logs with drift"),
    ],
)
def test_sarima_identifies_data_generating_process(values, expected_suffix):
    assert fit_sarima(History.from_array(values, 3)).fit_summary.text.endswith(expected_suffix)


def test_sarima_uses_fourier_terms_for_long_fractional_season():
    signal = 10 * np.sin(2 * np.pi * np.arange(260) / 52.18)
    history = History.from_array(signal[:208] + make_white_noise(208), 52, (52.18,))
    model = fit_sarima(history)
    assert "Fourier[52.18]" in model.fit_summary.text
    assert_allclose(model.predict(history).mean.ravel(), signal[208:], atol=1.5)


def test_sarima_forecasts_promotion_despite_missing_constant_and_collinear_covariates():
    promotion = (np.random.default_rng(1).random(106) < 0.3).astype(float)
    promotion[100:] = [0, 1, 0, 0, 1, 1]
    noise_with_gaps = np.where(np.arange(106) % 5 == 0, np.nan, make_white_noise(106, seed=2))
    known = np.column_stack(
        [promotion, 2 * promotion, np.ones(106), noise_with_gaps, np.full(106, np.nan)]
    )
    values = 20 * promotion[:100] + make_white_noise(100)
    history = replace(History.from_array(values, 6), known=known[None])
    assert_allclose(fit_and_predict(Sarima(), history).mean.ravel(), 20 * promotion[100:], atol=2)


def test_sarima_screens_500_covariates():
    known = np.random.default_rng(1).normal(size=(1, 1006, 500))
    signal = 3 * known[0, :, 321]
    history = replace(History.from_array(signal[:1000] + make_white_noise(1000), 6), known=known)
    model = fit_sarima(history)
    assert int(re.search(r"(\d+) of 500 covariates", model.fit_summary.text)[1]) <= 64
    assert_allclose(model.predict(history).mean.ravel(), signal[1000:], atol=1.5)


def test_sarima_80_percent_interval_has_nominal_coverage():
    assert 0.7 < compute_random_walk_coverage(Sarima(), seed=0) < 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": [1, 1]}, "three non-negative integers"),
        ({"log": True}, "above zero"),
        ({"seasonal_order": [0, 1, 1]}, "two cycles"),
    ],
)
def test_sarima_rejects_invalid_setting(settings, message):
    with pytest.raises(ValueError, match=message):
        fit_sarima(History.from_array(make_white_noise(20), 3, (12,)), **settings)


def test_sarima_rejects_differencing_that_leaves_no_observations():
    with pytest.raises(ValueError, match="d = 2 and D = 0 requires more than 2 observations"):
        fit_sarima(History.from_array([3, 4], 3), order=[0, 2, 1])
