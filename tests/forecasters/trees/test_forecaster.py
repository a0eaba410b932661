import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import benchmarks
from forecasters import History
from forecasters.trees import boosting, forecaster
from forecasters.trees.forecaster import LightGbm
from tests.forecasters.panel import TASK
from tests.helpers.data import make_monthly_frame

HISTORY = TASK.get_history(TASK.origins[0])


def make_noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def compute_forecast(history, **settings):
    model = LightGbm(**settings)
    model.fit(history, seed=0)
    return model.predict(history).mean


def test_forecast_follows_trend_and_season_beyond_training_range():
    steps = np.arange(132)
    signal = -50 + 2 * steps + 10 * np.sin(2 * np.pi * steps / 12)
    history = History.from_array(signal[:120] + 0.3 * make_noise(120), 12, (12,))
    assert_allclose(compute_forecast(history).ravel(), signal[120:], atol=2)


def test_forecast_of_random_walks_stays_near_last_value():
    values = make_noise(20, 300).cumsum(axis=1)
    deviations = compute_forecast(History.from_array(values, 10))[:, -1, 0] - values[:, -1]
    assert np.abs(deviations).mean() < 0.2 * np.sqrt(10)


def test_trees_learn_nonlinear_dynamics():
    values = [0.3]
    for _ in range(1000):
        values.append(3.9 * values[-1] * (1 - values[-1]))  # the logistic map
    panel = np.reshape(values[1:], (10, 100))
    history = History.from_array(panel[:, :-1], 1)
    error, error_without_trees = (
        np.abs(compute_forecast(history, max_trees=count).ravel() - panel[:, -1]).mean()
        for count in (300, 0)
    )
    assert error < error_without_trees / 4


def test_forecast_of_intermittent_demand_is_unbiased():
    rates = np.geomspace(0.1, 1, 100)
    values = np.random.default_rng(0).poisson(rates[:, None], (100, 200))
    mean = compute_forecast(History.from_array(values, 7, (7,)), max_rows=20_000)
    assert mean.mean() == pytest.approx(rates.mean(), rel=0.05)


def test_price_effect_is_learned_across_price_levels():
    is_discounted = np.random.default_rng(1).random((30, 107)) < 0.15
    prices = np.geomspace(1, 1000, 30)[:, None] * np.where(is_discounted, 0.8, 1)
    signal = 20 + 10.0 * is_discounted
    history = History.from_array(signal[:, :100] + make_noise(30, 100), 7)
    mean = compute_forecast(replace(history, known=prices[..., None]))
    assert np.abs(mean[..., 0] - signal[:, 100:]).mean() < 1


def test_leading_past_covariate_is_used():
    covariate = make_noise(10, 203)
    values = 5 * covariate[:, :200] + make_noise(10, 200, seed=1)  # lags `past` by three steps
    history = replace(History.from_array(values, 3), past=covariate[:, 3:, None])
    errors = compute_forecast(history)[..., 0] - 5 * covariate[:, 200:]
    assert np.abs(errors).mean() < 1.5


@pytest.mark.parametrize("attribute_values", [["north", "south"], [1.0, 2.0]])
def test_static_attribute_determines_response_to_first_event(attribute_values):
    groups = np.arange(1050) % 2
    is_event = np.arange(21) == np.arange(1050)[:, None] % 21  # one event per series
    signal = 50 + np.where(groups, 5, -5)[:, None] * is_event
    history = replace(
        History.from_array(signal[:, :20] + make_noise(1050, 20), 1),
        known=is_event[..., None].astype(float),
        static={"region": np.array(attribute_values)[groups]},
    )
    errors = compute_forecast(history).ravel() - signal[:, 20]
    assert np.abs(errors[is_event[:, 20]]).mean() < 1.5  # 5 without the attribute


def test_relevant_covariate_is_selected_among_500():
    known = make_noise(1, 405, 500)
    signal = 5 * known[0, :, 321]
    history = replace(History.from_array(signal[:400] + make_noise(400, seed=1), 5), known=known)
    model = LightGbm()
    model.fit(history, seed=0)
    assert model.fit_summary.text.endswith("with 24 of 500 covariates")
    errors = model.predict(history).mean.ravel() - signal[400:]
    assert np.abs(errors).mean() < np.abs(signal[400:]).mean() / 3


