"""The statistical models against statsforecast, on 200 evenly spaced monthly M3 series."""

import numpy as np
import pytest

from benchmarks.model_loading.plugins import load_plugin_spec
from benchmarks.runner.fitting import FitSpec, Job, run_job
from benchmarks.scoring.scorer import Scorer
from forecasters.registry import MODELS
from perf.workloads import load_built_in_task

SERIES_COUNT = 200
STATSFORECAST_CLASSES = {"ets": "AutoETS", "theta": "AutoTheta", "sarima": "AutoARIMA"}


def run_backtest(model, task):
    return next(run_job(Job(model, fits=(FitSpec("", task, seed=0),))))


@pytest.fixture(scope="module")
def task():
    full_task = load_built_in_task("competitions", "m3-monthly")
    indices = np.linspace(0, len(full_task.dataset.ids) - 1, SERIES_COUNT).astype(int)
    return full_task.select_series(indices)


@pytest.fixture(scope="module")
def built_in_results():
    """Provide the (seconds, MASE) of each built-in model that has run."""
    return {}


@pytest.mark.parametrize("implementation", ["built-in", "statsforecast"])
@pytest.mark.parametrize("name", STATSFORECAST_CLASSES)
def test_fit_and_forecast(
    time_on_one_core, benchmark, task, name, implementation, built_in_results, ratios
):
    is_built_in = implementation == "built-in"
    if is_built_in:
        model = MODELS[name]
    else:
        model = load_plugin_spec(f"statsforecast:{STATSFORECAST_CLASSES[name]}")
    seconds, result = time_on_one_core(run_backtest, model, task, modules=[model.source.location])
    assert np.isfinite(result.mean).all()

    scorer = Scorer(task)
    mase = scorer.aggregate_scores(scorer.compute_window_errors(result))["mase"]
    benchmark.extra_info["mase"] = mase
    if is_built_in:
        built_in_results[name] = seconds, mase
    elif name in built_in_results:
        built_in_seconds, built_in_mase = built_in_results[name]
        ratios["statsforecast / built-in, time"][name] = seconds / built_in_seconds
        ratios["statsforecast / built-in, MASE"][name] = mase / built_in_mase
