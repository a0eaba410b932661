"""Plot the error at each origin, for the leading models and a baseline."""

import math

import numpy as np
from matplotlib.axes import Axes

from benchmarks.analysis.grouped_scores import compute_group_scores
from benchmarks.analysis.ranking import FALLBACK_METRIC
from benchmarks.analysis.window_errors import WindowErrors
from benchmarks.reporting.baseline import select_baseline
from benchmarks.reporting.figures import style
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.plot_data import OFF_AXIS_NOTE, compute_error_axis_maximum
from benchmarks.reporting.figures.svg import CaptionedFigure
from benchmarks.scoring.metrics import METRICS, SAMPLED_COLUMNS
from benchmarks.store.manifest import TaskRecord
from benchmarks.store.run_directory import RunDirectory

AXES_HEIGHT = 196
LEADING_MODEL_COUNT = 3
MAX_POINT_COUNT = 60
MAX_POINTS_WITH_MARKERS = 20
AXIS_LENGTH = 32  # in characters of a tick label, allowing for the space between labels
BASELINE_STYLE = (style.TEXT_COLOR, ":")


def plot_error_by_origin(context: FigureContext) -> CaptionedFigure | None:
    task, units = context.task, context.sampling_units
    if task is None or units is None or len(task.origins) == 1:
        return None
    metric = _select_error_metric(context, task)
    bin_size = math.ceil(len(task.origins) / MAX_POINT_COUNT)
    bin_indices = np.arange(len(task.origins))[:, None, None] // bin_size
    scores = compute_group_scores(context.run_directory, task, units.windows, bin_indices, [metric])
    baseline = select_baseline(context.leaderboard, task.name)
    ranked_names = {model.name for model in context.ranking.models if model.ranked}
    candidates = (ranked_names & scores.keys()) - {baseline}
    leaders = [option.name for option in context.list_model_options(candidates)]
    line_styles = dict(zip(leaders[:LEADING_MODEL_COUNT], style.MODEL_STYLES, strict=False))
    if baseline in scores:
        line_styles[baseline] = BASELINE_STYLE
    lines = np.concatenate([scores[model] for model in line_styles])  # (model, bin)
    y_max = compute_error_axis_maximum(lines)
    figure, (axes,) = style.create_axes(style.NARROW_WIDTH, AXES_HEIGHT, top=48)
    x = np.arange(lines.shape[1], dtype=float)
    axes.set(xlim=(-0.5, len(x) - 0.5), ylim=(0, y_max))
    style.fit_left_margin([axes])
    marker = "o" if len(x) <= MAX_POINTS_WITH_MARKERS else ""
    for line, (color, line_style) in zip(lines, line_styles.values(), strict=True):
        axes.plot(x, np.minimum(line, 2 * y_max), color=color, ls=line_style, marker=marker, ms=3.5)
    style.add_line_legend(figure, line_styles)
    _set_origin_ticks(
        axes, _list_origin_labels(context.run_directory, task, units.windows)[::bin_size]
    )
    style.label_axes(axes, "Origin", METRICS[metric].label)
    caption = f"The error of the forecasts from each origin, for the leading models and {baseline}."
    if bin_size > 1:
        caption += f" Each point covers {bin_size} origins."
    if (lines > y_max).any():
        caption += f" {OFF_AXIS_NOTE}"
    return CaptionedFigure(figure, "Error over time", caption)


def _select_error_metric(context: FigureContext, task: TaskRecord) -> str:
    """Return the ranking metric, unless only sampled origins have it, or it is a skill score.

    A skill score hides the errors that are common to all models.
    """
    ranking = context.ranking
    is_sampled = task.sampled_origins and ranking.metric in SAMPLED_COLUMNS
    if not (is_sampled or METRICS[ranking.metric].is_skill_score):
        return ranking.metric
    is_panel = task.series * len(task.targets) > 1
    return "mase" if is_panel and ranking.estimates["mase"].is_defined else FALLBACK_METRIC


def _list_origin_labels(
    run_directory: RunDirectory, task: TaskRecord, windows: WindowErrors
) -> list[str]:
    """Return the time of each origin, or its number from 1 if the series differ in that time."""
    if not windows.has_shared_time_axis:
        return [str(index + 1) for index in range(len(task.origins))]
    times = run_directory.read_windows(task, ["origin"])["origin"].to_numpy()
    return style.format_times(times.reshape(len(task.origins), -1)[:, 0])


def _set_origin_ticks(axes: Axes, labels: list[str]) -> None:
    """Center each tick in an equal part of the axis, so that no label extends past the figure."""
    tick_count = max(AXIS_LENGTH // max(4, *map(len, labels)), 1)
    spacing = math.ceil(len(labels) / tick_count)
    ticks = range((spacing - 1) // 2, len(labels) - spacing // 2, spacing)
    axes.set_xticks(ticks, [labels[tick] for tick in ticks])
