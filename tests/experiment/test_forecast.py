"""The `forecast` command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock, Timeout

import benchmarks
from benchmarks.experiment import future_forecast
from tests.helpers.data import make_monthly_frame

FAST_OPTIONS = {"horizon": 6, "models": ["baselines", "theta"], "seeds": 3}


def test_forecast_continues_calendar_for_winner_and_ensemble(working_directory):
    ensembles = {"blend": {"members": ["drift", "noisy-naive"]}}
    result = benchmarks.forecast(make_monthly_frame(), ensembles=ensembles, **FAST_OPTIONS)
    future = pd.read_csv("results/data/future.csv")

    assert " ".join(future) == "id target origin time model forecast lo80 hi80 lo95 hi95"
    assert result.winner == "theta"
    assert result.backtest.run_directory.manifest.metric == "rmse_skill"
    assert future["model"].tolist() == ["theta"] * 6 + ["blend"] * 6
    assert set(future["origin"]) == {"2019-12-01"}
    assert future["time"][:6].tolist() == [f"2020-0{month}-01" for month in range(1, 7)]
    assert (np.diff(future[["lo95", "lo80", "forecast", "hi80", "hi95"]], axis=1) > 0).all()
    assert future["forecast"][:6].to_numpy() == pytest.approx(
        make_monthly_frame(66)["sales"][60:], rel=0.08
    )
    assert Path("results/data/future.png").read_bytes().startswith(b"\x89PNG")


def test_forecast_refits_on_all_data_and_averages_seeds(working_directory):
    class HistoryLengthModel:
        def fit(self, history, seed):
            self.value = history.length + seed / 100

        def predict(self, history):
            return np.full(history.forecast_shape, self.value)

    ensembles = {"single": {"members": ["HistoryLengthModel"]}}
    result = benchmarks.forecast(
        make_monthly_frame(), horizon=6, seeds=3, models=[HistoryLengthModel], ensembles=ensembles
    )
    assert result.future["forecast"].iloc[-1] == pytest.approx(60.01)


def test_archived_forecast_is_scored_once_actuals_arrive(cli):
    command = "forecast --data sales.csv --horizon 6 --models theta"
    make_monthly_frame(66)[:60].to_csv("sales.csv", index=False)
    assert cli(command)[0] == cli(command)[0] == 0
    first_forecast = Path("results/sales/future.csv").read_bytes()
    assert not list(Path("results/sales").glob("future-*"))  # a duplicate is not archived
    assert "No actuals have arrived" in cli("score results/sales/future.csv --data sales.csv")[2]

    make_monthly_frame(66)[:64].to_csv("sales.csv", index=False)
    cli(command)
    (archived_file,) = Path("results/sales").glob("future-*.csv")
    assert archived_file.read_bytes() == first_forecast
    scores = benchmarks.score(archived_file, "sales.csv").scores.set_index("model")
    forecast = pd.read_csv(archived_file)[:4]
    actuals = make_monthly_frame(66)["sales"][60:64].reset_index(drop=True)
    expected_mae = (forecast["forecast"] - actuals).abs().mean()
    assert scores.loc["theta", "mae"] == pytest.approx(expected_mae)
    for level in (80, 95):
        expected_coverage = actuals.between(forecast[f"lo{level}"], forecast[f"hi{level}"]).mean()
        assert scores.loc["theta", f"coverage_{level}"] == pytest.approx(expected_coverage)


def test_future_covariates_are_validated_before_training_and_used(working_directory):
    promotion = np.random.default_rng(0).integers(0, 2, 66)
    frame = make_monthly_frame(66).assign(promotion=promotion)
    frame["sales"] += 80 * promotion
    options = {"target": "sales", "future": "promotion", "horizon": 6, "models": ["sarima"]}
    with pytest.raises(benchmarks.InputError, match="promotion"):
        benchmarks.forecast(frame[:60], **options)
    assert not Path("results").exists()

    from_future_data = benchmarks.forecast(
        frame[:60], future_data=frame[60:].drop(columns="sales"), **options
    )
    from_trailing_rows = benchmarks.forecast(frame.assign(sales=frame.sales[:60]), **options)
    pd.testing.assert_frame_equal(from_future_data.future, from_trailing_rows.future)
    assert from_future_data.future["forecast"].to_numpy() == pytest.approx(
        frame["sales"][60:], abs=15
    )


def test_formula_like_ids_are_escaped_and_read_back(working_directory):
    panel = pd.concat(
        make_monthly_frame(66, seed).assign(shop=name) for seed, name in enumerate(["=1+1", "007"])
    )
    result = benchmarks.forecast(panel[panel.month < "2020"], horizon=6, models=[])
    assert set(pd.read_csv(result.file, dtype=str)["id"]) == {"'=1+1", "007"}
    assert set(benchmarks.score(result.file, panel).forecasts["id"]) == {"=1+1", "007"}


def test_forecast_rejects_data_without_actuals_in_test_windows(working_directory):
    series = {"old": make_monthly_frame()[:50], "new": make_monthly_frame()[-3:]}
    data = pd.concat(series_frame.assign(shop=name) for name, series_frame in series.items())
    with pytest.raises(benchmarks.InputError, match="no value in any test window"):
        benchmarks.forecast(data, id="shop", horizon=6, origins=1, models=[])


def test_winning_baseline_does_not_repeat_outlier(working_directory):
    values = 100 + np.random.default_rng(0).normal(size=96).cumsum()
    values[-1] *= 100
    frame = pd.DataFrame({"date": pd.date_range("2015-01", periods=96, freq="MS"), "y": values})
    future = benchmarks.forecast(frame, horizon=12, models=[]).future
    assert future["forecast"].between(80, 120).all()


def test_forecast_holds_directory_lock_between_backtest_and_future(working_directory, monkeypatch):
    refit_models, call_count = future_forecast.refit_models, 0

    def assert_locked_and_refit(*arguments):
        nonlocal call_count
        call_count += 1
        with pytest.raises(Timeout):
            FileLock("results/.sales.lock").acquire(blocking=False)
        return refit_models(*arguments)

    monkeypatch.setattr(future_forecast, "refit_models", assert_locked_and_refit)
    result = benchmarks.forecast(make_monthly_frame(), horizon=6, models=[], name="sales", jobs=1)
    assert call_count == 1
    assert result.file.is_file()
