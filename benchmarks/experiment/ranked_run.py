"""Rank a saved run and write its reports."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.analysis.leaderboard import Leaderboard, load_leaderboard
from benchmarks.config.suite import PUBLISHED_DIRECTORY
from benchmarks.reporting.published_index import write_published_index
from benchmarks.reporting.renderers.writer import write_reports
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import HTML_FILE, WINDOWS_FILE


@dataclass(frozen=True, eq=False)
class RankedRun:
    directory: RunDirectory
    leaderboard: Leaderboard
    report_directory: Path
    reports_kept: bool


def rank_and_report(
    run_path: Path,
    metric: str | None = None,
    reference: str | None = None,
    table_metrics: Sequence[str] = (),
    *,
    replaces_reports: bool = False,
) -> RankedRun:
    """Rank a run and write its reports. The metrics and `reference` default to the run's.

    Unless `replaces_reports` is true, a run that has only scores keeps any existing reports.
    """
    directory = RunDirectory(run_path)
    leaderboard = load_leaderboard(directory, metric, reference, table_metrics)
    report_directory = _get_report_directory(run_path)
    # Git tracks only the scores of a published run, which cannot reproduce its full report.
    has_reports = (report_directory / HTML_FILE).is_file()
    reports_kept = has_reports and not (replaces_reports or directory.has_file(WINDOWS_FILE))
    if not reports_kept:
        write_reports(directory, leaderboard, report_directory)
        absolute_path = _normalize_path(run_path)
        if absolute_path.parent.name == PUBLISHED_DIRECTORY:
            write_published_index(absolute_path.parent, _get_report_directory(absolute_path).parent)
    return RankedRun(directory, leaderboard, report_directory, reports_kept)


def _get_report_directory(run_path: Path) -> Path:
    """Map `results/NAME` to `reports/NAME`, and any other `DIR/NAME` to `DIR/reports/NAME`."""
    absolute_path = _normalize_path(run_path)
    root, name = absolute_path.parent, Path(absolute_path.name)
    if root.name == PUBLISHED_DIRECTORY:
        root, name = root.parent, PUBLISHED_DIRECTORY / name
    if root.name == "results":
        root = root.parent
    directory = root / "reports" / name
    return directory if run_path.is_absolute() else Path(os.path.relpath(directory))


def _normalize_path(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
