"""`series.csv`, the table of the worst series, and the figure of the error over time."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchmarks
from benchmarks.reporting.blocks import Table
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.origin_errors import plot_error_by_origin
from benchmarks.reporting.worst_series import iter_worst_series_blocks
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.safe_csv import read_csv

KEYS = ["task", "model", "id", "target"]
LONG_ID = "region/" * 20 + "item"
OPTIONS = {"jobs": 1, "quiet": True}


@pytest.fixture(scope="module")
def panel_result(tmp_path_factory):
    """80 trending series of growing volume. The smallest one jumps in the third test window."""
    ids = [LONG_ID, *(f"item{index}" for index in range(1, 80))]
    noise = np.random.default_rng(0).normal(0, 0.2, (80, 60))
    values = np.arange(1, 81)[:, None] * (20 + np.arange(60) + noise)
    values[0, 52:56] += 10
    frame = pd.DataFrame({"id": np.repeat(ids, 60), "y": values.ravel()})
    options = {"horizon": 4, "origins": 4, "metric": "mase", "models": ["drift", "noisy-naive"]}
    out = tmp_path_factory.mktemp("panel")
    return benchmarks.run(frame, id="id", out=out, **options, **OPTIONS)


def plot_first_task(result):
    task = result.run_directory.manifest.tasks[0]
    return plot_error_by_origin(FigureContext(result.run_directory, result.rankings, task))


def test_series_scores_match_a_computation_from_the_forecasts(result):
    rows = result.forecasts.dropna(subset="actual")
    rows = rows.assign(error=rows["forecast"] - rows["actual"])
    rows = rows.assign(absolute_error=rows["error"].abs())
    sums = rows.groupby([*KEYS, "seed"])[["error", "absolute_error", "actual"]].sum()
    expected = sums.div(sums["actual"], axis=0).groupby(KEYS).mean()
    scores = result.series.set_index(KEYS).sort_index()
    assert scores.index.equals(expected.index)
    assert_allclose(scores[["bias", "wape"]], expected[["error", "absolute_error"]], atol=1e-12)


def test_scores_of_a_single_series_are_those_of_the_leaderboard(tmp_path):
    frame = pd.DataFrame({"y": 50 + np.random.default_rng(0).normal(size=80).cumsum()})
    result = benchmarks.run(
        frame, horizon=4, models="noisy-naive", seeds=3, out=tmp_path, **OPTIONS
    )
    expected = result.leaderboard.query("task == 'data'")
    assert result.series["model"].tolist() == expected["model"].tolist()
    assert_allclose(result.series[list(METRICS)], expected[list(METRICS)], atol=1e-12)
    assert "Worst series" not in (result.report_directory / "README.md").read_text("utf-8")


def test_series_csv_holds_the_table_and_escapes_formulas(result, model_names):
    path = result.report_directory / "series.csv"
    cells = pd.read_csv(path, dtype=str)
    assert list(cells) == [*KEYS, *METRICS]
    assert {"'@cmd\x1b[31m", "007"} <= set(cells["id"])
    assert f"'{model_names['formula']}" in set(cells["model"])
    pd.testing.assert_frame_equal(read_csv(path, tuple(KEYS)), result.series, check_dtype=False)


def test_worst_series_are_the_largest_shares_and_the_worst_scores(panel_result):
    leaderboard, scores = panel_result.rankings, panel_result.series
    windows = leaderboard.sampling_units["data"].windows
    blocks = iter_worst_series_blocks(scores, leaderboard.rankings["data"], windows, "naive")
    (table,) = (block for block in blocks if isinstance(block, Table))
    names = [cell.text for cell in table.columns[0].cells]
    values = {column.title: [cell.sort_key for cell in column.cells] for column in table.columns}
    best, naive = (scores[scores["model"] == name].set_index("id") for name in ("drift", "naive"))
    assert set(names) == {*best["mae"].nlargest(25).index, *best["mase"].nlargest(25).index}
    assert LONG_ID in names
    assert values["Share of error"] == sorted(values["Share of error"], reverse=True)
    assert_allclose(values["Share of error"], (best["mae"] / best["mae"].sum())[names])
    assert_allclose(values["Gap to naive"], (best["mase"] / naive["mase"] - 1)[names])
    assert_allclose(values["Bias"], best["bias"][names])


def test_markdown_lists_ten_worst_series_and_html_the_full_names(panel_result):
    markdown = (panel_result.report_directory / "README.md").read_text("utf-8")
    assert "drift is worse than seasonal-naive in 0 of 80 series" in markdown
    assert markdown.count("\n| item") == 10
    assert f">{LONG_ID}</td>" in (panel_result.report_directory / "index.html").read_text("utf-8")


@pytest.mark.parametrize("metric", ["rdr", "mae"])
@pytest.mark.parametrize(("offset", "expected"), [(1e-14, 0), (1e-6, 2)])
def test_rounding_error_does_not_count_as_worse_series(tmp_path, metric, offset, expected):
    def add_offset(history, horizon):
        return history[-4:] + offset

    frame = pd.DataFrame({"id": np.repeat(["a", "b"], 40), "y": np.tile([1.0, 5, 2, 8], 20)})
    options = {"id": "id", "time": [], "horizon": 4, "season": 4, "metric": metric, "seeds": 1}
    result = benchmarks.run(frame, models=[add_offset], out=tmp_path, **options, **OPTIONS)
    ranking = result.rankings.rankings["data"]
    vars(ranking)["best_index"] = ranking.get_model_index("add_offset")  # a cached property
    windows = result.rankings.sampling_units["data"].windows
    _, paragraph, _ = iter_worst_series_blocks(result.series, ranking, windows, "seasonal-naive")
    assert f"is worse than seasonal-naive in {expected} of 2 series" in paragraph.text


def test_reference_model_is_the_baseline_of_the_worst_series(panel_result, tmp_path):
    run = shutil.copytree(panel_result.run_directory.path, tmp_path / "results/x")
    report_directory = benchmarks.report(run, reference="naive").report_directory
    assert "drift is worse than naive in" in (report_directory / "README.md").read_text("utf-8")


def test_error_over_time_plots_the_score_of_each_origin(panel_result):
    figure = plot_first_task(panel_result).figure
    models = [text.get_text() for text in figure.texts]
    assert models == ["drift", "naive", "seasonal-naive"]
    windows = pd.read_parquet(panel_result.run_directory.path / "windows.parquet")
    expected = windows.groupby(["model", "origin"])["mase"].mean()
    for model, line in zip(models, figure.axes[0].lines, strict=True):
        assert_allclose(line.get_ydata(), expected[model])
    tick_labels = [label.get_text() for label in figure.axes[0].get_xticklabels()]
    assert tick_labels == expected["drift"].index.astype(str).tolist()


def test_error_over_time_groups_many_origins(tmp_path):
    frame = pd.DataFrame({"y": np.arange(400.0) ** 2})
    result = benchmarks.run(frame, horizon=1, origins=180, models=[], out=tmp_path, **OPTIONS)
    figure = plot_first_task(result)
    naive_errors = np.diff(frame["y"])[-180:]
    assert_allclose(figure.figure.axes[0].lines[0].get_ydata(), naive_errors.reshape(60, 3).mean(1))
    assert "Each point covers 3 origins" in figure.caption
