"""`lightgbm` against mlforecast: one fit and one forecast, at the last origin of a panel.

Equal: the history, the numbers of rows, features and trees, and LightGBM's parameters (leaves,
bins, learning rate, feature fraction, one thread). Neither side stops early.

Similar: the features. mlforecast gets the series id, the seasonal phases, and the rolling,
expanding and seasonal means of `lightgbm`; lags replace the features that it cannot express.

Different: `lightgbm` forecasts each step directly, from an initial forecast. mlforecast
forecasts first differences recursively, because its direct mode would train a model per step.
"""

import re
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from benchmarks.runner.fitting import FitSpec, Job, run_job
from benchmarks.scoring.scorer import Scorer
from benchmarks.store.fit_result import BacktestForecasts
from forecasters.interface import FitSummary
from forecasters.registry import MODELS
from forecasters.trees.boosting import build_parameters
from forecasters.trees.context_features import MAX_CATEGORY_COUNT
from forecasters.trees.settings import LightGbmSettings
from forecasters.trees.target_features import (
    CYCLE_COUNTS,
    MEAN_WINDOW_MULTIPLES,
    SHORT_WINDOW,
    compute_level_window,
)
from perf.workloads import load_built_in_task

TREE_COUNT = 100
SUITES_BY_TASK = {"monthly": "core", "daily": "core", "m3-monthly": "competitions"}
MLFORECAST_MODULES = ["lightgbm", "mlforecast"]


class BoostingWorkload(NamedTuple):
    tree_count: int
    row_count: int
    feature_count: int


def run_built_in(model, task):
    return next(run_job(Job(model, fits=(FitSpec("", task, seed=0),))))


def build_frame(history):
    series, steps = np.nonzero(history.observed[..., 0])
    values = history.values[series, steps, 0].astype(np.float32)
    return pd.DataFrame({"unique_id": series, "ds": steps, "y": values})


def make_phase_feature(period):
    def compute_phase(steps):
        return steps % period

    compute_phase.__name__ = f"phase_{period}"  # mlforecast names the column after the function
    return compute_phase


def run_mlforecast(task, workload):
    """Train on a random sample of `workload.row_count` rows. Return the forecast and workload."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import ExpandingMean, RollingMean, SeasonalRollingMean
    from mlforecast.target_transforms import Differences, LocalStandardScaler

    warnings.simplefilter("ignore")
    history = task.get_history(task.origins[0])
    level_window = compute_level_window(history)
    windows = [SHORT_WINDOW, *(multiple * level_window for multiple in MEAN_WINDOW_MULTIPLES)]
    transforms = {1: [ExpandingMean(), *(RollingMean(window, 1) for window in windows)]}
    for period in map(round, history.seasons):
        transforms[period] = [SeasonalRollingMean(period, count, 1) for count in CYCLE_COUNTS]
    phases = [make_phase_feature(period) for period in history.seasons]
    has_id = len(history.values) <= MAX_CATEGORY_COUNT
    static_features = ["unique_id"] if has_id else []
    other_count = len(static_features) + len(phases) + sum(map(len, transforms.values()))
    parameters = build_parameters(LightGbmSettings(), rows_per_observation=1)
    forecaster = MLForecast(
        {"model": LGBMRegressor(n_estimators=workload.tree_count, **parameters)},
        freq=1,
        lags=range(1, workload.feature_count - other_count + 1),
        lag_transforms=transforms,
        date_features=phases,
        target_transforms=[Differences([1]), LocalStandardScaler()],
    )
    matrix, labels = forecaster.preprocess(
        build_frame(history),
        static_features=static_features,
        dropna=False,
        return_X_y=True,
        as_numpy=True,
        validate_data=False,
    )
    rows = np.sort(np.random.default_rng(0).choice(len(labels), workload.row_count, replace=False))
    fit_kwargs = {"categorical_feature": list(range(len(static_features)))}
    forecaster.fit_models(matrix[rows], labels[rows], {"model": fit_kwargs})
    mean = forecaster.predict(history.horizon)["model"].to_numpy(float)
    booster = forecaster.models_["model"].booster_
    actual_workload = BoostingWorkload(booster.num_trees(), len(rows), booster.num_feature())
    return mean.reshape(task.forecast_shape), actual_workload


def compute_mase(task, mean):
    scorer, result = Scorer(task), BacktestForecasts(mean, None, 0.0, FitSummary())
    return scorer.aggregate_scores(scorer.compute_window_errors(result))["mase"]


@pytest.fixture(scope="module", params=SUITES_BY_TASK)
def task(request):
    task = load_built_in_task(SUITES_BY_TASK[request.param], request.param)
    return replace(task, origins=task.origins[-1:])


@pytest.fixture(scope="module")
def built_in_results():
    """Provide the (seconds, MASE, workload) of `lightgbm` on each task that it has run."""
    return {}


def test_built_in(time_on_one_core, benchmark, task, built_in_results):
    observation_count = int(task.get_history(task.origins[0]).observed.sum())
    # mlforecast has one row per observation.
    settings = {"max_trees": TREE_COUNT, "early_stopping": False, "max_rows": observation_count}
    model = replace(MODELS["lightgbm"], settings=settings)
    seconds, result = time_on_one_core(run_built_in, model, task, modules=model.preload_modules)
    counts = re.findall(r"\d+", result.summary.text.replace(",", ""))
    workload, mase = BoostingWorkload(*map(int, counts)), compute_mase(task, result.mean)
    assert workload.tree_count == TREE_COUNT
    benchmark.extra_info.update(workload._asdict(), mase=mase)
    built_in_results[task.name] = seconds, mase, workload


def test_mlforecast(time_on_one_core, benchmark, task, built_in_results, ratios):
    built_in_seconds, built_in_mase, expected_workload = built_in_results[task.name]
    seconds, (mean, workload) = time_on_one_core(
        run_mlforecast, task, expected_workload, modules=MLFORECAST_MODULES
    )
    assert workload == expected_workload
    assert np.isfinite(mean).all()
    benchmark.extra_info["mase"] = mase = compute_mase(task, mean)
    ratios["mlforecast / built-in, time"][task.name] = seconds / built_in_seconds
    ratios["mlforecast / built-in, MASE"][task.name] = mase / built_in_mase
