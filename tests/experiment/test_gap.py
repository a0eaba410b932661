"""`--gap`: unscored steps between the origin and the horizon."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import benchmarks
from benchmarks.data.splitting import build_calibration_task
from benchmarks.scoring.calibration import QuantileCalibrator
from benchmarks.store.fit_result import BacktestForecasts
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame, run_model_backtest

OPTIONS = {"models": ["drift"], "jobs": 1, "quiet": True}


def test_last_window_ends_with_data_and_history_covers_gap():
    task = make_backtest_task(make_monthly_frame(), horizon=3, gap=2, origins=2)
    history = task.get_history(task.origins[-1])

    assert task.origins == (51, 54)
    assert task.steps.tolist() == [[54, 55, 56], [57, 58, 59]]
    assert task.actuals.shape == task.forecast_shape == (2, 1, 3, 1)
    assert (history.length, history.horizon, history.times.shape[1]) == (55, 5, 60)


def test_validation_and_calibration_windows_end_at_first_origin():
    options = {"horizon": 3, "gap": 2, "origins": 2}
    task = make_backtest_task(make_monthly_frame(), **options)
    validation_task = make_backtest_task(make_monthly_frame(), validation=True, **options)
    assert validation_task.steps.max() == build_calibration_task(task).steps.max() == 51


@pytest.mark.parametrize("model", ["seasonal-naive", "theta"])
def test_forecast_equals_end_of_longer_horizon_across_dst_transition(model):
    times = pd.date_range("2024-03-20", "2024-04-01 23:00", freq="h", tz="Europe/Berlin")
    load = 50 + 9 * np.sin(times.hour / 4) + np.random.default_rng(0).normal(size=len(times))
    frame = pd.DataFrame({"time": times, "load": load})
    task = make_backtest_task(frame, horizon=24, gap=12, origins=3)
    longer_task = make_backtest_task(frame, horizon=36, step=24, origins=3)

    expected = run_model_backtest(MODELS[model], longer_task).mean[:, :, 12:]

    assert_array_equal(run_model_backtest(MODELS[model], task).mean, expected)


def test_intervals_ignore_values_during_gap():
    task = make_backtest_task(make_monthly_frame(120), horizon=2, gap=4, origins=20)
    values = task.dataset.values.copy()
    values[:, task.origins[15] + 1 :] += 30
    forecast = BacktestForecasts(np.full(task.forecast_shape, 200.0))

    expected, actual = (
        QuantileCalibrator(variant, [variant]).add_quantiles(forecast, [forecast]).quantiles
        for variant in (task, replace(task, dataset=replace(task.dataset, values=values)))
    )

    assert_array_equal(actual[:16], expected[:16])
    assert not np.allclose(actual[16], expected[16])


def test_run_records_gap_and_counts_steps_from_origin(cli):
    frame = make_monthly_frame()
    result = benchmarks.run(frame, horizon=3, gap=2, origins=1, **OPTIONS)
    naive = result.forecasts.query("model == 'naive'")

    assert naive["step"].tolist() == [3, 4, 5]
    assert naive["time"].tolist() == frame["month"][57:].tolist()
    assert set(naive["forecast"]) == {frame["sales"][54]}
    assert result.scores.set_index("model")["rdr"]["naive"] == 0
    assert set(pd.read_csv("results/data/steps.csv")["step"]) == {3, 4, 5}
    assert "Horizon 3 after a gap of 2 steps" in Path("reports/data/README.md").read_text()
    repeated = benchmarks.run(suite="results/data/suite.toml", out="second", jobs=1)
    pd.testing.assert_frame_equal(repeated.forecasts, result.forecasts)

    other = benchmarks.run(frame, horizon=3, gap=1, origins=1, name="other", **OPTIONS)
    assert other.run_directory.manifest.reused == 0
    assert "differ in --gap" in cli("check results/other --against results/data")[2]


def test_future_forecast_starts_after_gap_and_is_scored_with_it(working_directory):
    frame = make_monthly_frame(65)
    result = benchmarks.forecast(frame[:60], horizon=3, gap=2, **OPTIONS)
    assert result.future["time"].unique().tolist() == frame["month"][62:].tolist()

    scored = benchmarks.score(result.file, frame, jobs=1)

    (task,) = scored.run_directory.manifest.tasks
    assert (task.gap, task.horizon, task.missing_actuals) == (2, 3, 0)
    expected = np.abs(frame["sales"][62:] - frame["sales"][59]).mean()
    assert scored.scores.set_index("model")["mae"]["naive"] == pytest.approx(expected)


def test_future_covariates_are_required_up_to_end_of_horizon(working_directory):
    frame = make_monthly_frame(63).assign(price=np.random.default_rng(1).random(63))
    frame.loc[60:, "sales"] = np.nan
    with pytest.raises(benchmarks.InputError, match="needed from 2020-01-01 to 2020-05-01"):
        benchmarks.forecast(frame, future="price", horizon=3, gap=2, **OPTIONS)


def test_score_drops_steps_within_gap(cli):
    frame = make_monthly_frame()
    frame.to_csv("sales.csv", index=False)
    guesses = frame["sales"][56:] + np.array([100, 100, 1, 3])
    table = {"unique_id": "a", "ds": frame["month"][56:], "cutoff": "2019-08-01", "Guess": guesses}
    pd.DataFrame(table).to_csv("cv.csv", index=False)

    assert cli("score cv.csv --data sales.csv --gap 2 --jobs 1")[0] == 0
    scores = pd.read_csv("results/cv/scores.csv", index_col="model")
    assert scores["mae"]["Guess"] == pytest.approx(2)
    assert "Lower --gap" in cli("score cv.csv --data sales.csv --gap 4")[2]


@pytest.mark.parametrize(
    ("gap", "message"),
    [(-1, "--gap is -1"), (40, "horizon 3 after a gap of 40"), (9_999, "limit of 10,000")],
)
def test_invalid_gap_is_rejected(working_directory, gap, message):
    with pytest.raises(benchmarks.InputError, match=message):
        benchmarks.run(make_monthly_frame(), horizon=3, gap=gap, **OPTIONS)
