"""Warn if the best model's forecasts are systematically too low or too high."""

import numpy as np

from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL
from benchmarks.formatting import format_list
from benchmarks.reporting.number_format import format_percent

MAX_TOLERATED_BIAS = 0.03


def describe_bias(leaderboard: Leaderboard, task: str, best_index: int) -> str:
    """Return "" unless the bias exceeds `MAX_TOLERATED_BIAS` and its interval excludes 0."""
    name = leaderboard.rankings[task].models[best_index].name
    if task == OVERALL:  # opposite biases would cancel in the mean over tasks
        phrases = [
            f"{phrase} on {task_name}"
            for task_name in leaderboard.sampling_units
            if (phrase := _format_bias(leaderboard, task_name, best_index))
        ]
        return f"Warning: {name} {format_list(phrases, max_count=3)}." if phrases else ""
    if not (phrase := _format_bias(leaderboard, task, best_index)):
        return ""
    return f"Warning: {name} {phrase}.{_describe_alternative(leaderboard, task)}"


def _format_bias(leaderboard: Leaderboard, task: str, model_index: int) -> str:
    rows = leaderboard.tables_by_task[task]
    bias, low, high = (rows[f"bias{suffix}"][model_index] for suffix in ("", "_low", "_high"))
    if not (abs(bias) > MAX_TOLERATED_BIAS and low * high > 0):  # also true for NaN
        return ""
    low, high = sorted(np.abs([low, high]))
    return (
        f"{'over' if bias > 0 else 'under'}-forecasts by {format_percent(abs(bias))} "
        f"(95% interval {format_percent(low)} to {format_percent(high)})"
    )


def _describe_alternative(leaderboard: Leaderboard, task: str) -> str:
    rows = leaderboard.tables_by_task[task]
    is_complete = rows["rank"].notna() & (rows["failures"] + rows["skips"] == 0)
    is_unbiased = rows["bias"].abs() <= MAX_TOLERATED_BIAS
    candidates = rows[is_complete & is_unbiased & rows["gap_to_best"].notna()]
    if candidates.empty:
        return ""
    row = candidates.iloc[0]
    return (
        f" The best model with a bias within ±{MAX_TOLERATED_BIAS:.0%} is {row['model']}, with "
        f"{format_percent(row['gap_to_best'])} more error."
    )
