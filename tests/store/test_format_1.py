"""Runs stored in format version 1 stay readable. Never regenerate the fixture."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import benchmarks
from benchmarks.analysis import window_errors
from benchmarks.scoring.metrics import METRICS, RANKING_METRICS, Metric, mae
from benchmarks.store.schema import FORMAT_1_METRICS

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
RUN = "results/sales"


@pytest.fixture(autouse=True)
def stored_run(working_directory):
    shutil.copytree(FIXTURE, working_directory, dirs_exist_ok=True)


@pytest.fixture
def newer_metric(monkeypatch):
    """Register a metric that the stored run lacks, and return its name."""
    name = "newer_metric"
    monkeypatch.setitem(METRICS, name, Metric("Newer metric", mae, has_units=True))
    per_window_metrics = (*window_errors.PER_WINDOW_METRICS, name)
    monkeypatch.setattr(window_errors, "PER_WINDOW_METRICS", per_window_metrics)
    monkeypatch.setattr("benchmarks.scoring.metrics.RANKING_METRICS", [*RANKING_METRICS, name])
    return name


def test_report_opens_format_1_with_every_score_and_forecast():
    result = benchmarks.report(RUN)

    best = result.leaderboard.query("task == 'sales'").iloc[0]
    assert (best["model"], round(best["rmse_skill"], 3)) == ("linear", 0.789)
    assert best["rmse_skill_low"] < best["rmse_skill"] < best["rmse_skill_high"]
    assert result.leaderboard["gap_to_best_high"].notna().all()
    assert result.leaderboard["parameter_count"].isna().all()
    assert len(result.scores) == 8
    assert len(result.forecasts) == 8 * 4 * 2 * 3  # fits × origins × series × horizon
    assert result.series["mase"].notna().all()
    assert result.series["wape"].isna().all()
    page = Path("reports/sales/index.html").read_text()
    for title in ("Forecasts against actuals", "Total over all", "Error over time", "Worst series"):
        assert title in page


def test_check_compares_new_run_with_format_1(cli):
    assert cli(f"check {RUN} --against {RUN}")[0] == 0
    assert cli(f"run --suite {RUN}/suite.toml --name again")[0] == 0

    status, output, errors = cli(f"check results/again --against {RUN} --tolerance 0.1")

    assert status == 0, output + errors


def test_format_1_metrics_are_the_stored_metrics():
    columns = pd.read_csv(f"{RUN}/seed_averaged.csv").columns

    assert list(columns) == ["task", "model", *FORMAT_1_METRICS]


@pytest.mark.parametrize("has_windows", [True, False])
def test_newer_metric_is_undefined_in_report(newer_metric, has_windows):
    if not has_windows:
        Path(RUN, "windows.parquet").unlink()

    leaderboard = benchmarks.report(RUN, metric=newer_metric).leaderboard

    assert leaderboard[newer_metric].isna().all()
    assert set(leaderboard["ranked_by"]) == {"mae"}


def test_check_skips_metric_that_reference_lacks(cli, newer_metric):
    assert cli(f"run --suite {RUN}/suite.toml --name again --metric {newer_metric}")[0] == 0

    status, output, errors = cli(f"check results/again --against {RUN} --tolerance 0.1")

    assert status == 0, output + errors
