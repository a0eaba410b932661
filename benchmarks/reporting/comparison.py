"""Build the picker that compares any two models of a report."""

import math

from benchmarks.analysis.gaps import Gap
from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL
from benchmarks.reporting.blocks import ComparisonPicker, ModelOption, TaskGaps
from benchmarks.reporting.labels import format_error_label
from benchmarks.store.schema import PAIRWISE_FILE

COMPARISON_NOTE = (
    f"{PAIRWISE_FILE} has the gap, interval and p-value of every pair. Each holds for one "
    "comparison that was chosen in advance. The ties with the best (≈) are corrected for the "
    "number of models, so a tied model can have a p-value below 0.05."
)


def build_comparison_picker(leaderboard: Leaderboard) -> ComparisonPicker:
    rows = leaderboard.tables_by_task[leaderboard.primary_task].sort_values("rank", kind="stable")
    tasks = dict.fromkeys([leaderboard.primary_task, *leaderboard.sampling_units])
    return ComparisonPicker(
        model_options=tuple(map(ModelOption, rows.index, rows["model"], strict=True)),
        tasks=tuple(_build_task_gaps(leaderboard, task) for task in tasks),
        note=COMPARISON_NOTE,
    )


def _build_task_gaps(leaderboard: Leaderboard, task: str) -> TaskGaps:
    ranking, gaps = leaderboard.rankings[task], leaderboard.gaps[task]
    return TaskGaps(
        title="Overall" if task == OVERALL else f"On {task}",
        error_label=format_error_label(ranking),
        pairs=[
            [_encode_gap(gaps.get_gap(index, other_index)) for other_index in range(index)]
            for index in range(len(ranking.models))
        ],
    )


def _encode_gap(gap: Gap) -> list[float | None]:
    """Return log ratios and the p-value, rounded to keep the page small. JSON has no NaN."""
    *limits, p_value = gap
    values = [*(math.log1p(limit) if limit > -1 else math.nan for limit in limits), p_value]
    return [float(f"{value:.5g}") if math.isfinite(value) else None for value in values]
