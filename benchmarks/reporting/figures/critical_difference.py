"""The critical difference diagram. All names are on the left, so that it fits a phone."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from benchmarks.analysis.critical_difference import (
    MIN_MODEL_COUNT,
    MIN_TASK_COUNT,
    RankComparison,
    compare_ranks,
)
from benchmarks.reporting.figures import style
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.ranking import MAX_ROW_COUNT, ROW_HEIGHT
from benchmarks.reporting.figures.svg import CaptionedFigure
from benchmarks.scoring.metrics import METRICS
from forecasters.interface import FloatArray

CLIQUE_SPACING = 6  # points
RANK_LABEL_WIDTH = 28  # points


def plot_critical_difference(context: FigureContext) -> CaptionedFigure | None:
    if context.task is not None:
        return None
    ranking = context.ranking
    model_indices = np.flatnonzero(np.isfinite(ranking.ranks))
    errors = _get_complete_errors(context)[:, model_indices]
    task_count, model_count = errors.shape
    if task_count < MIN_TASK_COUNT or not MIN_MODEL_COUNT <= model_count <= MAX_ROW_COUNT:
        return None
    comparison = compare_ranks(errors)
    cliques, order = comparison.find_cliques(), np.argsort(comparison.mean_ranks, kind="stable")
    models = [ranking.models[index] for index in model_indices[order]]
    labels = style.abbreviate_labels([model.name for model in models])

    # The y axis is in points, downwards from the rank axis.
    row_positions = CLIQUE_SPACING * (len(cliques) + 1) + ROW_HEIGHT * np.arange(0.5, model_count)
    height = row_positions[-1] + ROW_HEIGHT / 2
    left = 20 + RANK_LABEL_WIDTH + style.CHARACTER_WIDTH * max(map(cell_len, labels))
    figure, (axes,) = style.create_axes(style.NARROW_WIDTH, height, left=left, top=72, bottom=4)
    _draw_rank_axis(axes, comparison, height)
    rows = zip(models, labels, comparison.mean_ranks[order], row_positions, strict=True)
    for model, label, rank, y in rows:
        color, marker = style.GROUP_STYLES[model.group]
        axes.plot([rank, rank, axes.get_xlim()[0]], [0, y, y], color=color, lw=0.9)
        axes.plot(rank, y, marker, color=color)
        _write_row_label(axes, f"{rank:.1f}", y, offset=4, color=style.SECONDARY_COLOR)
        _write_row_label(axes, label, y, offset=4 + RANK_LABEL_WIDTH, color=style.TEXT_COLOR)
    for number, clique in enumerate(cliques, start=1):
        axes.plot(clique, [CLIQUE_SPACING * number] * 2, color=style.TEXT_COLOR, lw=3)
    style.add_group_legend(figure, [model.group for model in models])
    caption = _format_caption(comparison, METRICS[ranking.metric].label, task_count)
    return CaptionedFigure(figure, "Critical difference", caption)


def _get_complete_errors(context: FigureContext) -> FloatArray:
    """Return (task, model) for the tasks that define the metric; NaN where any fit has no score."""
    leaderboard, metric = context.leaderboard, context.ranking.metric
    rankings = [leaderboard.rankings[task] for task in leaderboard.sampling_units]
    errors = [
        np.where(ranking.failure_fraction > 0, np.nan, ranking.task_errors[metric][0])
        for ranking in rankings
        if ranking.estimates[metric].is_defined
    ]
    return np.reshape(errors, (len(errors), len(context.ranking.models)))


def _draw_rank_axis(axes: Axes, comparison: RankComparison, height: float) -> None:
    """Draw the axis along the top edge, and the critical difference to scale above it."""
    end = 1 + comparison.critical_difference
    max_rank = max(len(comparison.mean_ranks), end)
    margin = 0.04 * max_rank
    ticks = MaxNLocator(5, integer=True).tick_values(1, max_rank)
    axes.set_xticks([1, *(tick for tick in ticks if 1 + 2 * margin < tick <= max_rank)])
    axes.set(xlim=(1 - margin, max_rank + margin), ylim=(height, 0), yticks=[])
    axes.tick_params(labeltop=True, labelbottom=False)
    axes.spines["top"].set_visible(True)
    axes.spines["bottom"].set_visible(False)
    axes.grid(visible=False)
    _write_row_label(axes, "Mean rank", -8, offset=4, color=style.SECONDARY_COLOR)
    axes.plot([1, 1, end, end], [-23, -27, -27, -23], color=style.TEXT_COLOR, clip_on=False)
    axes.text(1, -33, f"CD = {comparison.critical_difference:.2f}")


def _write_row_label(axes: Axes, text: str, y: float, offset: float, color: str) -> None:
    """Write `text` so that it ends `offset` points left of the axes."""
    x = -offset / axes.bbox.width
    axes.text(x, y, text, transform=axes.get_yaxis_transform(), ha="right", va="center", c=color)


def _format_caption(comparison: RankComparison, metric_label: str, task_count: int) -> str:
    p_value = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:.3f}"
    if comparison.is_significant:
        result = (
            f"The ranks differ (Friedman test, {p_value}). A bar joins models that are closer than "
            "the critical difference (CD) of the Nemenyi test at 5%."
        )
    else:
        result = f"No difference is significant (Friedman test, {p_value}), so one bar joins all."
    return (
        f"The mean rank by {metric_label} over {task_count} tasks; a failure ranks last. {result} "
        "The tests assume independent tasks, which horizons of one dataset are not."
    )
