"""`--train-end`: a validation period between the training data and the first origin."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import benchmarks
from benchmarks.data.splitting import build_calibration_task
from benchmarks.model_loading.plugins import load_plugin_spec
from benchmarks.runner.fitting import ModelRunner
from forecasters.preprocessing.local_time import convert_to_local_time
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame, run_model_backtest

FRAME = make_monthly_frame(120)
SPLIT = {"horizon": 6, "train_end": "2020-12-01", "first_origin": "2023-06-01"}  # indices 71, 101
TASK = make_backtest_task(FRAME, **SPLIT)
OPTIONS = {"models": ["drift"], "jobs": 1, "quiet": True}


class HistoryRecorder:
    def fit(self, history, seed):
        self.history = history

    def predict(self, history):
        return np.zeros(history.forecast_shape)


class ValidatingRecorder(HistoryRecorder):
    uses_validation = True


def fit_model(model, task):
    forecaster, _ = ModelRunner(model).run(task, task.origins, seed=0)
    return forecaster


def replace_validation_values(task):
    values = task.dataset.values.copy()
    values[:, 72:102] *= 1.1
    return replace(task, dataset=replace(task.dataset, values=values))


def test_plugin_is_fitted_on_copy_that_ends_at_train_end():
    history = fit_model(load_plugin_spec(HistoryRecorder), TASK).history
    assert (history.length, history.times.shape[1], history.validation_start) == (72, 78, None)
    assert history.values.base is None


def test_plugin_with_uses_validation_gets_validation_period():
    history = fit_model(load_plugin_spec(ValidatingRecorder), TASK).history
    assert (history.length, history.validation_start) == (102, 72)


def test_statistical_model_equals_fit_at_train_end():
    earlier_task = replace(TASK, origins=(71, *TASK.origins), train_end=None)
    expected = run_model_backtest(MODELS["theta"], earlier_task).mean[1:]
    assert_array_equal(run_model_backtest(MODELS["theta"], TASK).mean, expected)


@pytest.mark.parametrize("early_stopping", [True, False])
def test_validation_values_change_only_validation_loss_of_network(early_stopping):
    # One validation check, so that early stopping has no checkpoint to choose.
    model = replace(MODELS["linear"], settings={"steps": 10, "early_stopping": early_stopping})
    original, changed = (fit_model(model, task) for task in (TASK, replace_validation_values(TASK)))
    history = TASK.get_history(71)

    assert_array_equal(changed.predict(history).mean, original.predict(history).mean)
    if early_stopping:
        assert original.training_plan.validation_size == 30
        assert changed.fit_summary.curve[0][2] != original.fit_summary.curve[0][2]


def test_validation_start_follows_local_time_grid():
    times = pd.date_range("2024-03-25", "2024-04-07", freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"time": times, "load": np.arange(len(times)) % 24})
    task = make_backtest_task(frame, horizon=24, origins=1, train_end="2024-04-02 05:00")

    history, _ = convert_to_local_time(task.get_fit_history(task.origins[0]), fixed_horizon=True)

    assert history.times[0, history.validation_start] == np.datetime64("2024-04-02T06:00")


def test_encodings_are_not_fitted_on_validation_period():
    frame = FRAME.assign(weather=["sun", "rain"] * 40 + ["sun", "snow"] * 20)
    labels, longer_labels = (
        make_backtest_task(frame, past="weather", **SPLIT | {"train_end": time}).dataset.past_labels
        for time in (SPLIT["train_end"], None)
    )
    assert len(labels) < len(longer_labels)
    assert "weather 'snow'" not in labels


def test_validation_and_calibration_windows_span_validation_period():
    validation_task = make_backtest_task(FRAME, validation=True, **SPLIT)
    assert validation_task.origins == (71, 77, 83, 89, 95)
    for task in (validation_task, build_calibration_task(TASK)):
        assert (task.steps.min(), task.steps.max(), task.last_training_index) == (72, 101, 71)


def test_series_that_is_too_short_at_train_end_is_excluded():
    panel = pd.concat([FRAME.assign(shop="old"), FRAME[70:].assign(shop="new")])
    assert make_backtest_task(panel, **SPLIT).excluded_ids == ("new",)


@pytest.mark.parametrize("validation", [False, True])
def test_run_records_train_end_and_is_reproduced(working_directory, validation):
    result = benchmarks.run(
        FRAME, horizon=6, train_end="2019-12-01", validation=validation, **OPTIONS
    )
    repeated = benchmarks.run(suite="results/data/suite.toml", out="second", jobs=1)

    pd.testing.assert_frame_equal(repeated.forecasts, result.forecasts)
    assert "fitted on the data up to 2019-12-01" in Path("reports/data/README.md").read_text()


def test_other_train_end_is_neither_cached_nor_comparable(cli):
    benchmarks.run(FRAME, **SPLIT, **OPTIONS)
    other = benchmarks.run(FRAME, name="other", **SPLIT | {"train_end": "2021-01-01"}, **OPTIONS)
    assert other.run_directory.manifest.reused == 0
    assert "differ in --train-end" in cli("check results/other --against results/data")[2]


def test_score_fits_built_in_models_up_to_train_end(working_directory):
    table = pd.DataFrame({"unique_id": "a", "ds": FRAME["month"][102:108], "Guess": 200.0})
    options = {"models": ["theta"], "train_end": SPLIT["train_end"], "jobs": 1}
    result = benchmarks.score(table.assign(cutoff=SPLIT["first_origin"]), FRAME, **options)
    expected = run_model_backtest(MODELS["theta"], TASK).mean[0].ravel()
    assert result.forecasts.query("model == 'theta'")["forecast"].tolist() == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --train-end 2024-11-01", "is after the first origin"),
        ("run --train-end 2015-03-01", "needs 8 values up to --train-end"),
        ("run --train-end soon", "--train-end 'soon' is not a time"),
        ("run --train-end 2024-03-01 --validation", "needs 6 steps between --train-end"),
        ("run --train-end 2020-12-01 --refit", "no later data to fit"),
        ("run --train-end 2020-12-01 --refit-every 2", "no later data to fit"),
        ("forecast --train-end 2020-12-01", "Remove --train-end"),
    ],
)
def test_invalid_train_end_exits_2(cli, command, message):
    FRAME.to_csv("sales.csv", index=False)
    status, _, errors = cli(f"{command} --data sales.csv --horizon 6 --origins 1 --models drift")
    assert status == 2
    assert message in errors
