"""Detect series that have ended, as opposed to those whose latest values are only late."""

from dataclasses import replace

import numpy as np

from benchmarks.data.dataset import Dataset
from benchmarks.data.task import Task
from benchmarks.errors import InputError
from benchmarks.formatting import format_list, get_natural_sort_key
from forecasters.imputation import find_last_observed_indices
from forecasters.interface import BoolArray, FloatArray, IntArray

MIN_ALLOWED_LAG = 6  # steps
MAX_LAG_FRACTION = 0.25  # of the steps from a series' first observation to its last
GAP_MULTIPLIER = 2  # times the maximum interval between a series' observations


def find_discontinued(dataset: Dataset, origin: int, horizon: int) -> BoolArray:
    """Return a (series, target) mask of those whose last observation is too long before `origin`.

    A series with any observation after `origin` is never discontinued, so every actual is scored.
    """
    last_observed = find_last_observed_indices(dataset.values)
    first_index, last_index = np.isfinite(dataset.values).argmax(axis=1), last_observed[:, -1]
    intervals = np.where(last_observed[:, :-1] >= 0, np.diff(last_observed, axis=1), 0)
    allowed_lag = compute_allowed_lag(
        last_index - first_index, intervals.max(axis=1, initial=0), horizon, dataset.seasons
    )
    return np.asarray((last_index >= 0) & (origin - last_index > allowed_lag))


def compute_allowed_lag(
    spans: IntArray, max_intervals: IntArray, horizon: int, seasons: tuple[float, ...]
) -> FloatArray:
    """Return the steps by which an active series' last observation may precede an origin."""
    cycle_length = max([horizon, *seasons[:1]])
    return np.asarray(
        np.maximum(
            np.minimum(cycle_length, MAX_LAG_FRACTION * spans),
            np.maximum(GAP_MULTIPLIER * max_intervals, MIN_ALLOWED_LAG),
        )
    )


def drop_discontinued(task: Task) -> Task:
    """Drop the series whose targets have all ended, and the targets that ended in every series."""
    dataset = task.dataset
    has_ended = find_discontinued(dataset, task.origins[0], task.horizon)
    if has_ended.all():
        raise InputError(
            f"Every series of {dataset.name} ends long before the first origin. "
            "Increase --origins, or choose an earlier --first-origin."
        )
    is_series_ended, is_target_ended = has_ended.all(axis=1), has_ended.all(axis=0)
    ids, targets = np.array(dataset.ids, dtype=object), np.array(dataset.targets, dtype=object)
    ended_ids = tuple(ids[is_series_ended])
    if dataset.ended_ids:
        ended_ids = tuple(sorted(dataset.ended_ids + ended_ids, key=get_natural_sort_key))
    names = (*ended_ids, *targets[is_target_ended])
    if not names:
        return task
    note = (
        f"Excluded as discontinued before the first origin ({len(names):,}): {format_list(names)}."
    )
    active_dataset = replace(
        dataset,
        targets=tuple(targets[~is_target_ended]),
        values=dataset.values[:, :, ~is_target_ended],
        notes=(*dataset.notes, note),
        ended_ids=(),
    )
    active_task = replace(task, dataset=active_dataset, discontinued=task.discontinued + names)
    return active_task.select_series(np.flatnonzero(~is_series_ended))
