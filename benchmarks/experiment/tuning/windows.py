"""The validation windows on which trials are scored."""

from dataclasses import replace

import numpy as np

from benchmarks.data.splitting import (
    build_validation_task,
    count_observations,
    drop_short_series,
    get_min_context_length,
)
from benchmarks.data.task import Task
from benchmarks.errors import InputError


def build_tuning_task(task: Task) -> Task:
    """Return as many windows as `task` has, shifted back to end at its first origin.

    There are fewer if they would leave less than half of the median series for training. With
    `--train-end`, the windows are those between it and the first origin.
    """
    task = replace(task, evaluation_mask=None)
    if task.train_end is not None:
        return drop_short_series(build_validation_task(task))
    first_origin, horizon = task.origins[0], task.total_horizon
    min_length = get_min_context_length(horizon)
    lengths = count_observations(task.dataset, first_origin)
    length = int(np.median(lengths))
    max_span = max(min(length // 2, length - min_length), horizon)
    origins = tuple(
        origin for origin in task.origins if origin - first_origin + horizon <= max_span
    )
    try:
        return drop_short_series(build_validation_task(replace(task, origins=origins)))
    except InputError:
        raise InputError(
            f"Task {task.name} is too short for --trials: a validation window needs "
            f"{min_length + horizon} values up to the first origin ({min_length} for training, "
            f"then {horizon}), and its longest series has {lengths.max()}. Lower --origins or "
            "--horizon, or omit --trials."
        ) from None
