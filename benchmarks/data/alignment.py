"""Shift the series of a task whose cutoffs differ, so that no model sees a test period."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.data.dataset import Dataset
from benchmarks.data.reading.formats.competition import END_ALIGNMENT_NOTE, restore_frequency
from benchmarks.data.reading.limits import check_limit
from benchmarks.data.task import Task
from forecasters.interface import BoolArray, FloatArray, IntArray, TimeArray

type ForecastsByModelSeed = Mapping[tuple[str, int | None], tuple[FloatArray, FloatArray | None]]

OFFICIAL_SPLIT_NOTE = (
    "A competition's official split is kept as it is, so a model that learns across series may "
    "train on one series during another's test period."
)
EARLIEST_CUTOFF_NOTE = (
    "The series end at different times and a model learns across them, so models are fitted at "
    "the earliest cutoff of all. Each series is scored at its own cutoffs."
)


def align_series(
    task: Task, forecasts: ForecastsByModelSeed, has_global_model: bool
) -> tuple[Task, ForecastsByModelSeed]:
    """Return `task` and its (mean, quantiles) `forecasts`, with each series shifted in time.

    A global model would see one series' test period in another that is cut later, so it needs all
    series on one time axis. Local models can instead be fitted at each series' own cutoffs.
    """
    dataset = task.dataset
    if dataset.horizon == task.total_horizon and len(task.origins) == 1:
        notes = (*dataset.notes, OFFICIAL_SPLIT_NOTE)
        return replace(task, dataset=replace(dataset, notes=notes)), forecasts
    is_scored = task.evaluation_mask
    if is_scored is None:
        is_scored = np.ones(task.forecast_shape[:3], bool)
    if has_global_model:
        aligned_dataset, shifts = _align_time_axes(dataset)
    else:
        aligned_dataset, shifts = _align_cutoffs(task, is_scored)
    if not shifts.any():
        return task, forecasts
    origin_indices, series = np.nonzero(is_scored.any(axis=2))
    cutoffs = np.array(task.origins)[origin_indices] + shifts[series]
    origins, new_origin_indices = np.unique(cutoffs, return_inverse=True)

    def regroup_windows(windows: NDArray[Any], fill_value: Any = np.nan) -> NDArray[Any]:
        result = np.full((len(origins), *windows.shape[1:]), fill_value)
        result[new_origin_indices, series] = windows[origin_indices, series]
        return result

    check_limit("values", len(origins) * is_scored[0].size, f"The windows of {dataset.name} span")
    aligned_task = replace(
        task,
        dataset=aligned_dataset,
        origins=tuple(origins.tolist()),
        evaluation_mask=regroup_windows(is_scored, False),
    )
    return aligned_task, {
        key: (regroup_windows(mean), None if quantiles is None else regroup_windows(quantiles))
        for key, (mean, quantiles) in forecasts.items()
    }


def _align_cutoffs(task: Task, is_scored: BoolArray) -> tuple[Dataset, IntArray]:
    """Give each series its own time axis, shifted so that all the last cutoffs coincide."""
    dataset, offsets = task.dataset, task.dataset.utc_offsets
    last_cutoffs = np.where(is_scored.any(axis=2), np.array(task.origins)[:, None], -1).max(axis=0)
    shifts = np.where(last_cutoffs < 0, 0, last_cutoffs.max() - last_cutoffs)
    # All series share `utc_offsets`, which cannot follow their shifts across a DST transition.
    if not shifts.any() or (offsets is not None and np.ptp(offsets)):
        return dataset, np.zeros_like(shifts)
    steps = np.maximum(np.arange(dataset.times.shape[1]) - shifts[:, None], 0)
    times = dataset.times[np.arange(len(shifts))[:, None] % len(dataset.times), steps]
    notes = (*dataset.notes, "Each series is cut at its own cutoffs.")
    return replace(_shift_dataset(dataset, shifts, times), notes=notes), shifts


def _align_time_axes(dataset: Dataset) -> tuple[Dataset, IntArray]:
    """Shift series that are aligned at their ends, so that a time index is one period in all."""
    if len(dataset.times) == 1 or dataset.times.dtype.kind != "M":
        return dataset, np.zeros(len(dataset.ids), np.int64)
    frequencies = [restore_frequency(times, dataset.frequency) for times in dataset.times]
    first_times = dataset.times[:, 0]
    reference = frequencies[first_times.argmin()]
    nearest = reference.find_steps(first_times)[0]
    shifts = np.where(reference.get_times(nearest) > first_times, nearest - 1, nearest)  # floor
    if not shifts.any():
        return dataset, shifts
    shifts -= (shifts + np.isfinite(dataset.values).any(axis=2).argmax(axis=1)).min()
    steps = np.arange(dataset.times.shape[1] + shifts.max())
    check_limit("values", len(shifts) * len(steps), f"{dataset.name} would span")
    times = np.array(
        [frequency.get_times(steps - shifts[row]) for row, frequency in enumerate(frequencies)]
    )
    times = times[:1] if (times == times[0]).all() else times
    notes = (*(note for note in dataset.notes if note != END_ALIGNMENT_NOTE), EARLIEST_CUTOFF_NOTE)
    return replace(_shift_dataset(dataset, shifts, times), notes=notes), shifts


def _shift_dataset(dataset: Dataset, shifts: IntArray, times: TimeArray) -> Dataset:
    """Move each series `shifts` steps later, onto the time axis `times`."""
    added_step_count = times.shape[1] - dataset.times.shape[1]
    rows = np.arange(len(shifts))[:, None]

    def shift_array(values: FloatArray) -> FloatArray:
        steps = np.arange(values.shape[1] + added_step_count) - shifts[:, None]
        valid_steps = steps.clip(0, values.shape[1] - 1)
        return np.where((steps == valid_steps)[..., None], values[rows, valid_steps], np.nan)

    return replace(
        dataset,
        values=shift_array(dataset.values),
        past=shift_array(dataset.past),
        known=shift_array(dataset.known),
        times=times,
    )
