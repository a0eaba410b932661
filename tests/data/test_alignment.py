from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmarks

OPTIONS = {"horizon": 4, "origins": 2, "seeds": 1}


class PanelMaximum:
    """Forecasts the maximum of all series at fit time, which exposes leakage."""

    def fit(self, history, seed):
        self.maximum = np.nanmax(history.values)

    def predict(self, history):
        return np.full(history.forecast_shape, self.maximum)


def write_tsf(frequency, starts, header=""):
    """Write series of 40 steps, whose values are their times in days since 1970."""
    step = {"monthly": pd.DateOffset(months=1), "weekly": pd.DateOffset(weeks=1)}[frequency]
    lines = ["@attribute name string", "@attribute start date", f"@frequency {frequency}", header]
    lines.append("@data")
    for index, start in enumerate(starts):
        days = pd.date_range(start, periods=40, freq=step).to_numpy("M8[D]").astype(int)
        lines.append(f"s{index}:{start} 00-00-00:{','.join(map(str, days))}")
    Path("panel.tsf").write_text("\n".join(lines))


def convert_to_days(times):
    return times.to_numpy("M8[D]").astype(int)


@pytest.mark.parametrize(
    ("frequency", "starts"),
    [
        ("monthly", ["2001-03-01", "2000-01-01", "2000-07-01"]),
        ("monthly", ["2000-01-20", "2000-07-05"]),
        ("weekly", ["2000-01-03", "2000-03-11", "2000-02-01"]),
    ],
)
def test_global_model_is_fitted_before_every_test_period_of_a_tsf_file(
    working_directory, frequency, starts
):
    write_tsf(frequency, starts)
    columns = ["id", "origin", "time", "actual", "forecast"]
    expected = benchmarks.run("panel.tsf", models=[], **OPTIONS).forecasts

    result = benchmarks.run("panel.tsf", models=[PanelMaximum], **OPTIONS)

    scored = result.forecasts.dropna(subset="actual")
    assert scored.query("model == 'PanelMaximum'")["forecast"].max() < scored["actual"].min()
    assert (convert_to_days(scored["time"]) == scored["actual"]).all()
    actual_rows, expected_rows = (
        sorted(table.query("model == 'naive'")[columns].itertuples(index=False))
        for table in (scored, expected)
    )
    assert actual_rows == expected_rows
    assert "origins = 2\n" in Path("results/panel/suite.toml").read_text()
    assert "fitted at the earliest cutoff" in " ".join(result.run_directory.manifest.tasks[0].notes)


def test_score_and_forecast_fit_a_global_model_before_every_test_period(working_directory):
    write_tsf("monthly", ["2000-01-01", "2000-07-01"])
    table = pd.DataFrame(
        {
            "unique_id": ["s0", "s1"],
            "cutoff": ["2003-03-01", "2003-09-01"],
            "ds": ["2003-04-01", "2003-10-01"],
            "External": [1.0, 2.0],
        }
    )

    score_result = benchmarks.score(table, "panel.tsf", models=[PanelMaximum], seeds=1)
    forecast_result = benchmarks.forecast("panel.tsf", models=[PanelMaximum], **OPTIONS)

    for result in (score_result, forecast_result.backtest):
        scored = result.forecasts.dropna(subset="actual").query("model == 'PanelMaximum'")
        assert scored["forecast"].max() < scored["actual"].min()
    external_rows = score_result.forecasts.dropna(subset="actual").query("model == 'External'")
    assert external_rows["forecast"].tolist() == [1, 2]
    assert set(forecast_result.future["id"]) == {"s0", "s1"}


def test_official_split_is_not_aligned_and_has_a_note(working_directory):
    write_tsf("monthly", ["2000-01-01", "2001-01-01"], header="@horizon 4")

    result = benchmarks.run("panel.tsf", models=[PanelMaximum], seeds=1)

    assert len(result.run_directory.manifest.tasks[0].origins) == 1
    assert "official split" in Path("reports/panel/README.md").read_text()
