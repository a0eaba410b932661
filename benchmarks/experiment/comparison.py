"""Compare a saved run with a reference run, for the regression check."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmarks.analysis.regressed_series import find_regressed_series
from benchmarks.analysis.regression_check import (
    compare_scores,
    find_shared_windows,
    select_default_metrics,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_list
from benchmarks.reporting.check_report import describe_shared_windows
from benchmarks.store.run_directory import RunDirectory


@dataclass(frozen=True, eq=False)
class RunComparison:
    table: pd.DataFrame  # one row per task, model and metric
    regressed_series: pd.DataFrame
    tolerance: float
    notes: tuple[str, ...]


def compare_runs(
    run_path: Path, reference_path: Path, metrics: Sequence[str] | None, tolerance: float
) -> RunComparison:
    """Compare the runs on their shared windows. If `metrics` is None, use the default metrics."""
    run, reference = RunDirectory(run_path), RunDirectory(reference_path)
    shared_windows = find_shared_windows(run, reference)
    metrics = select_default_metrics(run, reference) if metrics is None else metrics
    table = compare_scores(run, reference, shared_windows, metrics, tolerance)
    if table.empty:
        raise InputError(
            f"{reference_path} has no score of {format_list(metrics)}. Choose another --metric."
        )
    series = find_regressed_series(run, reference, shared_windows)
    return RunComparison(table, series, tolerance, describe_shared_windows(shared_windows))
