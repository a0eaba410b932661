"""Render the result of a regression check as Markdown, for a terminal or a CI summary."""

from collections.abc import Mapping

import pandas as pd

from benchmarks.analysis.regressed_series import SERIES_REGRESSION_RATIO
from benchmarks.analysis.regression_check import PASSING_STATUSES
from benchmarks.analysis.shared_windows import SharedWindows
from benchmarks.formatting import format_count, format_list
from benchmarks.reporting.blocks import Cell, Column, Table
from benchmarks.reporting.notes import format_failure_reason
from benchmarks.reporting.number_format import choose_number_format, format_number
from benchmarks.reporting.renderers.markdown import (
    escape_markdown,
    render_bullet_list,
    render_table,
)
from benchmarks.reporting.tables import make_name_column, make_text_column
from benchmarks.scoring.metrics import METRICS

MAX_LISTED_SERIES = 10
MAX_PASSING_ROWS = 20
MIN_INCREASE_AS_FACTOR = 10  # +1,000%


def describe_shared_windows(shared_windows: Mapping[str, SharedWindows]) -> tuple[str, ...]:
    notes = []
    for task, shared in shared_windows.items():
        note = (
            f"The data or origins of {task} differ, so it is compared on the "
            f"{format_count(shared.count, 'shared window')}: this run has "
            f"{shared.new.task.windows:,} and the reference run {shared.old.task.windows:,}."
        )
        if shared.revised_count:
            note += (
                f" Excluded for revised actuals: {format_count(shared.revised_count, 'window')}."
            )
        if shared.cutoff_allowance:
            note += (
                " The training cutoff moved, so the errors of fitted models and of prediction "
                f"intervals may rise by {shared.cutoff_allowance:.1%}. To keep the cutoff, "
                "pass --first-origin to both runs."
            )
        notes.append(note)
    return tuple(notes)


def render_check_report(
    comparisons: pd.DataFrame,
    regressed_series: pd.DataFrame,
    tolerance: float,
    notes: tuple[str, ...],
) -> str:
    criterion = f"by more than the tolerance, {tolerance:g}, and by more than seed noise explains"
    rows = comparisons.sort_values("degradation", ascending=False, na_position="first")
    is_passing = rows["verdict"].isin(PASSING_STATUSES)
    if is_passing.all():
        headline = f"**Passed.** Of {format_count(len(rows), 'score')}, none got worse {criterion}."
        if len(rows) > MAX_PASSING_ROWS:
            headline += f" These {MAX_PASSING_ROWS} came closest."
        rows = rows.head(MAX_PASSING_ROWS)
    else:
        rows = rows[~is_passing]
        counts = [f"{count} {label}" for label, count in rows["verdict"].value_counts().items()]
        headline = (
            f"**Failed:** {format_list(counts)}. A score has regressed if it got worse {criterion}."
        )
    parts = [headline, *map(escape_markdown, notes), render_table(_build_table(rows))]
    if not regressed_series.empty:
        parts.append(_render_regressed_series(regressed_series))
    return "\n\n".join(parts)


def _render_regressed_series(regressed_series: pd.DataFrame) -> str:
    items = render_bullet_list(
        f"{model} on {task}: {format_list(ids, MAX_LISTED_SERIES)}"
        for (task, model), ids in regressed_series.groupby(["task", "model"], sort=False)["id"]
    )
    return f"Series whose RMSE rose by a factor of over {SERIES_REGRESSION_RATIO:g}:\n\n{items}"


def _build_table(rows: pd.DataFrame) -> Table:
    labels = [METRICS[name].label if name in METRICS else "" for name in rows["metric"]]
    format_specs = list(
        map(choose_number_format, rows["metric"], rows[["before"]].to_numpy(float), strict=True)
    )

    def make_score_column(title: str, key: str) -> Column:
        texts = map(format_number, rows[key], format_specs, strict=True)
        return Column(title, tuple(map(Cell, texts)))

    changes = map(_format_change, rows["metric"], rows["change"], rows["degradation"], strict=True)
    return Table(
        (
            make_name_column("Task", rows["task"]),
            make_name_column("Model", rows["model"]),
            make_text_column("Score", labels),
            make_score_column("Before", "before"),
            make_score_column("After", "after"),
            Column("Change", tuple(map(Cell, changes))),
            make_score_column("Worst seed", "worst_seed"),
            make_text_column(
                "Verdict", map(_format_status, rows["verdict"], rows["reason"], strict=True)
            ),
        )
    )


def _format_change(metric: str, change: float, degradation: float) -> str:
    if metric in METRICS and not METRICS[metric].has_relative_tolerance:
        return format_number(change, "+z.3f")
    if degradation >= MIN_INCREASE_AS_FACTOR:
        return f"×{format_number(1 + degradation, ',.0f')}"
    return format_number(degradation, "+z.1%")


def _format_status(status: str, reason: object) -> str:
    if isinstance(reason, str):
        return f"{status}: {format_failure_reason(reason)}"
    return "within seed noise" if status == "noise" else status
