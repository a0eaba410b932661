"""The scores of every model by series, or by origin."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.reference_models import NAIVE
from benchmarks.analysis.window_errors import WindowErrors
from benchmarks.scoring.aggregation import WindowGroups, aggregate_metric, get_columns
from benchmarks.scoring.metrics import METRICS, SKILL_COMPONENTS
from benchmarks.store.manifest import TaskRecord
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import SERIES_SCORE_KEYS
from forecasters.interface import FloatArray, IntArray


def compute_group_scores(
    run: RunDirectory,
    task: TaskRecord,
    windows: WindowErrors,
    group_indices: IntArray,
    metrics: Sequence[str],
) -> dict[str, FloatArray]:
    """Return (metric, group) for each model that has forecasts: the mean score over seeds.

    `group_indices` broadcasts to (origin, series, target), and has every value from 0 to its
    maximum.
    """
    shape = windows.scale.shape
    groups = WindowGroups.from_indices(
        np.broadcast_to(np.arange(shape[-1]), shape).ravel(),
        np.broadcast_to(group_indices, shape).ravel(),
    )
    naive_index = [model.name for model in run.manifest.models].index(NAIVE)
    naive_columns = {name: windows.errors[name][naive_index].ravel() for name in SKILL_COMPONENTS}
    column_names = list(dict.fromkeys(column for name in metrics for column in get_columns(name)))

    def score_fit(values: FloatArray) -> list[FloatArray]:
        columns = dict(zip(column_names, values.reshape(len(values), -1), strict=True))
        columns["scale"] = windows.scale.ravel()
        return [aggregate_metric(name, columns, naive_columns, groups) for name in metrics]

    return {
        model: np.mean(list(map(score_fit, values.swapaxes(0, 1))), axis=0)
        for model, values in run.iter_window_errors(task, column_names)
    }


def build_series_scores(run: RunDirectory, leaderboard: Leaderboard) -> pd.DataFrame:
    """Return a row per task, model (best first), series and target; none without window errors."""
    tables = [
        table
        for task in run.manifest.tasks
        for table in _iter_model_series_scores(run, leaderboard, task)
    ]
    if not tables:
        return pd.DataFrame(columns=[*SERIES_SCORE_KEYS, *METRICS])
    return pd.concat(tables, ignore_index=True)


def _iter_model_series_scores(
    run: RunDirectory, leaderboard: Leaderboard, task: TaskRecord
) -> Iterator[pd.DataFrame]:
    if (units := leaderboard.sampling_units[task.name]) is None:
        return
    windows = units.windows
    group_indices = np.arange(task.series * len(task.targets)).reshape(task.series, -1)
    scores = compute_group_scores(run, task, windows, group_indices, list(METRICS))
    for model in leaderboard.tables_by_task[task.name]["model"]:
        if model in scores:
            keys = pd.MultiIndex.from_product(
                [[task.name], [model], windows.ids, task.targets], names=SERIES_SCORE_KEYS
            )
            yield pd.DataFrame(scores[model].T, keys, list(METRICS)).reset_index()
