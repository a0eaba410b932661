"""`--trials` selects settings on validation windows, and runs them on the test windows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import benchmarks
from tests.helpers.data import make_monthly_frame

pytestmark = pytest.mark.usefixtures("working_directory")

PLUGIN_CODE = """
import numpy as np

def repeat_lag(y, horizon, lag=1, offset=0.0):
    if lag == 5:
        raise ValueError("lag 5 is not supported")
    return np.resize(y[-lag:], horizon) + offset

def add_noise(y, horizon, seed, sigma):
    return np.resize(y[-12:], horizon) + np.random.default_rng(seed).normal(0, sigma, horizon)
"""
FRAME = make_monthly_frame(120)
OPTIONS = {"horizon": 6, "origins": 4, "seeds": 2, "jobs": 1, "metric": "mae", "quiet": True}
OFFSETS = {"lag": 12, "offset": {"range": [-20, 20]}}


@pytest.fixture(autouse=True)
def plugin_file(working_directory):
    Path("mine.py").write_text(PLUGIN_CODE)


def run_plugin(table, data=FRAME, function=benchmarks.run, **options):
    defaults = {"models": ["mine.py:repeat_lag"], "settings": {"repeat_lag": table}}
    return function(data, **OPTIONS | defaults | options)


def get_record(result, model="repeat_lag"):
    (record,) = (item for item in result.run_directory.manifest.tuning if item.model == model)
    return record


def get_trials(result, model="repeat_lag"):
    trials = result.trials[result.trials["model"] == model]
    return trials.drop(columns="seconds").reset_index(drop=True)


def get_forecasts(result, model="repeat_lag"):
    return result.run_directory.read_forecasts(model=model).drop(columns=["task", "model"])


def test_selected_settings_run_like_fixed_ones_also_in_intervals_and_ensembles():
    options = {"ensembles": {"blend": {"members": ["repeat_lag", "naive"]}}}
    tuned = run_plugin(OFFSETS, trials=8, **options)
    record, trials = get_record(tuned), get_trials(tuned)

    fixed = run_plugin({"lag": 12, **record.selected_settings}, name="fixed", **options)

    assert trials["trial"].tolist() == [*range(8)]
    assert record.selected_trial == trials["validation_score"].idxmin()
    assert json.loads(trials["settings"][record.selected_trial]) == record.selected_settings
    assert record.selected_settings["offset"] == pytest.approx(12, abs=4)  # a year of the trend
    assert fixed.run_directory.manifest.trained == 0
    for model in ("repeat_lag", "blend"):
        assert_frame_equal(get_forecasts(tuned, model), get_forecasts(fixed, model))


@pytest.mark.parametrize("metric", ["rdr", "mase"])
def test_trial_0_scores_like_untuned_model_with_validation(metric):
    tuned = run_plugin(OFFSETS, trials=4, metric=metric)
    untuned = run_plugin({"lag": 12}, validation=True)
    scores, record = untuned.scores.set_index("model"), get_record(tuned)
    assert record.initial_score == pytest.approx(scores[metric]["repeat_lag"])
    assert (record.selected_score > record.initial_score) == (metric == "rdr")


def test_quantile_metric_tunes_point_forecaster():
    record = get_record(run_plugin(OFFSETS, trials=4, metric="quantile_loss"))
    assert record.selected_score < record.initial_score


def test_replacing_test_values_changes_no_trial_and_no_selection():
    corrupted = FRAME.copy()
    corrupted.loc[96:, "sales"] = np.random.default_rng(0).normal(-1e4, 1e3, 24)
    options = {"trials": 5, "models": ["mine.py:repeat_lag", "moving-average"], "metric": "rdr"}
    expected = run_plugin(OFFSETS, **options)

    result = run_plugin(OFFSETS, corrupted, out="other", **options)

    for model in ("repeat_lag", "moving-average"):
        assert_frame_equal(get_trials(result, model), get_trials(expected, model))
        assert (
            get_record(result, model).selected_trial == get_record(expected, model).selected_trial
        )
    assert result.scores["mae"].min() > 10 * expected.scores["mae"].max()


def test_larger_budget_reuses_stored_trials():
    first = run_plugin(OFFSETS, trials=9)
    repeated = run_plugin(OFFSETS, trials=9)
    extended = run_plugin(OFFSETS, trials=11)

    assert repeated.run_directory.manifest.trained == 0
    assert_frame_equal(extended.trials[:9], first.trials)
    is_new_selection = get_record(extended).selected_trial >= 9
    assert extended.run_directory.manifest.trained == 2 + is_new_selection


def test_trials_ignore_worker_count_seeds_and_other_models():
    options = {"settings": {"add_noise": {"sigma": [9, 1, 3]}}, "trials": 3}
    expected = run_plugin({}, models=["mine.py:add_noise"], **options)

    other_options = {"jobs": 2, "first_seed": 7, "out": "other"}
    result = run_plugin({}, models=["croston", "mine.py:add_noise"], **options, **other_options)

    assert_frame_equal(get_trials(result, "add_noise"), get_trials(expected, "add_noise"))
    assert get_trials(result, "add_noise")["validation_score"].nunique() == 3
    assert result.scores[result.scores["model"] == "add_noise"]["seed"].tolist() == [7, 8]


def test_failed_trial_never_wins_and_unequal_budgets_are_reported():
    result = run_plugin({"lag": [1, 5, 24]}, trials=4)

    trials = get_trials(result).set_index("settings")["validation_score"]
    assert trials.isna().to_dict() == {"{}": False, '{"lag": 5}': True, '{"lag": 24}': False}
    assert get_record(result).selected_score == trials.min()
    assert result.failures.empty
    for text in (" ".join(str(result).split()), Path("reports/data/index.html").read_text()):
        assert "repeat_lag: only 3 trials of 4, which exhausted the search space" in text
        assert "repeat_lag: 1 of 3 trials failed. First: ValueError: lag 5 is not supported" in text
        assert "naive and seasonal-naive: not tuned" in text


def test_report_shows_gain_and_selected_settings():
    record = get_record(run_plugin({"lag": 12, "offset": [6, 12]}, trials=3))
    gain = 1 - record.selected_score / record.initial_score

    report = Path("reports/data/README.md").read_text().partition("## Tuning")[2]

    (row,) = (line for line in report.splitlines() if "offset = 12" in line)
    assert f"{gain:.0%}" in row
    assert "optimistic" in report


def test_each_task_selects_its_own_settings(cli):
    FRAME.to_csv("rising.csv", index=False)
    FRAME.assign(sales=FRAME["sales"] - 2 * FRAME.index + 200).to_csv("falling.csv", index=False)
    Path("both.toml").write_text("""
        horizon = 6
        models = ["mine.py:repeat_lag"]
        tasks = {rising = {data = "rising.csv"}, falling = {data = "falling.csv"}}
        settings.repeat_lag = {lag = 12, offset = [-12, 12]}
    """)

    status, _, errors = cli("run --suite both.toml --trials 3 --jobs 1")

    assert status == 0, errors
    manifest = json.loads(Path("results/both/run.json").read_text())
    selected = {record["task"]: record["selected_settings"] for record in manifest["tuning"]}
    assert manifest["trials"] == 3
    assert selected == {"rising": {"offset": 12}, "falling": {"offset": -12}}


def test_saved_suite_reproduces_trials_and_untuned_run_removes_them():
    expected = run_plugin({"lag": range(11, 14), "offset": {"range": (0, 20)}}, trials=4)

    result = benchmarks.run(suite="results/data/suite.toml", jobs=1)
    assert_frame_equal(result.trials, expected.trials)

    assert run_plugin({}).trials.empty
    assert not Path("results/data/trials.csv").exists()


def test_forecast_refits_with_selected_settings():
    result = run_plugin({"lag": 12, "offset": [6, 12]}, function=benchmarks.forecast, trials=3)
    forecasts = result.future[result.future["model"] == "repeat_lag"]["forecast"]
    assert_allclose(forecasts, FRAME["sales"][-12:-6] + 12)


def test_forecast_without_backtest_rejects_trials(cli):
    FRAME.to_csv("sales.csv", index=False)
    command = "forecast --data sales.csv --horizon 6 --models theta --no-backtest --trials 3"
    status, _, errors = cli(command)
    assert status == 2
    assert "contradicts --no-backtest" in errors


def test_default_space_finds_long_look_back():
    lag, values = 100, np.random.default_rng(0).normal(size=4000)
    for index in range(lag, len(values)):
        values[index] = 0.95 * values[index - lag] + 0.3 * values[index]
    frame = pd.DataFrame({"step": np.arange(len(values)), "value": values})
    settings = {"linear": {"dropout": 0, "pipeline": {"scaling_only": True}}}
    options = {"horizon": 8, "origins": 40, "seeds": 1, "season": 1, "metric": "rmse"}

    result = benchmarks.run(
        frame, **OPTIONS | options, models="linear", settings=settings, trials=4
    )

    record, test_scores = get_record(result, "linear"), result.scores.set_index("model")["rmse"]
    assert record.selected_settings["look_back"] >= lag
    assert record.selected_score < 0.6 * record.initial_score
    assert test_scores["linear"] < 0.6 * test_scores["pipeline-only"]
