"""Which models get a calibration fit, and the quantiles of ensembles."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.api.options import build_suite
from benchmarks.data.loading import load_dataset
from benchmarks.experiment.evaluation import plan_backtest
from benchmarks.experiment.experiment import run_fits
from benchmarks.model_loading.resolution import resolve_models
from benchmarks.scoring.ensembles import combine_forecasts
from benchmarks.store.fit_result import BacktestForecasts
from tests.forecasters.panel import FRAME, TASK_OPTIONS

pytestmark = pytest.mark.usefixtures("working_directory")


def plan_evaluation(declared_native=(), **options):
    """Return a suite and its evaluation. `declared_native` models claim to have quantiles."""
    suite = build_suite(FRAME, None, TASK_OPTIONS | {"jobs": 1, "quiet": True} | options)
    model_set = resolve_models(suite)
    for name in declared_native:
        model_set.models[name] = replace(model_set.models[name], has_native_quantiles=True)
    ((name, config),) = suite.tasks.items()
    return suite, plan_backtest(name, load_dataset(config), model_set, suite)


def test_only_point_forecasters_and_their_ensembles_are_calibrated():
    _, evaluation = plan_evaluation(
        models=["bilstm", "seq2seq", "ets", "sarima", "mixed"],
        ensembles={"mixed": {"members": ["theta", "ets"]}},
    )
    assert "average" in evaluation.model_set.ensembles
    calibrated = {name for name, plan in evaluation.model_plans.items() if plan.calibrates}
    assert calibrated == {"naive", "seasonal-naive", "pipeline-only", "theta", "ets"}


def test_model_without_its_declared_quantiles_gets_a_calibration_fit():
    def load_quantiles(declared_native):
        suite, evaluation = plan_evaluation(
            declared_native, models=["mixed"], ensembles={"mixed": {"members": ["drift", "ets"]}}
        )
        assert evaluation.calibration_task is not None
        assert evaluation.model_plans["ets"].calibrates != bool(declared_native)
        results = dict(evaluation.iter_results(run_fits(suite, [evaluation])))
        return [results[name][0].quantiles for name in ("drift", "mixed")]

    assert_array_equal(load_quantiles(["drift"]), load_quantiles([]))


def make_member(point, half_width):
    offsets = np.array([-half_width, 0, half_width])
    return BacktestForecasts(np.array([point]), np.array([point + offsets]))


@pytest.mark.parametrize(("method", "expected"), [("mean", [2, 4, 6]), ("median", [0, 2, 4])])
def test_ensemble_quantiles_have_the_mean_offsets_of_its_members(method, expected):
    members = {"a": make_member(1.0, 1), "b": make_member(2.0, 2), "c": make_member(9.0, 3)}
    ensemble = combine_forecasts(members, method)
    assert_allclose(ensemble.mean, expected[1])
    assert_allclose(ensemble.quantiles, [expected])


def test_ensemble_has_no_quantiles_if_a_member_has_none():
    members = {"a": make_member(1.0, 1), "b": BacktestForecasts(np.array([2.0]))}
    assert combine_forecasts(members).quantiles is None
