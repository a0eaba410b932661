"""Published scores, the paper's tables and the critical difference diagram, on one real run."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import benchmarks
from benchmarks.reporting.blocks import Cell, Column, Table
from benchmarks.reporting.paper_tables import GroupTables
from benchmarks.reporting.renderers.latex import render_latex
from tests.helpers.data import make_monthly_frame

RIVAL, SOURCE = "[R]_--<b>&%", "A *paper* of 100% <i>#1"
PLUG_IN = """
import numpy as np

def noisy(history, horizon, seed):
    return history[-12:][:horizon] + 12 + np.random.default_rng(seed).normal(0, 1, horizon)

def flaky(history, horizon):
    if horizon == 2:
        raise ValueError("unsupported horizon")
    return history[-12:][:horizon] + 12
"""
SUITE = f"""
data = "sales.csv"
models = ["mine.py:noisy", "mine.py:flaky", "noisy-naive"]
seeds = 3
metric = "mae"
origins = 2
[tasks.a]
horizon = [2, 6]
[tasks.b]
horizon = [3, 4, 5]

[task_groups.Weighted]
tasks = "a"
metrics = "smape,bias"
aggregate = "weighted-mean"
[task_groups.Geometric]
tasks = "b"
aggregate = "geometric-mean"

[[published]]
source = "{SOURCE}"
metric = "smape"
scores."{RIVAL}" = {{ a-2 = 0.1, a-6 = 0.5 }}
scores.Partial = {{ a-2 = 77.0 }}
[[published]]
source = "Another"
metric = "mae"
scores.Stated = {{ b-3 = 20.0, b-4 = 40.0, b-5 = 80.0, Geometric = 41.0 }}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("paper")
    make_monthly_frame().to_csv(directory / "sales.csv", index=False)
    (directory / "mine.py").write_text(PLUG_IN)
    (directory / "suite.toml").write_text(SUITE)
    return benchmarks.run(suite=directory / "suite.toml", out=directory, jobs=1, quiet=True)


def get_cells(run, group_index, title):
    """Return the cells of a column of a paper table, by row label."""
    (table,) = GroupTables(run.rankings, run.rankings.task_groups[group_index]).iter_full_tables()
    (column,) = (column for column in table.columns if column.full_title == title)
    labels = (cell.text for cell in table.columns[0].cells)
    return dict(zip(labels, column.cells, strict=True))


def get_seed_scores(run, model, metric):
    return run.scores[run.scores["model"] == model].pivot(
        index="seed", columns="task", values=metric
    )


def read_report(run, name):
    return (run.report_directory / name).read_text("utf-8")


def test_weighted_mean_counts_each_forecast_value_once(run):
    scores = get_seed_scores(run, "noisy", "smape")
    expected = (2 * scores["a-2"] + 6 * scores["a-6"]) / 8
    cell = get_cells(run, 0, "All: sMAPE")["noisy"]
    assert cell.sort_key == pytest.approx(expected.mean())
    assert float(cell.std) == pytest.approx(expected.std(), abs=0.005)


def test_geometric_mean_is_that_of_task_scores(run):
    expected = np.prod(get_seed_scores(run, "noisy", "mae").mean()[["b-3", "b-4", "b-5"]]) ** (
        1 / 3
    )
    assert get_cells(run, 1, "Geometric mean")["noisy"].sort_key == pytest.approx(expected)


def test_published_aggregate_is_stated_or_computed_from_all_tasks(run):
    cells = get_cells(run, 0, "All: sMAPE")
    assert cells[f"{RIVAL} [1]"].sort_key == pytest.approx(0.4)
    assert cells["Partial [1]"].text == cells["flaky !"].text == "–"
    assert get_cells(run, 1, "Geometric mean")["Stated [1]"].sort_key == 41


def test_best_and_second_include_published_scores_and_exclude_controls(run):
    cells = get_cells(run, 0, "a-2: sMAPE")
    emphases = {label: cell.emphasis for label, cell in cells.items() if cell.emphasis}
    assert emphases == {f"{RIVAL} [1]": "best", "noisy": "second"}
    assert not any(cell.emphasis for cell in get_cells(run, 0, "a-2: Bias").values())


def test_model_with_failure_is_listed_last(run):
    assert list(get_cells(run, 0, "a-6: sMAPE"))[-3:] == ["flaky !", f"{RIVAL} [1]", "Partial [1]"]


def test_published_scores_are_stored_but_not_ranked(run):
    assert run.run_directory.manifest.published[0].scores[RIVAL] == {"a-2": 0.1, "a-6": 0.5}
    assert RIVAL not in set(run.leaderboard["model"])
    assert re.search(r"^\| – \| \*Stated \\\[1\\\]\* \| 20\.0", read_report(run, "README.md"), re.M)


@pytest.mark.parametrize(
    ("name", "model", "source"),
    [
        ("index.html", "[R]_--&lt;b&gt;&amp;%", "100% &lt;i&gt;#1"),
        ("README.md", r"\[R\]\_--\<b\>\&%", r"A \*paper\* of"),
        ("paper.md", r"\[R\]\_--\<b\>\&%", r"A \*paper\* of"),
        ("paper.tex", r"{[}R]\_-{}-\textless{}b", r"of 100\% "),
        ("leaderboard.tex", r"{[}R]\_-{}-\textless{}b", r"of 100\% "),
    ],
)
def test_every_format_has_escaped_published_rows_and_source(run, name, model, source):
    assert model in read_report(run, name)
    assert source in read_report(run, name)


def test_terminal_shows_aggregates_with_published_rows(run):
    assert re.search(r"^Stated \[1\] +41\.0", str(run), re.M)
    assert SOURCE in " ".join(str(run).split())


def test_critical_difference_diagram_lists_ranked_models_by_mean_rank(run):
    labels = re.findall(r">([a-z][\w-]+)</text>", read_report(run, "figures/overall-ranks.svg"))
    ranks = run.leaderboard.query("task != 'overall'").groupby("model")["rank"].mean().dropna()
    assert labels == [*ranks.sort_values().index, "baselines", "plug-in"]  # then the legend


def test_table_metrics_replace_those_of_every_group(run, tmp_path):
    directory = shutil.copytree(run.run_directory.path, tmp_path / "results/x")
    report = benchmarks.report(directory, table_metrics="mse,wape")
    assert read_report(report, "paper.md").count("MSE and WAPE by task.") == 2
    with pytest.raises(benchmarks.InputError, match="Unknown metric 'msee'"):
        benchmarks.report(directory, table_metrics="msee")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(run, tmp_path):
    names = Column("Model", tuple(map(Cell, ["[a]", "*b", r"_$\frac{a$&%#~^`"])), "name")
    tables = [read_report(run, name) for name in ("paper.tex", "leaderboard.tex")]
    body = "".join([*tables, render_latex([Table((names,))])])
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "main.tex").write_text(f"{preamble}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main.tex"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert process.returncode == 0, process.stdout[-1000:]
