"""The resolution to which the cache rounds the forecasts of a dense task."""

import numpy as np

from benchmarks.data.task import Task
from forecasters.baselines import compute_mean_absolute_change
from forecasters.interface import FloatArray
from forecasters.model_spec import ModelSpec
from forecasters.preprocessing.outliers import compute_change_quantiles, compute_changes

MAX_CHANGE_FRACTION = 1 / 32  # rounding adds at most 0.0001 squared typical changes to the MSE


def compute_resolution(task: Task, model: ModelSpec) -> FloatArray:
    """Return (series, 1, target): a power of 2 from the training data, or 0 for exact forecasts.

    A typical change is the mean one, or the median nonzero one if outliers make that smaller.
    """
    values = task.dataset.values[:, : task.last_training_index + 1]
    if model.is_baseline and not model.stochastic:  # every skill score is relative to these
        return np.zeros_like(values[:, :1])
    median_change, _, _ = compute_change_quantiles(compute_changes(values))
    typical_change = np.minimum(compute_mean_absolute_change(values), median_change)
    resolution = 2 ** np.floor(np.log2(MAX_CHANGE_FRACTION * typical_change))
    return np.asarray(np.nan_to_num(resolution)[:, None])  # a constant history has no median change