def test_each_of_many_targets_keeps_its_level_and_scale():
    scales = np.geomspace(1e-6, 1e9, 1200)
    values = (10 + 0.1 * make_noise(1, 40, 1200)) * scales
    history = replace(History.from_array(np.zeros(40), 3), values=values)
    assert_allclose(compute_forecast(history, max_rows=5000) / scales, 10, rtol=0.02)


@pytest.mark.parametrize(
    ("values", "expected"),
    [([5], 5), ([5, 6], 6), ([0.1] * 50, 0.1), ([0] * 50, 0), ([np.nan, 3, np.nan, np.nan], 3)],
)
def test_history_without_training_rows_repeats_last_value(values, expected):
    assert_array_equal(compute_forecast(History.from_array(values, 4, (7,))), expected)


def test_season_is_forecast_despite_gaps_and_horizon_longer_than_history():
    signal = 10.0 * (np.arange(260) % 7)
    values = signal[:100] + 0.1 * make_noise(100)
    values[np.random.default_rng(1).random(100) < 0.2] = np.nan
    errors = compute_forecast(History.from_array(values, 160, (7,))).ravel() - signal[100:]
    assert np.abs(errors).mean() < 3


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (boosting, "FIXED_PARAMETERS", boosting.FIXED_PARAMETERS | {"num_threads": 2}),
        (forecaster, "PREDICTION_BATCH_SIZE", 3),
    ],
    ids=["threads", "batch size"],
)
def test_forecast_is_independent_of_execution(monkeypatch, module, name, value):
    expected = compute_forecast(HISTORY, max_trees=10)
    monkeypatch.setattr(module, name, value)
    assert_array_equal(compute_forecast(HISTORY, max_trees=10), expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"learning_rate": 0.3},
        {"num_leaves": 2},
        {"min_data_in_leaf": 5},
        {"feature_fraction": 1.0},
        {"lambda_l2": 100.0},
        {"extra_trees": True},
        {"lags": 12},
        {"max_rows": 500},
        {"max_covariates": 0},
        {"sampling_seed": 1},
    ],
    ids=str,
)
def test_setting_changes_forecast(settings):
    forecast = compute_forecast(HISTORY, max_trees=10, **settings)
    assert not np.allclose(forecast, compute_forecast(HISTORY, max_trees=10))


def test_early_stopping_limits_trees_on_noise():
    history = History.from_array(make_noise(5, 200), 2)
    stopped, fixed = LightGbm(max_trees=60), LightGbm(max_trees=60, early_stopping=False)
    stopped.fit(history, seed=0)
    fixed.fit(history, seed=0)
    assert stopped.trees.tree_count < 20
    assert fixed.trees.tree_count == 60


@pytest.mark.parametrize(
    ("model", "key", "value"),
    [("lightgbm", "num_leaves", 1), ("croston", "alpha", 2), ("moving-average", "window", 0)],
)
def test_invalid_setting_is_rejected_before_training(working_directory, model, key, value):
    with pytest.raises(benchmarks.InputError, match=rf"settings\.{model}.*{key}.*{value}"):
        benchmarks.run(make_monthly_frame(), horizon=3, settings={model: {key: value}})


@pytest.mark.parametrize("options", [[], ["--trials", "2"]])
def test_missing_openmp_runtime_fails_only_lightgbm(working_directory, options):
    Path("broken").mkdir()
    Path("broken/lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open')")
    make_monthly_frame().to_csv("sales.csv", index=False)
    arguments = "run --data sales.csv --horizon 3 --jobs 1 --models lightgbm,weighted-ensemble"
    import_path = [working_directory / "broken", Path(benchmarks.__file__).parents[1]]
    process = subprocess.run(
        [sys.executable, "-m", "benchmarks", *arguments.split(), *options],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, import_path))},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 1, process.stderr
    failures = pd.read_csv("results/sales/scores.csv").query("status != 'ok'")
    assert failures["model"].tolist() == ["lightgbm"]
    assert "apt-get install libgomp1" in failures["reason"].item()
