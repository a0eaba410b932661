"""Write a report in every format to `reports/NAME`."""

from pathlib import Path

import pandas as pd

from benchmarks.analysis.grouped_scores import build_series_scores
from benchmarks.analysis.leaderboard import SIGNIFICANCE_COLUMNS, Leaderboard
from benchmarks.reporting.builder import build_report
from benchmarks.reporting.renderers.html import render_html
from benchmarks.reporting.renderers.latex import render_latex
from benchmarks.reporting.renderers.markdown import render_markdown, render_markdown_tables
from benchmarks.store.atomic_write import stage_directory
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.safe_csv import write_csv, write_large_csv
from benchmarks.store.schema import (
    FIGURES_DIRECTORY,
    HTML_FILE,
    LEADERBOARD_CSV_FILE,
    LEADERBOARD_LATEX_FILE,
    MARKDOWN_FILE,
    PAIRWISE_FILE,
    PAPER_LATEX_FILE,
    PAPER_MARKDOWN_FILE,
    REPORT_FILES,
    SERIES_SCORES_FILE,
)


def write_reports(run_directory: RunDirectory, leaderboard: Leaderboard, destination: Path) -> None:
    series_scores = build_series_scores(run_directory, leaderboard)
    document = build_report(run_directory, leaderboard, series_scores)
    files = {
        f"{FIGURES_DIRECTORY}/{chart.name}.svg": chart.standalone_svg for chart in document.charts
    }
    files[HTML_FILE] = render_html(document)
    files[MARKDOWN_FILE] = render_markdown(document)
    files[LEADERBOARD_LATEX_FILE] = render_latex(document.leaderboard_tables)
    files[PAPER_LATEX_FILE] = render_latex(document.paper_tables)
    files[PAPER_MARKDOWN_FILE] = render_markdown_tables(document.paper_tables)
    with stage_directory(destination, marker=HTML_FILE, obsolete=REPORT_FILES) as staging_directory:
        (staging_directory / FIGURES_DIRECTORY).mkdir()
        for name, text in files.items():
            (staging_directory / name).write_text(text, encoding="utf-8", newline="\n")
        write_csv(_format_booleans(leaderboard.table), staging_directory / LEADERBOARD_CSV_FILE)
        write_csv(leaderboard.pairwise_table, staging_directory / PAIRWISE_FILE)
        write_large_csv(series_scores, staging_directory / SERIES_SCORES_FILE)


def _format_booleans(table: pd.DataFrame) -> pd.DataFrame:
    labels = {True: "true", False: "false"}
    return table.assign(**{name: table[name].map(labels) for name in SIGNIFICANCE_COLUMNS})
