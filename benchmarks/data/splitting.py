"""Rolling origins, and the validation and calibration splits of a task."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from benchmarks.data.dataset import Dataset
from benchmarks.data.discontinued import drop_discontinued, find_discontinued
from benchmarks.data.task import Task
from benchmarks.errors import InputError
from forecasters.interface import IntArray

MAX_DEFAULT_ORIGIN_COUNT = 8
MAX_EXCLUDED_FRACTION = 0.05  # of the active series, before the default origin count is reduced
MIN_CONTEXT_LENGTH = 8
MIN_COMPETITION_CONTEXT_LENGTH = 4  # a competition's score includes its short series
MAX_FORECAST_VALUE_COUNT = 20_000_000  # origins × series × horizon × targets
MAX_CALIBRATION_ORIGIN_COUNT = 24
CALIBRATION_WINDOW_COUNT = 200  # a large panel reaches this count with one origin


def get_min_context_length(horizon: int) -> int:
    """Return the number of observations that a series must have at the first origin."""
    return max(horizon, MIN_CONTEXT_LENGTH)


def _get_min_series_length(task: Task) -> int:
    if task.dataset.horizon is None:
        return get_min_context_length(task.total_horizon)
    return max(task.total_horizon, MIN_COMPETITION_CONTEXT_LENGTH)


def count_observations(dataset: Dataset, origin: int) -> IntArray:
    """Return the number of observations of each series up to `origin`: the minimum over targets."""
    return np.asarray(np.isfinite(dataset.values[:, : origin + 1]).sum(axis=1).min(axis=1))


def compute_rolling_origins(
    dataset: Dataset,
    horizon: int,
    origin_count: int | None,
    step: int | None,
    first_origin: int | None,
    gap: int,
) -> tuple[int, ...]:
    """Return origins `step` apart, from `first_origin` or else ending with the last full window."""
    step, total_horizon = step or horizon, gap + horizon
    last_origin = dataset.length - 1 - total_horizon
    if first_origin is not None:
        origins = range(first_origin, last_origin + 1, step)
        if len(origins) < (origin_count or 1):
            raise InputError(
                f"{dataset.name} has {dataset.length - 1 - first_origin} steps after "
                f"--first-origin, and needs {total_horizon + ((origin_count or 1) - 1) * step}. "
                "Choose an earlier --first-origin."
            )
        return tuple(origins[:origin_count])
    origin_count = origin_count or _select_origin_count(dataset, total_horizon, step)
    return tuple(range(last_origin - (origin_count - 1) * step, last_origin + 1, step))


def _select_origin_count(dataset: Dataset, horizon: int, step: int) -> int:
    if dataset.horizon is not None:
        return 1  # a competition's official split
    if len(dataset.times) > 1:
        return _count_origins(int(count_observations(dataset, dataset.length).min()), horizon, step)
    is_active = ~find_discontinued(dataset, dataset.length - 1, horizon)
    counts = np.isfinite(dataset.values).cumsum(axis=1)
    # (series, time): the cumulative observation count, as the minimum over active targets
    counts = np.where(is_active[:, None], counts, dataset.length).min(axis=2)[is_active.any(axis=1)]
    candidates = np.arange(dataset.length - 1 - horizon, -1, -step)[:MAX_DEFAULT_ORIGIN_COUNT]
    max_origin_counts = (counts[:, candidates] >= get_min_context_length(horizon)).sum(axis=1)
    if not max_origin_counts.any():
        return _count_origins(dataset.length, horizon, step)
    lengths = (counts[max_origin_counts > 0] > 0).sum(axis=1)
    origin_count = _count_origins(int(np.median(lengths)), horizon, step)
    # Up to half of the origins are dropped so that series that began late are backtested too.
    eligible_counts = max_origin_counts[
        2 * max_origin_counts >= min(origin_count, max(max_origin_counts))
    ]
    return min(
        origin_count, int(np.quantile(eligible_counts, MAX_EXCLUDED_FRACTION, method="lower"))
    )


def _count_origins(length: int, horizon: int, step: int) -> int:
    """Return the number of origins that leaves two thirds of `length` steps for training."""
    training_length = max(math.ceil(length * 2 / 3), get_min_context_length(horizon))
    return int(
        np.clip((length - training_length - horizon) // step + 1, 1, MAX_DEFAULT_ORIGIN_COUNT)
    )


def build_validation_task(task: Task) -> Task:
    """Shift the windows back to end at the first origin, and truncate the dataset there."""
    dataset, end = task.dataset, max(task.origins[0] + 1, 1)
    truncated = {
        key: getattr(dataset, key)[:, :end] for key in ("values", "past", "known", "times")
    }
    note = "These are validation windows: the data ends before the first test window."
    offsets = None if dataset.utc_offsets is None else dataset.utc_offsets[:end]
    validation_dataset = replace(
        dataset, **truncated, utc_offsets=offsets, notes=(*dataset.notes, note)
    )
    return replace(task, dataset=validation_dataset, origins=_compute_validation_origins(task))


def _compute_validation_origins(task: Task) -> tuple[int, ...]:
    """Return the origins shifted back, or all that fit from `train_end` on, equally spaced."""
    origins, last_origin = task.origins, task.origins[0] - task.total_horizon
    if task.train_end is None:
        return tuple(origin - origins[-1] + last_origin for origin in origins)
    if last_origin < task.train_end:
        raise InputError(
            f"A validation window needs {task.total_horizon} steps between --train-end and the "
            f"first origin, and {task.dataset.name} has {origins[0] - task.train_end}. "
            "Choose an earlier --train-end."
        )
    step = origins[1] - origins[0] if len(origins) > 1 else task.horizon
    return tuple(range(task.train_end, last_origin + 1, step))


def drop_short_series(task: Task) -> Task:
    """Drop the series that are discontinued or too short at the end of the training data."""
    task = drop_discontinued(task)
    counts = count_observations(task.dataset, max(task.last_training_index, -1))
    is_long_enough = counts >= _get_min_series_length(task)
    if not is_long_enough.any():
        raise _make_too_short_error(task)
    if (value_count := math.prod(task.forecast_shape)) > MAX_FORECAST_VALUE_COUNT:
        raise InputError(
            f"Task {task.name} requires {value_count:,} forecast values per model, and the limit "
            f"is {MAX_FORECAST_VALUE_COUNT:,}. Lower --origins or --horizon."
        )
    short_ids = tuple(compress(task.dataset.ids, ~is_long_enough))
    subset = task.select_series(np.flatnonzero(is_long_enough))
    return replace(subset, excluded_ids=task.excluded_ids + short_ids)


def describe_horizon(task: Task) -> str:
    return f"horizon {task.horizon}" + (f" after a gap of {task.gap}" if task.gap else "")


def _make_too_short_error(task: Task) -> InputError:
    dataset, min_length = task.dataset, _get_min_series_length(task)
    test_length = dataset.length - 1 - task.origins[0]
    max_count = count_observations(dataset, dataset.length).max()
    noun = "active series" if task.discontinued else "series"
    flags = "--horizon or --gap" if task.gap else "--horizon"
    flags += " or --origins" if len(task.origins) > 1 else ""
    return InputError(
        f"{dataset.name} is too short for {describe_horizon(task)}: it needs "
        f"{min_length + test_length} steps ({min_length} observed for training, then {test_length} "
        f"for testing), and its longest {noun} has {max_count} values. Lower {flags}."
    )


def build_calibration_task(task: Task) -> Task | None:
    """Return a backtest that ends at the first origin of `task`, or None if it is too short.

    Its residuals calibrate the prediction intervals.
    """
    first_origin, horizon = task.origins[0], task.total_horizon
    length = int(np.median(count_observations(task.dataset, first_origin)))
    origin_count = min(
        MAX_CALIBRATION_ORIGIN_COUNT, math.ceil(CALIBRATION_WINDOW_COUNT / len(task.dataset.ids))
    )
    span = max(horizon, min(length // 3, task.gap + origin_count * task.horizon))
    if (validation_length := first_origin - task.last_training_index) >= horizon:
        span = validation_length  # the fit has the same training data as that of `task`
    if length - span < get_min_context_length(horizon):
        return None
    origins = np.unique(
        np.linspace(first_origin - span, first_origin - horizon, origin_count).round().astype(int)
    )
    refit_every = task.refit_every
    if (
        refit_every is not None and refit_every > 1
    ):  # calibration has no more fits than the backtest
        refit_every = max(refit_every, math.ceil(len(origins) / len(task.origins_by_fit)))
    try:
        return drop_short_series(
            replace(
                task, origins=tuple(origins.tolist()), evaluation_mask=None, refit_every=refit_every
            )
        )
    except InputError:
        return None
