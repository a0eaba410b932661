"""Mask a task's outliers, for a final forecast by a model that does not detect them."""

from dataclasses import replace

import numpy as np

from benchmarks.data.task import Task
from forecasters.preprocessing.outliers import OutlierDetector


def mask_outliers(task: Task) -> Task:
    """Return `task` with NaN for its outliers. Its only origin must be the last step."""
    history = task.get_history(task.origins[0])
    values = np.where(OutlierDetector.fit(history).detect(history), np.nan, history.values)
    return replace(task, dataset=replace(task.dataset, values=values))
