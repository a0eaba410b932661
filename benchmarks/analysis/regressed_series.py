"""Find the series of a panel whose error regressed between two comparable runs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from benchmarks.analysis.shared_windows import SharedWindows, WindowSelection, match_windows
from benchmarks.scoring.nan_arithmetic import safe_divide
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import WINDOWS_FILE
from forecasters.interface import FloatArray, IntArray

SERIES_REGRESSION_RATIO = 1.5  # of the new RMSE to the reference RMSE
COLUMNS = ["task", "model", "id", "before", "after"]


def find_regressed_series(
    run: RunDirectory, reference: RunDirectory, shared_windows: Mapping[str, SharedWindows]
) -> pd.DataFrame:
    """Return the regressed series, worst first, with their RMSE scaled by the one-step change.

    A series is listed only if every new seed is worse than every reference seed.
    """
    rows = []
    has_windows = run.has_file(WINDOWS_FILE) and reference.has_file(WINDOWS_FILE)
    reference_tasks = {task.name: task for task in reference.manifest.tasks}
    for task in run.manifest.tasks:
        if not has_windows or task.series == 1 or task.name not in reference_tasks:
            continue
        shared = shared_windows.get(task.name) or match_windows(
            run, task, reference, reference_tasks[task.name]
        )
        window_ids = run.read_windows(task, ["id"])["id"]
        series_indices, ids = pd.factorize(window_ids.iloc[shared.new.indices])
        old, new = (
            _compute_scaled_rmse_by_series(selection, series_indices)
            for selection in (shared.old, shared.new)
        )
        for model in new:
            if model not in old:
                continue
            before, after = old[model].mean(axis=0), new[model].mean(axis=0)
            is_worse_for_all_seeds = new[model].min(axis=0) > old[model].max(axis=0)
            for index in np.flatnonzero(
                is_worse_for_all_seeds & (after > SERIES_REGRESSION_RATIO * before)
            ).tolist():
                rows.append((task.name, model, ids[index], before[index], after[index]))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.iloc[np.argsort((table["before"] / table["after"]).to_numpy(float))]


def _compute_scaled_rmse_by_series(
    windows: WindowSelection, series_indices: IntArray
) -> dict[str, FloatArray]:
    """Return, by model, the mean scaled RMSE with shape (seed, series)."""
    window_counts = np.bincount(series_indices, windows.scale > 0).clip(1)
    means = {}
    for model, errors in windows.run.iter_window_errors(windows.task, ["rmse"]):
        scaled = np.nan_to_num(safe_divide(windows.select(errors)[0], windows.scale))
        means[model] = (
            np.stack([np.bincount(series_indices, row) for row in scaled]) / window_counts
        )
    return means
