from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.model_loading.plugins import load_plugin_spec
from benchmarks.runner.fitting import FitSpec, Job, run_job
from forecasters import Forecast
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame, run_model_backtest

TASK = make_backtest_task(make_monthly_frame(), horizon=6, origins=3)


class PlainModel:
    def __init__(self, calls):
        self.calls = calls

    def fit(self, history, seed):
        self.offset = history.values.mean() + seed

    def predict(self, history):
        return Forecast(np.full(history.forecast_shape, history.length + self.offset))


class StagedModel(PlainModel):
    def prepare(self, history):
        self.calls.append("prepare")
        self.mean = history.values.mean()

    def train(self, seed):
        self.calls.append("train")
        self.offset = self.mean + seed

    def make_input(self, history):
        self.calls.append("make_input")
        return np.full(history.forecast_shape, history.length)

    def predict_batch(self, inputs):
        self.calls.append("predict_batch")
        return [Forecast(lengths + self.offset) for lengths in inputs]


def run_fits(model_class, tasks):
    """Return the forecasts of one fit per task, each with another seed, and the method calls."""
    calls = []
    model = replace(load_plugin_spec(model_class), settings={"calls": calls})
    fits = tuple(FitSpec("", task, seed) for seed, task in enumerate(tasks))
    return [result.mean for result in run_job(Job(model, fits))], calls


def test_staged_forecaster_is_prepared_once_for_all_seeds():
    _, calls = run_fits(StagedModel, [TASK, TASK])
    assert calls == ["prepare", *["make_input"] * 3, *["train", "predict_batch"] * 2]


@pytest.mark.parametrize("refit_every", [None, 1, 2])
def test_staged_forecaster_matches_plain_forecaster(refit_every):
    other_task = make_backtest_task(make_monthly_frame(seed=1), horizon=6, origins=3)
    first, second = (replace(task, refit_every=refit_every) for task in (TASK, other_task))
    tasks = [first, first, second]
    expected, _ = run_fits(PlainModel, tasks)
    actual, _ = run_fits(StagedModel, tasks)
    assert_array_equal(actual, expected)


def test_refit_trains_network_at_each_origin():
    model = replace(MODELS["linear"], settings={"steps": 50})
    refitted = run_model_backtest(model, TASK, refit=True).mean[-1]
    last_origin_task = replace(TASK, origins=TASK.origins[-1:])
    assert_array_equal(refitted, run_model_backtest(model, last_origin_task).mean[0])
    assert not np.allclose(refitted, run_model_backtest(model, TASK).mean[-1])
