import csv
import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

import benchmarks
from benchmarks.analysis.leaderboard import load_leaderboard
from benchmarks.cli.main import main
from benchmarks.store.inventory import INVENTORY_FILE


def read_report_file(result, name):
    return (result.report_directory / name).read_text(encoding="utf-8")


def copy_run_directory(result, destination):
    return shutil.copytree(result.run_directory.path, destination)


def test_csv_has_documented_columns_and_escapes_formulas(result, model_names):
    rows = list(csv.DictReader(read_report_file(result, "leaderboard.csv").splitlines()))
    columns = "task model rank rdr rdr_std rdr_low rdr_high smape_std beats_naive seeds failures"
    assert set(columns.split()) <= rows[0].keys()
    overall = {row["model"]: row for row in rows if row["task"] == "overall"}
    assert len(rows) == 2 * len(overall)
    assert f"'{model_names['formula']}" in overall
    beats_naive = [overall[name]["beats_naive"] for name in ("seasonal-naive", "naive", "broken")]
    assert beats_naive == ["true", "false", ""]
    assert (overall["noisy-naive"]["rank"], overall["broken"]["rank"]) == ("", "8")


def test_pairwise_csv_has_every_ordered_pair_and_escapes_formulas(result, model_names):
    pairs = pd.read_csv(result.report_directory / "pairwise.csv")
    assert " ".join(pairs.columns) == "task model other_model gap gap_low gap_high p_value"
    model_count = len(result.run_directory.manifest.models)
    pair_count = model_count * (model_count - 1)
    assert pairs["task"].value_counts().to_dict() == {"overall": pair_count, "data": pair_count}
    assert f"'{model_names['formula']}" in set(pairs["other_model"])
    has_failed_model = pairs[["model", "other_model"]].eq("broken").any(axis=1)
    assert pairs["p_value"].isna().equals(has_failed_model)


def test_markdown_escapes_names(result, model_names):
    tokens = MarkdownIt("commonmark").enable("table").parse(read_report_file(result, "README.md"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "image", "strong_open", "strong_close"}
    assert set(model_names.values()) <= {child.content for child in inline}


def test_markdown_links_exactly_the_written_figures(result):
    linked_paths = set(re.findall(r"\]\((figures/.*)\)", read_report_file(result, "README.md")))
    assert linked_paths == {
        f"figures/{path.name}" for path in (result.report_directory / "figures").iterdir()
    }
    assert len(linked_paths) >= 5


def test_figures_escape_names(result, model_names):
    def read_labels(figure):
        svg = read_report_file(result, f"figures/task1-{figure}.svg")
        return list(ElementTree.fromstring(svg).itertext())

    assert {model_names["latex"], model_names["seeded"]} <= set(read_labels("ranking"))
    rank_labels = [label.partition(":")[0] for label in read_labels("forecasts") if ": " in label]
    assert rank_labels == ["Best", "Median", "Worst"]


def test_latex_escapes_names(result):
    latex = read_report_file(result, "leaderboard.tex")
    assert r"\_\$\textbackslash{}frac\{a\$\&\%\#\textasciitilde{}\textasciicircum{}" in latex
    rows = [line for line in latex.splitlines() if line.endswith(r"\\")]
    assert len({row.count(" & ") for row in rows}) == 1
    assert any(r"$\pm$" in row for row in rows)


@pytest.mark.parametrize("name", ["README.md", "index.html"])
def test_report_states_assumptions_and_contains_no_directory(result, name):
    text = read_report_file(result, name)
    for expected in (
        "is significantly better than the random walk",
        "broken failed on data",
        "weights.bin",
        "known in advance, also in the test windows",
        "Missing values",
        "Excluded for having no actual: 1 test step",
        "fitted once",
        "recomputed at each origin",
        "Members",
        "By target",
        "Sampling units: 4 origins",
        "python -m benchmarks run",
    ):
        assert expected in text
    assert not re.search(f"someone|secrets|{result.report_directory.parent.parent.name}", text)


def test_report_command_fits_80_columns_and_exits_1_after_model_failure(result, tmp_path, capsys):
    assert main(["report", str(copy_run_directory(result, tmp_path / "results/published/x"))]) == 1
    *lines, markdown, html = capsys.readouterr().out.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert all(line.isprintable() for line in lines)
    assert any(line.startswith("- broken failed") for line in lines)
    assert markdown.endswith(str(tmp_path / "reports/published/x/README.md"))
    assert html.endswith("index.html")
    for name in ("index.html", "README.md"):
        assert (tmp_path / "reports/published/x" / name).read_text("utf-8") == read_report_file(
            result, name
        )


def test_report_accepts_another_metric_and_removes_stale_figures(result, tmp_path):
    run = copy_run_directory(result, tmp_path / "results/x")
    figures = shutil.copytree(result.report_directory, tmp_path / "reports/x") / "figures"
    (tmp_path / "reports/x" / INVENTORY_FILE).unlink()
    stale_figure = shutil.copy(figures / "task1-ranking.svg", figures / "task9-ranking.svg")
    manifest = json.loads((run / "run.json").read_text("utf-8"))
    manifest["models"][1]["pretrained"] = True
    (run / "run.json").write_text(json.dumps(manifest))
    reranked = benchmarks.report(run, metric="mape")
    assert reranked.leaderboard["mape"].dropna().head(8).is_monotonic_increasing
    assert "seasonal-naive †" in read_report_file(reranked, "README.md")
    assert not stale_figure.exists()


def test_scores_only_run_is_ranked_but_never_replaces_existing_report(result, tmp_path):
    (run := tmp_path / "results/x").mkdir(parents=True)
    for name in ("run.json", "scores.csv"):
        shutil.copy(result.run_directory.path / name, run)
    scores_only = benchmarks.report(run)
    assert scores_only.leaderboard["rank"].equals(result.leaderboard["rank"])
    assert scores_only.series.empty
    assert "no per-window errors" in read_report_file(scores_only, "README.md")
    (scores_only.report_directory / "index.html").write_text("full")
    assert read_report_file(benchmarks.report(run), "index.html") == "full"


def test_result_displays_its_leaderboard_in_notebook(result):
    assert '<div class="summary">' in result._repr_html_()
    assert "<table>" in result._repr_html_()
    assert "&lt;img" in result._repr_html_()
    assert re.fullmatch(r"<BacktestResult 'data': seasonal-naive ranks first.{,80}>", repr(result))


def test_constant_series_report_states_the_fallback_to_mae(tmp_path):
    frame = pd.DataFrame({"y": np.full(40, 5.0)})
    options = {"horizon": 1, "models": ["drift"], "jobs": 1, "quiet": True, "out": tmp_path}
    text = read_report_file(benchmarks.run(frame, **options), "README.md")
    assert "so the ranking is by MAE" in text
    assert "No model is significantly better than the random walk" in text
    assert not re.search(r"\b(nan|inf)\b", text)


def test_batched_reading_gives_the_same_leaderboard(result, monkeypatch):
    monkeypatch.setattr("benchmarks.store.run_directory.MAX_READ_BATCH_ROWS", 1)
    pd.testing.assert_frame_equal(load_leaderboard(result.run_directory).table, result.leaderboard)
