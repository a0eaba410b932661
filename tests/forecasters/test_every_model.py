"""Properties that every registered model must have."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import benchmarks
from benchmarks.runner.fitting import FitSpec, Job, run_job
from forecasters.interface import StagedForecaster
from forecasters.preprocessing.preprocessor import Preprocessor
from forecasters.registry import DEFAULT_ENSEMBLES, MODELS, WEIGHTED_ENSEMBLE
from tests.forecasters.panel import FRAME, TASK, TASK_OPTIONS, replace_future_values
from tests.helpers.data import compute_mae, run_model_backtest


@cache
def get_reference_result(name, seed):
    return run_model_backtest(MODELS[name], TASK, seed)


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    """Module-scoped, so that the tests of one network share its compiled program."""
    return MODELS[request.param]


@pytest.mark.parametrize("origin_index", [0, 1])
def test_forecast_ignores_values_after_origin(model, origin_index):
    corrupted = run_model_backtest(
        model, replace_future_values(TASK, TASK.origins[origin_index], value=-1e3)
    )
    original, unaffected = get_reference_result(model.name, 0), slice(origin_index + 1)
    assert_array_equal(corrupted.mean[unaffected], original.mean[unaffected])
    if original.quantiles is not None:
        assert_array_equal(corrupted.quantiles[unaffected], original.quantiles[unaffected])
    assert not np.array_equal(corrupted.mean[-1], original.mean[-1])


def test_seed_changes_forecast_only_if_stochastic(model):
    are_equal = np.array_equal(
        get_reference_result(model.name, 0).mean, get_reference_result(model.name, 1).mean
    )
    assert are_equal != model.stochastic


def test_predict_does_not_affect_later_forecasts(model):
    task_without_second_origin = replace(TASK, origins=TASK.origins[::2])
    last_forecast = run_model_backtest(model, task_without_second_origin).mean[-1]
    assert_allclose(
        last_forecast, get_reference_result(model.name, 0).mean[-1], rtol=1e-5, atol=1e-5
    )


def test_runner_matches_fit_and_predict(model):
    forecaster = model.build(model.load_object())
    assert isinstance(forecaster, StagedForecaster) == model.uses_pipeline
    preprocessor = Preprocessor.fit(model.preprocessing, TASK.get_history(TASK.origins[0]))
    histories = [preprocessor.transform(TASK.get_history(origin))[0] for origin in TASK.origins]
    forecaster.fit(histories[0], seed=1)
    expected = [forecaster.predict(history).mean for history in histories]

    # Seed 1 reuses the state that was prepared for seed 0.
    _, result = run_job(Job(model, (FitSpec("", TASK, 0), FitSpec("", TASK, 1))))
    assert result.summary == getattr(forecaster, "fit_summary", result.summary)
    # The batch size affects the rounding of a network's float32 forward pass.
    assert_allclose(result.mean, expected, rtol=1e-5, atol=1e-5)


def test_training_halves_network_error(model):
    if not model.is_network:
        pytest.skip("not a network")
    untrained = run_model_backtest(replace(model, settings={"steps": 0}), TASK)
    assert compute_mae(get_reference_result(model.name, 0), TASK) < compute_mae(untrained, TASK) / 2


def test_network_output_is_independent_of_training_flag(model):
    """Without dropout, one compiled program is used for both training and prediction."""
    if not model.is_network:
        pytest.skip("not a network")
    network = model.build(model.load_object())
    network.prepare(TASK.get_history(TASK.origins[0]))
    keras_model, head = network.model_factory.build()
    past, future, _ = network.training_plan.all_windows.spread(2)
    inputs = [past, future, *(np.ones((len(past), state.shape[1])) for state, _ in head.states)]
    assert_array_equal(
        keras_model(inputs, training=True)[0], keras_model(inputs, training=False)[0]
    )


def select_weighted_ensemble(forecasts, seed):
    rows = forecasts[(forecasts["model"] == WEIGHTED_ENSEMBLE) & (forecasts["seed"] == seed)]
    return rows.filter(regex=r"^(forecast|q0.*)$").reset_index(drop=True)


def test_forecasts_are_independent_of_model_order_jobs_and_resumption(tmp_path):
    options = TASK_OPTIONS | {"out": tmp_path, "quiet": True}
    models = [WEIGHTED_ENSEMBLE, *reversed(MODELS)]
    partial = benchmarks.run(FRAME, models=models, first_seed=1, seeds=1, jobs=1, **options)
    expected_ensemble = select_weighted_ensemble(partial.forecasts, seed=1)
    resumed = benchmarks.run(FRAME, seeds=2, jobs=2, **options)

    stochastic_count = sum(model.stochastic for model in MODELS.values())
    manifest = resumed.run_directory.manifest
    assert (manifest.trained, manifest.reused) == (stochastic_count, len(MODELS))
    assert resumed.failures.empty
    forecasts = resumed.forecasts
    assert set(forecasts["model"]) == {*MODELS, *DEFAULT_ENSEMBLES}
    assert len(expected_ensemble) == np.prod(TASK.forecast_shape)
    assert_frame_equal(select_weighted_ensemble(forecasts, seed=1), expected_ensemble)
    model_forecasts = forecasts[forecasts["model"].isin(list(MODELS))]
    for (name, seed), rows in model_forecasts.groupby(["model", "seed"]):
        expected = get_reference_result(name, int(seed)).mean.swapaxes(2, 3).ravel()
        assert_array_equal(rows["forecast"], expected, err_msg=f"{name}, seed {seed}")
    quantiles = forecasts.filter(regex=r"^q0").to_numpy()
    assert (np.diff(quantiles, axis=1) >= 0).all()  # also fails on NaN
