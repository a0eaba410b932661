"""Plot backtest forecasts against the actuals, with a layer for each model."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from benchmarks.analysis.reference_models import NAIVE
from benchmarks.formatting import format_count
from benchmarks.reporting.blocks import ModelOption
from benchmarks.reporting.figures import style
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.panel_total import load_panel_totals
from benchmarks.reporting.figures.plot_data import (
    compute_axis_limits,
    describe_downsampling,
    downsample_mean,
    join_with_gaps,
)
from benchmarks.reporting.figures.series_selection import (
    INTERVAL_COVERAGE,
    MAX_SERIES_COUNT,
    PlotSeries,
    load_plot_series,
)
from benchmarks.reporting.figures.svg import CaptionedFigure, format_layer_id
from benchmarks.store.schema import FORECASTS_FILE, MAX_TASKS_WITH_FIGURES
from forecasters.interface import FloatArray, IntArray, TimeArray

REPORT_POINT_BUDGET = 36_000  # in the forecast lines of all series: about 1.3 MB with the intervals
MIN_POINTS_PER_LINE = 24  # overrides the budget
MIN_HISTORY_LENGTH = 24
MIN_SEPARATE_WINDOW_LENGTH = 4  # shorter windows are joined into one line
MARKER_POINT_LIMIT = 40  # lines with fewer points get markers
PHONE_AXIS_LENGTH = 40  # in characters of a time label, allowing for the space between labels
MAX_Y_TICK_INTERVALS = 4  # more would overlap on a phone


def plot_forecasts(context: FigureContext) -> CaptionedFigure | None:
    run_directory, task, units = context.run_directory, context.task, context.sampling_units
    if task is None or units is None or not run_directory.has_file(FORECASTS_FILE):
        return None
    series_list = load_plot_series(run_directory, task, context.ranking, units)
    options = context.list_model_options(series_list[0].forecasts)
    best_model = options[0].name
    notes = [
        f"The shaded area is the {INTERVAL_COVERAGE}% prediction interval, if the model has one."
    ]
    if series_list[0].rank_label:
        criterion = "" if best_model == NAIVE else "RMSE relative to naive's, then by its "
        notes.append(f"The series are ordered by {best_model}'s {criterion}scaled RMSE.")
    point_budget = _get_point_budget(context)
    return plot_series_forecasts(
        "Forecasts against actuals", series_list, options, point_budget, notes
    )


def plot_panel_total(context: FigureContext) -> CaptionedFigure | None:
    run_directory, task, units = context.run_directory, context.task, context.sampling_units
    if task is None or units is None or not run_directory.has_file(FORECASTS_FILE):
        return None
    if task.series == 1 or not units.windows.has_shared_time_axis:
        return None
    totals = load_panel_totals(run_directory, task)
    options = context.list_model_options(totals.series_list[0].forecasts)
    notes = ["There is no prediction interval, since quantiles cannot be summed."]
    if totals.has_missing_actuals:
        notes.append("Where a series has no actual, it is excluded from both sums.")
    if len(task.targets) > len(totals.series_list):
        notes.append(f"Only the first {len(totals.series_list)} targets are shown.")
    # The same points per line as in `plot_forecasts`, so both figures show the same windows.
    row_fraction = len(totals.series_list) / min(task.series * len(task.targets), MAX_SERIES_COUNT)
    point_budget = round(_get_point_budget(context) * row_fraction)
    return plot_series_forecasts(
        "Total over all series", totals.series_list, options, point_budget, notes
    )


def _get_point_budget(context: FigureContext) -> int:
    task_count = len(context.run_directory.manifest.tasks)
    return REPORT_POINT_BUDGET // min(task_count, MAX_TASKS_WITH_FIGURES)


def plot_series_forecasts(
    title: str,
    series_list: Sequence[PlotSeries],
    options: Sequence[ModelOption],
    point_budget: int,
    notes: Sequence[str] = (),
) -> CaptionedFigure:
    """Plot each series on its own axes, with about `point_budget` points in all forecast lines."""
    window_count, horizon = series_list[0].forecasts[options[0].name].shape
    points_per_line = max(point_budget // (len(options) * len(series_list)), MIN_POINTS_PER_LINE)
    # Omit earlier windows before downsampling, which loses detail.
    window_count = int(np.clip(points_per_line // horizon, 1, window_count))
    bin_size = math.ceil(horizon / points_per_line)
    height = 190 if len(series_list) == 1 else 140
    figure, axes_list = style.create_axes(
        style.FULL_WIDTH, height, len(series_list), left=62, top=32, bottom=26
    )
    for axes, series in zip(axes_list, series_list, strict=True):
        _plot_series(axes, series, options, window_count, bin_size)
    style.fit_left_margin(axes_list, style.PHONE_FONT_SIZE)
    windows = format_count(window_count, "test window") if window_count > 1 else "test window"
    sentences = [f"The actuals, and in orange the mean forecast of the last {windows}.", *notes]
    if bin_size > 1:
        sentences.append(describe_downsampling(bin_size))
    return CaptionedFigure(figure, title, " ".join(sentences), options)


def _plot_series(
    axes: Axes, series: PlotSeries, options: Sequence[ModelOption], window_count: int, bin_size: int
) -> None:
    origins = series.origins[-window_count:]
    horizon = series.forecasts[options[0].name].shape[-1]
    steps = origins[:, None] + np.arange(1.0, horizon + 1)  # (window, horizon)
    last_step = int(steps[-1, -1])
    start = _compute_start_index(origins[0], last_step, bin_size)
    time_indices = np.arange(start, min(last_step + 1, len(series.values)))
    actuals = downsample_mean(series.values[time_indices], bin_size)

    def downsample_windows(values: FloatArray) -> FloatArray:
        """Convert (…, window, horizon) to (…, line, point)."""
        lines = downsample_mean(values[..., -window_count:, :], bin_size)
        is_separate = horizon >= MIN_SEPARATE_WINDOW_LENGTH
        return lines if is_separate else lines.reshape(*lines.shape[:-2], 1, -1)

    means = [downsample_windows(series.forecasts[option.name]) for option in options]
    intervals = {model: downsample_windows(limits) for model, limits in series.intervals.items()}
    low, high = _compute_y_limits(actuals, means, intervals.get(options[0].name, np.empty(0)))
    axes.set(xlim=compute_axis_limits(np.r_[start, steps[-1, -1]], 0.01), ylim=(low, high))
    axes.locator_params("y", nbins=MAX_Y_TICK_INTERVALS)
    clip_bounds = 2 * low - high, 2 * high - low  # keeps the off-screen SVG coordinates short
    actual_x = downsample_mean(time_indices.astype(float), bin_size)
    axes.plot(actual_x, actuals, color=style.TEXT_COLOR, lw=0.8)
    x, marker = downsample_windows(steps), "o" if steps.size < MARKER_POINT_LIMIT else ""
    for option, mean in zip(options, means, strict=True):
        gid = format_layer_id(option.model_index)
        if option.name in intervals:
            _shade_interval(axes, x, np.clip(intervals[option.name], *clip_bounds), gid)
        line = join_with_gaps(x), join_with_gaps(np.clip(mean, *clip_bounds))
        axes.plot(*line, color=style.ORANGE, lw=1.2, marker=marker, ms=3.5, gid=gid)
    _set_time_ticks(axes, series.times, time_indices, origins)
    style.label_axes(axes, y_label=series.title, color=style.TEXT_COLOR)


def _compute_start_index(first_origin: int, last_step: int, bin_size: int) -> int:
    """Return the first time index to plot, such that a bin starts right after `first_origin`."""
    history_length = max(MIN_HISTORY_LENGTH, (last_step - first_origin) // 5) // bin_size * bin_size
    return max(first_origin + 1 - history_length, (first_origin + 1) % bin_size)


def _compute_y_limits(
    actuals: FloatArray, means: Sequence[FloatArray], first_interval: FloatArray
) -> tuple[float, float]:
    """Cover the actuals and the first mean, and the other values up to 30% beyond that range."""
    outer_limits = compute_axis_limits(np.r_[actuals, means[0].ravel()], 0.3)
    forecasts = np.r_[np.ravel(means), first_interval.ravel()]
    return compute_axis_limits(np.r_[actuals, np.clip(forecasts, *outer_limits)], 0.04)


def _set_time_ticks(
    axes: Axes, times: TimeArray, time_indices: IntArray, origins: IntArray
) -> None:
    """Align the ticks with the origins, spaced so that the labels do not overlap on a phone."""
    label_length = max(len(style.format_times(times[time_indices[-2:]])[0]), len("YYYY-MM-DD"))
    min_spacing = math.ceil(len(time_indices) * label_length / PHONE_AXIS_LENGTH)
    stride = int(origins[1] - origins[0]) if len(origins) > 1 else 1
    spacing = math.ceil(min_spacing / stride) * stride
    candidates = time_indices[min_spacing // 3 : len(time_indices) - min_spacing // 2]
    ticks = candidates[(candidates - origins[0]) % spacing == 0]
    if not len(ticks):
        ticks = time_indices[[len(time_indices) // 2]]
    axes.set_xticks(ticks, style.format_times(times[ticks]))
    axes.tick_params("x", pad=7)  # on a phone, the enlarged labels extend upward


def _shade_interval(axes: Axes, x: FloatArray, limits: FloatArray, gid: str) -> None:
    """Add a polygon for each line of `x` (line, point), where `limits` (2, line, point) exist."""
    paths = []
    for points in np.stack([x, *limits], axis=-1):  # (point, 3): x, lower, upper
        if len(finite := points[np.isfinite(points).all(axis=1)]):
            paths.append(Path(np.r_[finite[:, [0, 1]], finite[::-1, [0, 2]]]))
    if paths:
        line_width = style.SINGLE_STEP_INTERVAL_WIDTH if x.size == 1 else 0
        path = Path.make_compound_path(*paths)
        axes.add_artist(PathPatch(path, color=style.ORANGE, alpha=0.25, lw=line_width, gid=gid))
