import time
from dataclasses import replace

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchmarks
from benchmarks.reporting.blocks import ModelOption
from benchmarks.reporting.figures.forecasts import plot_series_forecasts
from benchmarks.reporting.figures.future import write_future_plot
from benchmarks.reporting.figures.plot_data import CLIPPING_NOTE, OFF_AXIS_NOTE, clip_outliers
from benchmarks.reporting.figures.registry import FIGURE_BUILDERS
from benchmarks.reporting.figures.series_selection import PlotSeries, load_plot_series
from benchmarks.reporting.figures.style import GROUP_STYLES, use_report_style
from benchmarks.reporting.theme import THEME_COLORS
from benchmarks.store.schema import FIGURE_FILES, FIGURE_KINDS


def test_schema_lists_the_files_of_every_figure_builder():
    assert tuple(FIGURE_BUILDERS) == FIGURE_KINDS


def test_every_group_color_has_one_dark_variant():
    light_colors = [color.light for color in THEME_COLORS.values()]
    assert all(light_colors.count(style.color) == 1 for style in GROUP_STYLES.values())


def test_written_figures_are_in_the_schema(result):
    paths = {f"figures/{path.name}" for path in (result.report_directory / "figures").iterdir()}
    assert "figures/task1-forecasts.svg" in paths
    assert paths <= set(FIGURE_FILES)


def test_plot_series_hold_the_stored_forecasts_and_actuals(result):
    run_directory, leaderboard = result.run_directory, result.rankings
    series_list = load_plot_series(
        run_directory,
        run_directory.manifest.tasks[0],
        leaderboard.rankings["data"],
        leaderboard.sampling_units["data"],
    )
    for series in series_list:
        series_id, _, target = series.name.rpartition(", ")
        rows = run_directory.read_forecasts(model="blend", id=series_id, target=target)
        means = rows.groupby("time")[["actual", "forecast", "q0.1", "q0.9"]].mean()
        assert_allclose(series.values[series.origins[0] + 1 :], means["actual"])
        assert_allclose(series.forecasts["blend"].ravel(), means["forecast"])
        assert_allclose(series.intervals["blend"].reshape(2, -1).T, means[["q0.1", "q0.9"]])
    assert series_list[-1].title == "Worst: 007, <i>y</i>"  # it has the most noise


def test_series_are_ordered_by_scaled_rmse_when_naive_ranks_first(tmp_path):
    jumps = {"a": 5, "b": 9, "c\u00a0\u3000\u200cc": 1, "d": 7, "e": 3}
    history = np.arange(30) % 2
    frame = pd.concat(
        pd.DataFrame({"id": series_id, "y": np.r_[history, np.full(4, 1 + jump)]})
        for series_id, jump in jumps.items()
    ).reset_index(drop=True)
    options = {"horizon": 4, "origins": 1, "models": [], "jobs": 1, "quiet": True, "out": tmp_path}
    result = benchmarks.run(frame, id="id", **options)
    page = (result.report_directory / "index.html").read_text("utf-8")
    for title in ("Best: c\u00a0\u3000\u200cc, y", "Median: a, y", "Worst: b, y"):
        assert title in page


@pytest.mark.parametrize(("window_count", "horizon"), [(150, 1), (1, 20_000)])
def test_forecast_figure_size_is_bounded_for_long_series(window_count, horizon):
    rng = np.random.default_rng(0)
    options = [ModelOption(index, f"model{index}") for index in range(9)]
    origins = 900_000 + horizon * np.arange(window_count)
    forecasts = {option.name: rng.normal(size=(window_count, horizon)) for option in options}
    intervals = {name: np.stack([mean - 1, mean + 1]) for name, mean in forecasts.items()}
    times, values = np.arange(10**6), rng.normal(size=10**6)
    series = PlotSeries("long", times, values, origins, forecasts, intervals)
    with use_report_style():
        figure = plot_series_forecasts("Long", [series], options, point_budget=1000)
        chart = figure.render_chart("long")
    assert 10_000 < len(chart.inline_svg) < 60_000
    assert len(chart.standalone_svg) < len(chart.inline_svg) / 3


def test_interval_is_shaded_only_where_it_is_defined():
    options = [ModelOption(0, "with-interval"), ModelOption(1, "without-interval")]
    mean = np.arange(8.0).reshape(2, 4)
    limits = np.stack([mean - 1, mean + 2])
    limits[:, 0] = np.nan
    forecasts = {option.name: mean for option in options}
    intervals = {"with-interval": limits, "without-interval": np.full_like(limits, np.nan)}
    series = PlotSeries("y", np.arange(9), np.arange(9.0), np.array([0, 4]), forecasts, intervals)
    (axes,) = plot_series_forecasts("Title", [series], options, point_budget=1000).figure.axes
    (patch,) = axes.patches
    assert patch.get_gid() == "layer-0"
    expected = {(step, step - 1 + offset) for step in range(5, 9) for offset in (-1, 2)}
    assert set(map(tuple, patch.get_path().vertices)) == expected


def test_clip_outliers_limits_only_the_outlying_score(result):
    ranking = result.rankings.rankings["data"]
    estimate = replace(ranking.estimates["rdr"], score=np.array([0, 0.5, 0.6, -1e9]))
    ranking = replace(ranking, estimates={"rdr": estimate})
    assert clip_outliers(ranking, "rdr", estimate.score).tolist() == [0, 0.5, 0.6, -2]


@pytest.mark.parametrize(("level", "is_outlying"), [(19, False), (1e6, True)])
def test_captions_state_when_outliers_exceed_the_axis(tmp_path, level, is_outlying):
    def repeat_level(history, horizon):
        time.sleep(0.02)  # the figure of accuracy against time needs a measurable fit
        return np.full(horizon, level)

    series = pd.Series(np.arange(24.0))
    options = {"horizon": 3, "origins": 2, "seeds": 1, "jobs": 1, "quiet": True}
    result = benchmarks.run(series, models=[repeat_level], out=tmp_path, **options)
    markdown = (result.report_directory / "README.md").read_text("utf-8")
    notes = dict.fromkeys(["Ranking", "RMSE against DTW", "Accuracy against time"], CLIPPING_NOTE)
    notes |= dict.fromkeys(["Error over time", "Error by step"], OFF_AXIS_NOTE)
    for title, note in notes.items():
        (section,) = (text for text in markdown.split("\n### ") if text.startswith(title))
        assert (note in section) == is_outlying, title


@pytest.mark.parametrize("times", [np.arange(36), pd.date_range("2020", periods=36, freq="MS")])
def test_future_plot_limits_the_number_of_series(tmp_path, times):
    def measure_plot_height(series_count):
        ids = [f"$x^${index}" for index in range(series_count)]
        keys = pd.DataFrame({"id": ids, "target": "y"})
        history = keys.merge(pd.DataFrame({"time": times[:30], "value": range(30)}), how="cross")
        future = pd.DataFrame({"time": times[30:], "model": r"_$\a$", "forecast": 30.0})
        future = future.assign(origin=times[29], lo80=28, hi80=32, lo95=26, hi95=34)
        write_future_plot(history, keys.merge(future, how="cross"), tmp_path / "future.png")
        return len(matplotlib.image.imread(tmp_path / "future.png"))

    assert measure_plot_height(1) < measure_plot_height(5) == measure_plot_height(500)
