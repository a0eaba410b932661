"""End-to-end behavior of trained networks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from forecasters import History, UnsuitableError
from forecasters.interface import QUANTILE_LEVELS
from forecasters.neural.heads import apply_output_layer
from forecasters.registry import MODELS
from tests.forecasters.neural.factories import make_custom_network, make_monthly_task, make_network
from tests.helpers.data import (
    compute_mae,
    make_backtest_task,
    make_monthly_frame,
    run_model_backtest,
)


def compute_backtest_mae(model, task):
    return compute_mae(run_model_backtest(model, task), task)


def fit_network(model, history):
    forecaster = model.build(model.load_object())
    forecaster.fit(history, seed=0)
    return forecaster


def make_sales_task(sales):
    return make_backtest_task(make_monthly_frame(36).assign(sales=sales), horizon=6)


@pytest.mark.parametrize("role", ["past", "future"])
def test_informative_covariate_halves_error(role):
    """The past covariate leads the target by three steps; the future one is contemporaneous."""
    signal, noise = np.random.default_rng(0).normal(size=(2, 403))
    covariate = signal[3:] if role == "past" else signal[:-3]
    frame = pd.DataFrame({"y": 10 * signal[:-3] + noise[3:], "x": covariate})
    options = {"time": [], "target": "y", "horizon": 3, "origins": 20}
    without_covariate = make_backtest_task(frame, **options)
    with_covariate = make_backtest_task(frame, **options, **{role: "x"})

    baseline_mae = compute_backtest_mae(MODELS["lstm"], without_covariate)
    assert compute_backtest_mae(MODELS["lstm"], with_covariate) < baseline_mae / 2


def test_decomposed_forecast_halves_seasonal_naive_error():
    model, task = make_network("linear", pipeline={"decompose": True}), make_monthly_task(120)
    baseline_mae = compute_backtest_mae(MODELS["seasonal-naive"], task)
    assert compute_backtest_mae(model, task) < baseline_mae / 2


@pytest.mark.parametrize("name", ["linear", "sarima", "ets", "theta", "mstl"])
@pytest.mark.parametrize("factor", [1e-9, 1e12])
def test_forecast_is_scale_equivariant(name, factor):
    sales = make_monthly_frame(36)["sales"]
    expected = run_model_backtest(MODELS[name], make_sales_task(sales)).mean * factor
    actual = run_model_backtest(MODELS[name], make_sales_task(sales * factor)).mean
    assert_allclose(actual, expected, rtol=0.02)


@pytest.mark.parametrize("name", ["linear", "mdn-bilstm"])
@pytest.mark.parametrize("value", [0.0, 5.0, -3.0, 1e-9])
def test_constant_series_is_forecast_exactly(name, value):
    forecasts = run_model_backtest(MODELS[name], make_sales_task(value)).mean
    assert_allclose(forecasts, value, rtol=1e-9, atol=1e-30)


def test_intermittent_forecast_stays_within_observed_range():
    demand = np.random.default_rng(0).poisson(0.3, 36) * 4.0
    forecasts = run_model_backtest(MODELS["linear"], make_sales_task(demand)).mean
    assert 0 <= forecasts.min() <= forecasts.max() <= demand.max()


def test_refit_equals_independent_fit_at_each_origin():
    model, task = MODELS["linear"], make_monthly_task(origins=2)
    expected = [
        run_model_backtest(model, replace(task, origins=(origin,))).mean[0]
        for origin in task.origins
    ]

    assert_array_equal(run_model_backtest(model, task, refit=True).mean, expected)
    assert not np.allclose(run_model_backtest(model, task).mean[-1], expected[-1])


def test_product_of_known_covariates_is_learned_by_nonlinear_network_only():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 2000))
    frame = pd.DataFrame({"y": first * second + 0.1 * noise, "a": first, "b": second})
    task = make_backtest_task(frame, time=[], target="y", future="a,b", horizon=2, origins=100)

    linear_mae = compute_backtest_mae(MODELS["linear"], task)
    assert compute_backtest_mae(make_network("lstm", steps=1000), task) < linear_mae / 2


def test_quantiles_widen_with_known_covariate():
    generator = np.random.default_rng(0)
    is_volatile = generator.random(3000) < 0.3
    values = generator.normal(0, np.where(is_volatile, 4, 1))
    frame = pd.DataFrame({"y": values, "event": is_volatile.astype(float)})
    task = make_backtest_task(frame, time=[], target="y", future="event", horizon=2, origins=300)

    quantiles = run_model_backtest(MODELS["lstm"], task).quantiles[:, 0, :, 0]

    is_covered = (quantiles[..., 1] <= values[task.steps]) & (
        values[task.steps] <= quantiles[..., 9]
    )
    is_event = is_volatile[task.steps]
    assert_allclose([is_covered[is_event].mean(), is_covered[~is_event].mean()], 0.8, atol=0.08)


def make_skewed_values(nonzero_fraction):
    generator, shape = np.random.default_rng(0), (30, 300)
    return generator.lognormal(0, 1, shape) * (generator.random(shape) < nonzero_fraction)


@pytest.mark.parametrize("name", ["linear", "mdn-bilstm"])
@pytest.mark.parametrize("nonzero_fraction", [1.0, 0.2], ids=["skewed", "intermittent"])
def test_point_forecast_is_unbiased(name, nonzero_fraction):
    values = make_skewed_values(nonzero_fraction)
    forecaster = fit_network(make_network(name), History.from_array(values, horizon=7))

    histories = [History.from_array(values[:, :end], horizon=7) for end in range(20, 294, 7)]
    forecasts = [forecaster.predict(history).mean for history in histories]
    assert_allclose(np.mean(forecasts), values.mean(), rtol=0.04)  # the median is 39% or 100% lower


def test_head_without_quantiles_is_unbiased_in_logs():
    def build_network(past, future, spec):
        return apply_output_layer(future, spec.targets, spec)

    values = make_skewed_values(nonzero_fraction=1.0)
    history = History.from_array(values, horizon=7)
    forecaster = fit_network(make_custom_network(build_network), history)

    assert_allclose(forecaster.predict(history).mean.mean(), values.mean(), rtol=0.1)


def test_point_quantile_replaces_mean_of_its_target_only():
    frame = pd.DataFrame(make_skewed_values(nonzero_fraction=1.0)[:2].T, columns=["a", "b"])
    task = make_backtest_task(frame, time=[], target="a,b", horizon=3)
    expected = run_model_backtest(MODELS["linear"], task)

    model = make_network("linear", pipeline={"b": {"point_quantile": 0.45}})
    actual = run_model_backtest(model, task)

    neighbors = [QUANTILE_LEVELS.index(0.4), QUANTILE_LEVELS.index(0.5)]
    assert_allclose(actual.mean[..., 1], expected.quantiles[..., 1, neighbors].mean(axis=-1))
    assert_array_equal(actual.mean[..., 0], expected.mean[..., 0])
    assert_array_equal(actual.quantiles, expected.quantiles)


@pytest.mark.parametrize("pipeline", [{}, {"point_quantile": 0.45}])
def test_point_batch_equals_point_forecasts_of_full_batch(pipeline):
    history = History.from_array(make_skewed_values(nonzero_fraction=1.0), horizon=7)
    forecaster = fit_network(make_network("linear", steps=25, pipeline=pipeline), history)
    inputs = [forecaster.make_input(history)]

    [actual], [expected] = forecaster.predict_point_batch(inputs), forecaster.predict_batch(inputs)

    assert_array_equal(actual.mean, expected.mean)
    assert (actual.quantiles is None) == (not pipeline)


def test_point_quantile_is_refused_without_quantiles():
    model = make_network("linear", pipeline={"point_quantile": 0.5, "decompose": True})
    with pytest.raises(UnsuitableError, match="`point_quantile` needs a head with quantiles"):
        fit_network(model, History.from_array(np.arange(40.0), horizon=3))


@pytest.mark.parametrize(("name", "dtype"), [("linear", float), ("dlinear", str)])
def test_static_attribute_predicts_what_short_history_does_not(name, dtype):
    """The attribute is the sign of a drift, which noise hides in 12 observations."""
    generator = np.random.default_rng(0)
    drifts = generator.choice([-0.4, 0.4], 300)
    values = generator.normal(drifts[:, None], 1, (300, 16)).cumsum(axis=1)
    expected = values[:, 11] + 4 * drifts
    history = History.from_array(values[:, :12], horizon=4)
    history = replace(history, static={"group": drifts.astype(dtype)})

    def compute_error(**pipeline):
        forecast = fit_network(make_network(name, pipeline=pipeline), history).predict(history)
        return np.abs(forecast.mean[:, -1, 0] - expected).mean()

    assert compute_error() < 0.8 * compute_error(static=False)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"values": np.ones((1, 40, 251)), "targets": ("y",) * 251}, "251 targets exceed"),
        ({"past": np.ones((1, 40, 200)), "known": np.ones((1, 43, 51))}, "251 covariates exceed"),
    ],
)
def test_input_past_size_limit_is_refused(columns, message):
    history = replace(History.from_array(np.arange(40.0), horizon=3), **columns)
    with pytest.raises(UnsuitableError, match=message):
        fit_network(MODELS["linear"], history)


def test_differenced_target_has_quantiles_that_widen_with_lead_time():
    model = make_network("linear", pipeline={"difference": 1})
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    task = make_backtest_task(pd.DataFrame({"y": walk}), time=[], horizon=9)

    quantiles = run_model_backtest(model, task).quantiles

    widths = (quantiles[..., 9] - quantiles[..., 1]).mean(axis=(0, 1, 3))
    assert_allclose(widths[[0, -1]], 2 * 1.28 * np.array([1, 3]), rtol=0.35)


def test_series_that_was_constant_in_training_gets_intervals_once_it_varies():
    values = np.random.default_rng(0).normal(1000, 100, (2, 120))
    values[1, :60] = 0
    forecaster = fit_network(MODELS["linear"], History.from_array(values[:, :60], horizon=3))

    forecast = forecaster.predict(History.from_array(values, horizon=3))

    widths = forecast.quantiles[..., 9] - forecast.quantiles[..., 1]
    assert_allclose(widths[1], 2 * 1.28 * 100, rtol=0.6)
    assert_allclose(forecast.mean[1], 1000, atol=300)


def test_builder_receives_shared_setting_that_its_signature_names():
    def build_network(past, future, spec, weight_decay=0.0):
        return weight_decay

    forecaster = make_custom_network(build_network, weight_decay=0.3, units=4).build(build_network)
    assert forecaster.builder_kwargs == {"weight_decay": 0.3}
