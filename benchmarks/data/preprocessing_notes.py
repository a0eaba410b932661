"""Describe a task's outliers, and its covariates that exceed their training range."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.data.dataset import Dataset
from benchmarks.data.series_names import format_id_suffix
from benchmarks.data.task import Task
from benchmarks.data.time_index import format_time
from benchmarks.formatting import format_list
from forecasters.interface import BoolArray, FloatArray
from forecasters.preprocessing.covariate_limits import CovariateLimits
from forecasters.preprocessing.preprocessor import HistoryCleaner


def describe_preprocessing(task: Task, scope: str = "the backtest") -> list[str]:
    """Describe the history of the last origin, as preprocessed after a fit at the first."""
    dataset, history = task.dataset, task.get_history(task.origins[-1])
    cleaner = HistoryCleaner.fit(task.get_history(task.last_training_index))
    return [
        *_describe_outliers(dataset, cleaner.detector.detect(history)),
        *_describe_ranges(dataset, dataset.past_labels, history.past, cleaner.past_limits, scope),
        *_describe_ranges(
            dataset, dataset.known_labels, history.known, cleaner.known_limits, scope
        ),
    ]


def add_forecast_notes(backtest_task: Task, forecast_task: Task) -> Task:
    """Return `backtest_task` with the notes of the forecast beyond the data, for its report."""
    dataset = backtest_task.dataset
    notes = (*dataset.notes, *describe_preprocessing(forecast_task, "the final forecast"))
    return replace(backtest_task, dataset=replace(dataset, notes=notes))


def _describe_outliers(dataset: Dataset, outliers: BoolArray) -> Iterator[str]:
    times = np.broadcast_to(dataset.local_times, (len(dataset.ids), dataset.times.shape[1]))
    descriptions = [
        f"{dataset.targets[target]}{format_id_suffix(dataset.ids, series)} at "
        f"{format_time(times[series, step])} ({dataset.values[series, step, target]:.10g})"
        for series, step, target in np.argwhere(outliers)
    ]
    if descriptions:
        yield (
            "Outliers, which built-in models treat as gaps in their history (baselines only in "
            f"a final forecast): {format_list(descriptions)}. Actuals are scored unchanged."
        )


def _describe_ranges(
    dataset: Dataset,
    labels: tuple[str, ...],
    covariates: FloatArray,
    limits: CovariateLimits,
    scope: str,
) -> Iterator[str]:
    """Yield a sentence for each covariate that left its range, with its most distant value."""
    test_values = covariates[:, limits.training_length :]
    excess = np.nan_to_num(np.maximum(test_values - limits.maximum, limits.minimum - test_values))
    is_clipped = (np.abs(limits.clip(covariates) - covariates) > 0).any(axis=(0, 1))
    for column in np.flatnonzero((excess > 0).any(axis=(0, 1))):
        series, step = np.unravel_index(excess[..., column].argmax(), excess.shape[:2])
        minimum, maximum = limits.minimum[series, 0, column], limits.maximum[series, 0, column]
        name = labels[column] + format_id_suffix(dataset.ids, int(series))
        sentence = (
            f"In {scope}, {name} left its training range of {minimum:g} to {maximum:g} "
            f"and reached {test_values[series, step, column]:g}."
        )
        if is_clipped[column]:
            sentence += " Built-in models get it clipped to about that range."
        yield sentence
