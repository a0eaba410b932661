from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmarks
from tests.helpers.data import make_backtest_task, make_monthly_frame


def make_panel(**rows_by_id):
    return pd.concat(
        make_monthly_frame(120).iloc[rows].assign(id=name) for name, rows in rows_by_id.items()
    )


def test_discontinued_series_are_listed_and_active_series_is_forecast(cli):
    panel = make_panel(old=slice(24), brief=slice(30, 34), recent=slice(70, 99), new=slice(96, 120))
    panel.to_csv("products.csv", index=False)

    status, output, _ = cli("forecast --data products.csv --horizon 3 --models drift")

    assert status == 0
    assert "Discontinued, so not forecast: brief, old and recent" in output
    assert "too short" not in output.lower()
    assert set(pd.read_csv("results/products/future.csv")["id"]) == {"new"}
    assert set(pd.read_parquet("results/products/forecasts.parquet")["id"]) == {"new"}
    report = Path("reports/products/README.md").read_text()
    assert "discontinued before the first origin" in report


def test_lagging_and_seasonal_series_are_forecast(working_directory):
    spring_months = [index for index in range(120) if index % 12 in (1, 2)]
    panel = make_panel(full=slice(120), lagging=slice(116), spring=spring_months)

    forecast_result = benchmarks.forecast(panel, horizon=1, models=[])

    assert set(forecast_result.future["id"]) == {"full", "lagging", "spring"}
    assert (forecast_result.discontinued, forecast_result.stale_ids) == ((), ("lagging", "spring"))


def test_backtest_scores_series_that_end_or_resume_after_the_first_origin():
    panel = make_panel(full=slice(120), ends=slice(100), resumes=[*range(40), *range(110, 120)])

    task = make_backtest_task(panel, horizon=3, origins=8)

    assert task.dataset.ids == ("ends", "full", "resumes")
    assert np.isfinite(task.actuals).sum(axis=(0, 2, 3)).tolist() == [4, 24, 10]


@pytest.mark.parametrize(
    ("length", "origin_count", "excluded_ids"), [(24, 5, ()), (12, 8, ("new",))]
)
def test_default_origins_are_at_most_halved_for_a_late_series(length, origin_count, excluded_ids):
    panel = make_panel(first=slice(120), second=slice(120), new=slice(-length, None))

    task = make_backtest_task(panel, horizon=3)

    assert (len(task.origins), task.excluded_ids) == (origin_count, excluded_ids)


def test_discontinued_target_column_is_not_forecast(working_directory):
    frame = make_monthly_frame(120).assign(retired=make_monthly_frame(40, seed=1)["sales"])

    forecast_result = benchmarks.forecast(frame, target=["retired", "sales"], horizon=3, models=[])

    assert (set(forecast_result.future["target"]), forecast_result.discontinued) == (
        {"sales"},
        ("retired",),
    )


def test_target_that_ended_in_one_series_is_forecast_only_in_the_others(working_directory):
    panel = make_panel(north=slice(120), south=slice(120))
    is_recorded = (panel["id"] == "north") | (panel["month"] < "2019")
    panel["returns"] = panel["sales"].where(is_recorded) / 10

    result = benchmarks.forecast(panel, target=["returns", "sales"], horizon=3, models=[])

    pairs = set(zip(result.future["id"], result.future["target"], strict=True))
    assert pairs == {("north", "returns"), ("north", "sales"), ("south", "sales")}
    assert (result.discontinued, result.stale_ids) == (("returns of south",), ())
