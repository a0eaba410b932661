"""`score` ranks a `future.csv` by the metric that selected it."""

import shutil
from pathlib import Path

import pytest

import benchmarks
from tests.helpers.data import make_monthly_frame

DATA = make_monthly_frame()
pytestmark = pytest.mark.usefixtures("working_directory")


def make_forecast(metric, row_count=-6):
    return benchmarks.forecast(DATA[:row_count], horizon=3, models=[], metric=metric, jobs=1)


def score_forecasts(forecasts, **options):
    """Return the ranking metric and the notes of the run."""
    result = benchmarks.score(forecasts, DATA, seeds=1, jobs=1, **options)
    return result.leaderboard["ranked_by"].iloc[0], str(
        result.run_directory.manifest.tasks[0].notes
    )


def test_selection_metric_is_default_for_file_copy_and_dataframe():
    forecast = make_forecast("total_wape")
    shutil.copy(forecast.file, "sent.csv")

    for source in (forecast.file, "sent.csv", forecast.future):
        assert score_forecasts(source)[0] == "total_wape"
    assert score_forecasts(forecast.file, metric="mae")[0] == "mae"


def test_forecast_without_backtest_is_scored_by_its_metric():
    options = {"horizon": 3, "models": ["drift"], "metric": "wape", "jobs": 1}
    forecast = benchmarks.forecast(DATA[:-6], no_backtest=True, **options)

    assert score_forecasts(forecast.file)[0] == "wape"
    with pytest.raises(benchmarks.InputError, match="contradicts --no-backtest"):
        benchmarks.forecast(DATA, no_backtest=True, reference="naive", **options)


def test_archived_forecast_keeps_its_metric():
    make_forecast("wape")
    later = make_forecast("mase", row_count=-3)

    assert score_forecasts(later.archived_file)[0] == "wape"
    assert score_forecasts(later.file)[0] == "mase"


def test_repeated_forecast_leaves_no_archive():
    make_forecast("mae")
    forecast = make_forecast("wape")

    assert not list(forecast.file.parent.glob("future-*"))
    assert score_forecasts(forecast.file)[0] == "wape"


def test_quantile_metric_falls_back_to_its_point_metric():
    metric, notes = score_forecasts(make_forecast("wql").file)

    assert metric == "wape"
    assert "--metric wql`, but has no deciles" in notes


def test_forecast_without_metadata_uses_manifest_then_default():
    forecast = make_forecast("mase")
    forecast.file.with_suffix(".json").unlink()
    shutil.copy(forecast.file, "sent.csv")
    Path("sent.json").write_text("[1, 2]")

    assert score_forecasts(forecast.file)[0] == "mase"
    metric, notes = score_forecasts("sent.csv")
    assert metric == "rmse_skill"
    assert "Pass --metric" in notes
