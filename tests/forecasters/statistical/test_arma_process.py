import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.statespace.sarimax import SARIMAX

from forecasters.statistical.arma import ArmaOrders, build_process

PERIOD = 4


@pytest.fixture(params=[(1, 0, 0, 0), (0, 2, 0, 0), (3, 1, 1, 0), (1, 3, 1, 2)], ids=str)
def orders(request):
    return ArmaOrders(*request.param)


@pytest.fixture(params=[5, 60])  # the seasonal polynomials have degrees above 5
def values(request):
    return np.random.default_rng(0).normal(size=request.param)


@pytest.fixture
def params(orders):
    """Provide a batch of three unconstrained parameter vectors."""
    return np.random.default_rng(1).normal(size=(3, sum(orders)))


def run_kalman_filter(values, orders, params):
    model = SARIMAX(
        values,
        order=(orders.ar, 0, orders.ma),
        seasonal_order=(orders.seasonal_ar, 0, orders.seasonal_ma, PERIOD),
        concentrate_scale=True,
    )
    return model.filter(params, transformed=False, cov_type="none")


def test_batch_log_likelihood_matches_kalman_filter(values, orders, params):
    expected = [run_kalman_filter(values, orders, row).llf for row in params]
    assert_allclose(build_process(params, orders, PERIOD).compute_log_likelihood(values), expected)


def test_forecast_matches_kalman_filter(values, orders, params):
    expected = run_kalman_filter(values, orders, params[0]).forecast(9)
    actual = build_process(params[0], orders, PERIOD).forecast(values, 9)
    assert_allclose(actual, expected, atol=1e-8)


def test_whiten_matches_kalman_filter_in_each_column(values, orders, params):
    matrix = np.column_stack([values, values[::-1]])
    actual = build_process(params[0], orders, PERIOD).whiten(matrix)
    for actual_column, column in zip(actual.T, matrix.T, strict=True):
        results = run_kalman_filter(column, orders, params[0])
        expected = results.standardized_forecasts_error[0] * np.sqrt(results.scale)
        assert_allclose(actual_column, expected, atol=1e-8)
