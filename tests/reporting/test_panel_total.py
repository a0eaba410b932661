import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import benchmarks
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.forecasts import plot_panel_total
from benchmarks.reporting.figures.future import list_future_plot_rows
from benchmarks.reporting.figures.panel_total import load_panel_totals

OPTIONS = {"horizon": 4, "models": [], "jobs": 1, "quiet": True}


def make_context(result):
    run_directory = result.run_directory
    return FigureContext(run_directory, result.rankings, run_directory.manifest.tasks[0])


def test_total_sums_forecasts_and_actuals_over_the_same_series(result):
    context = make_context(result)
    totals = load_panel_totals(result.run_directory, context.task)
    rows = result.forecasts.query("model == 'blend'")
    assert rows["actual"].isna().any()
    columns = ["actual", "forecast"]
    means = rows.dropna(subset="actual").groupby(["target", "time", "id"])[columns].mean()
    for series, target in zip(totals.series_list, ["<i>y</i>", "z"], strict=True):
        expected = means.loc[target].groupby("time").sum()
        assert series.title == f"Total of 4 series, {target}"
        assert_allclose(series.forecasts["blend"].ravel(), expected["forecast"])
        assert_allclose(series.values[series.origins[0] + 1 :], expected["actual"])
    figure = plot_panel_total(context)
    assert "excluded from both sums" in figure.caption
    assert not any(axes.patches for axes in figure.figure.axes)


def test_total_is_plotted_at_the_scored_steps_after_a_gap(tmp_path):
    frame = pd.DataFrame({"id": np.repeat(["a", "b"], 40), "y": np.tile(np.arange(40.0), 2)})
    result = benchmarks.run(frame, id="id", gap=3, origins=1, out=tmp_path, **OPTIONS)
    (axes,) = plot_panel_total(make_context(result)).figure.axes
    actuals, forecast, *_ = (line.get_xydata() for line in axes.lines)
    assert_array_equal(actuals[:, 1], 2 * actuals[:, 0])
    assert_array_equal(forecast[:4], [[step, 2 * 32] for step in range(36, 40)])


@pytest.mark.parametrize("start_dates", [["2020-01-01"], ["2020-01-01", "2021-01-01"]])
def test_no_total_for_one_series_or_separate_time_axes(tmp_path, start_dates):
    values = ",".join(map(str, range(30)))
    lines = [f"s{index}:{date} 00-00-00:{values}" for index, date in enumerate(start_dates)]
    attributes = ["@attribute series_name string", "@attribute start_timestamp date"]
    (path := tmp_path / "panel.tsf").write_text(
        "\n".join([*attributes, "@frequency daily", "@data", *lines])
    )
    result = benchmarks.forecast(path, out=tmp_path, **OPTIONS)
    assert plot_panel_total(make_context(result.backtest)) is None
    history = result.future[["id", "target", "time"]].assign(value=1.0)
    assert len(list_future_plot_rows(history, result.future)) == len(start_dates)


def test_future_total_sums_the_forecast_series_and_marks_incomplete_steps():
    values = {"a": [1, 2, 3], "b": [10, np.nan, 30], "discontinued": [100, np.nan, np.nan]}
    history = pd.DataFrame(values).melt(var_name="id", ignore_index=False).reset_index(names="time")
    future = pd.DataFrame(
        {"id": ["a", "b"] * 2, "model": ["z", "z", "m", "m"], "forecast": [4, 40, 5, 50]}
    ).assign(target="y", time=3, lo80=0, hi80=99)
    total, *series_rows = list_future_plot_rows(history.assign(target="y"), future)
    assert total.title == "Total of 2 series, y"
    assert_array_equal(total.history["value"], [11, np.nan, 33])
    assert_array_equal(total.history["partial_value"], [11, 2, 33])
    assert total.future.to_dict("list") == {
        "model": ["z", "m"],
        "time": [3, 3],
        "forecast": [44, 55],
    }
    assert [row.title for row in series_rows] == ["a, y", "b, y"]
