"""The `score` command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmarks
from tests.helpers.data import make_monthly_frame

# By statsforecast 2.1: cross_validation(df=PANEL, h=6, n_windows=3, step_size=6, level=[80]).
STATSFORECAST_FILE = Path(__file__).parent / "statsforecast.csv"
PANEL = pd.concat(make_monthly_frame(seed=seed).assign(unique_id=f"shop{seed}") for seed in (0, 1))
PANEL = PANEL.rename(columns={"month": "ds", "sales": "y"})


def test_score_uses_cutoffs_of_statsforecast_table(working_directory):
    table = pd.read_csv(STATSFORECAST_FILE).sample(frac=1, random_state=0)
    result = benchmarks.score(table, PANEL, seeds=2)
    scores = result.scores.set_index("model")

    assert {"naive", "seasonal-naive", "drift", "noisy-naive"} < set(result.leaderboard["model"])
    assert set(result.forecasts["origin"]) == set(pd.to_datetime(table["cutoff"]))
    metrics = ["rdr", "rmse", "dtw", "mase"]
    assert scores.loc["SeasonalNaive", metrics].tolist() == pytest.approx(
        scores.loc["seasonal-naive", metrics].tolist()
    )


def test_external_model_with_empty_forecast_fails(cli):
    table = pd.read_csv(STATSFORECAST_FILE)
    table.loc[3, "SeasonalNaive"] = np.nan
    table.to_csv("cv.csv", index=False)
    PANEL.to_csv("data.csv", index=False)
    assert cli("score cv.csv --data data.csv")[0] == 1
    failures = pd.read_csv("results/cv/scores.csv").query("status == 'failed'")
    assert failures["model"].tolist() == ["SeasonalNaive"]


def test_resolved_suite_reproduces_external_models(working_directory):
    first = benchmarks.score(pd.read_csv(STATSFORECAST_FILE), PANEL, seeds=2)
    second = benchmarks.run(suite="results/forecasts/suite.toml", out="second")
    assert "AutoETS" in set(second.scores["model"])
    pd.testing.assert_frame_equal(second.forecasts, first.forecasts)


def test_score_uses_cutoffs_per_series(working_directory):
    frame = make_monthly_frame(100).rename(columns={"month": "ds", "sales": "y"})
    series = {"ended": frame[:30], "late": frame[40:]}
    rows = [
        series_frame[-3:].assign(
            unique_id=name, cutoff=series_frame["ds"].iloc[-4], Last=series_frame["y"].iloc[-4]
        )
        for name, series_frame in series.items()
    ]
    data = pd.concat(series_frame.assign(unique_id=name) for name, series_frame in series.items())
    forecasts = benchmarks.score(pd.concat(rows), data, seeds=1).forecasts

    columns = ["id", "origin", "time", "actual", "forecast"]
    external_rows = forecasts.query("model == 'Last'")[columns].to_numpy()
    naive_rows = forecasts.query("model == 'naive'")[columns].to_numpy()
    assert (external_rows == naive_rows).all()
    assert external_rows[:, 2].tolist() == pd.concat(rows)["ds"].tolist()


def test_score_accepts_actuals_on_holiday_without_forecast(working_directory):
    days = pd.bdate_range("2018-01-01", "2018-10-19").drop(
        pd.to_datetime(["2018-05-28", "2018-07-04"])
    )
    prices = pd.DataFrame({"day": days, "price": 50 + np.sin(np.arange(len(days)))})
    history = prices[prices.day <= "2018-10-04"]
    result = benchmarks.forecast(history, horizon=5, holidays="US", models=[])
    assert pd.Timestamp("2018-10-08") not in set(result.future["time"])
    assert benchmarks.score(result.file, prices, seeds=1).failures.empty


@pytest.mark.parametrize(("refit", "expected_lengths"), [(False, {42}), (True, {42, 48, 54})])
def test_score_refits_at_every_cutoff_only_with_refit(working_directory, refit, expected_lengths):
    class HistoryLengthModel:
        def fit(self, history, seed):
            self.fitted_length = history.length

        def predict(self, history):
            return np.full(history.forecast_shape, self.fitted_length)

    options = {"models": [HistoryLengthModel], "seeds": 1, "jobs": 1, "refit": refit}
    forecasts = benchmarks.score(STATSFORECAST_FILE, PANEL, **options).forecasts
    assert set(forecasts.query("model == 'HistoryLengthModel'")["forecast"]) == expected_lengths


def test_score_rejects_test_window_option(working_directory):
    with pytest.raises(benchmarks.InputError, match="Remove `horizon`"):
        benchmarks.score(STATSFORECAST_FILE, PANEL, horizon=6)
