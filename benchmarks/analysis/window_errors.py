"""Load a run's per-window errors and the end of its series as arrays."""

from dataclasses import dataclass

import numpy as np

from benchmarks.analysis.correlation import CHANGE_COUNT, RecentSeries
from benchmarks.data.series_names import format_series_name
from benchmarks.scoring.metrics import list_window_columns
from benchmarks.store.manifest import TaskRecord
from benchmarks.store.run_directory import RunDirectory, to_time_numbers
from benchmarks.store.schema import WINDOWS_FILE
from forecasters.interface import FloatArray, IntArray

PER_WINDOW_METRICS = tuple(list_window_columns())


@dataclass(frozen=True)
class WindowErrors:
    errors: dict[str, FloatArray]  # metric → (model, origin, series, target): the mean over seeds
    scale: FloatArray  # (origin, series, target)
    ids: tuple[str, ...]
    targets: tuple[str, ...]
    origin_times: IntArray  # (origin, series): seconds, or step numbers
    is_dense: bool = False  # whether DTW and the quantile metrics cover only some origins

    @property
    def has_shared_time_axis(self) -> bool:
        return not np.ptp(self.origin_times, axis=1).any()

    def get_series_name(self, series_index: int, target_index: int) -> str:
        return format_series_name(self.ids, self.targets, series_index, target_index)


def load_window_errors(run: RunDirectory, task: TaskRecord) -> WindowErrors | None:
    """Return None if `run` has no per-window errors, or no model has a forecast of `task`."""
    if not run.has_file(WINDOWS_FILE):
        return None
    means = {
        model: errors.mean(axis=1)
        for model, errors in run.iter_window_errors(task, PER_WINDOW_METRICS)
    }
    if not means:
        return None
    missing_errors = np.full_like(next(iter(means.values())), np.nan)
    stacked = np.stack(
        [means.get(model.name, missing_errors) for model in run.manifest.models], axis=1
    )
    index = run.read_window_index(task)
    return WindowErrors(
        errors=dict(zip(PER_WINDOW_METRICS, stacked, strict=True)),
        scale=index.scale,
        ids=index.ids,
        targets=task.targets,
        origin_times=index.origin_times,
        is_dense=bool(task.sampled_origins),
    )


def load_recent_series(run: RunDirectory, task: TaskRecord) -> RecentSeries:
    season = round(task.seasons[0]) if task.seasons else 0
    series = run.read_series(task, start_index=max(task.length - CHANGE_COUNT - season, 0))
    return RecentSeries(series.values, to_time_numbers(series.times), season)
