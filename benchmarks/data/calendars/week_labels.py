"""Infer whether the date of a weekly step is the first or the last day of its period."""

import re

import numpy as np

from benchmarks.data.calendars.frequency import get_weekdays
from forecasters.interface import FloatArray, TimeArray

END_PATTERN = r"\b((week|wk|period) ?)?end(s|ed|ing)?(date)?\b|\bw ?e\b|\beow\b"
START_PATTERN = r"\b((week|wk|period) ?)?(start|begin|commenc)|\bw ?[cb]\b|\bweek of\b"
MIN_LIKELIHOOD_RATIO_STATISTIC = 10  # twice the difference of the log-likelihoods
THURSDAY = 3


def infer_week_end(
    time_columns: tuple[str, ...],
    times: TimeArray,
    values: FloatArray,
    counts_if_start: FloatArray,
    counts_if_end: FloatArray,
) -> tuple[bool, str]:
    """Return whether `times` end their periods, and the evidence.

    `values` (series, time, target) is the history. The counts are those of holidays in each step.
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", " ".join(time_columns)).lower()
    is_end, is_start = (bool(re.search(pattern, name)) for pattern in (END_PATTERN, START_PATTERN))
    if is_end != is_start:
        return is_end, "the column's name"
    changes = _average_scaled_changes(values)
    is_observed = ~np.isnan(changes)
    start_rss, end_rss = (
        _compute_residual_sum_of_squares(
            changes[is_observed], np.diff(counts[: values.shape[1]])[is_observed]
        )
        for counts in (counts_if_start, counts_if_end)
    )
    threshold = np.exp(MIN_LIKELIHOOD_RATIO_STATISTIC / max(is_observed.sum(), 1))
    if max(start_rss, end_rss) > threshold * min(start_rss, end_rss):
        return end_rss < start_rss, "the holidays' effect in the history"
    weekday = np.bincount(get_weekdays(times[: values.shape[1]])).argmax()
    return bool(weekday >= THURSDAY), "its weekday"


def _average_scaled_changes(values: FloatArray) -> FloatArray:
    """Return the (time - 1,) mean change over series and targets, each scaled by its magnitude."""
    changes = np.ma.masked_invalid(np.diff(values, axis=1))
    scaled = changes / np.abs(changes).mean(axis=1, keepdims=True)
    return np.asarray(np.ma.filled(scaled.sum(axis=(0, 2)) / scaled.count(axis=(0, 2)), np.nan))


def _compute_residual_sum_of_squares(response: FloatArray, predictor: FloatArray) -> float:
    design = np.column_stack([np.ones(len(predictor)), predictor])
    return float(((response - design @ np.linalg.lstsq(design, response)[0]) ** 2).sum())
