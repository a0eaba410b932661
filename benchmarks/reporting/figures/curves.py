"""Line plots with a layer for each model: error by horizon step, and learning curves."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from benchmarks.analysis.reference_models import NAIVE
from benchmarks.reporting.figures import style
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.plot_data import (
    OFF_AXIS_NOTE,
    compute_axis_limits,
    compute_error_axis_maximum,
    describe_downsampling,
    downsample_mean,
    join_with_gaps,
)
from benchmarks.reporting.figures.svg import CaptionedFigure, format_layer_id
from forecasters.interface import FloatArray

AXES_HEIGHT = 222
MAX_ERROR_CURVE_POINTS = 60
MAX_LEARNING_CURVE_POINTS = 24
MAX_SEED_COUNT = 4
CURVE_COLUMNS = ["seed", "step", "training", "validation"]


def plot_error_by_step(context: FigureContext) -> CaptionedFigure | None:
    task = context.task
    if task is None or context.sampling_units is None or task.horizon == 1:
        return None
    table = context.run_directory.step_errors
    table = table[table["task"] == task.name]
    is_scaled = task.series * len(task.targets) > 1 and bool(table["scaled_mae"].notna().any())
    errors = {
        str(model): values.to_numpy(float)
        for model, values in table.groupby("model")["scaled_mae" if is_scaled else "mae"]
    }
    if not (options := context.list_model_options(errors)):
        return None
    bin_size = math.ceil(task.horizon / MAX_ERROR_CURVE_POINTS)
    x = downsample_mean(task.gap + np.arange(1.0, task.horizon + 1), bin_size)
    lines = downsample_mean(np.stack([errors[option.name] for option in options]), bin_size)
    y_max = compute_error_axis_maximum(lines)
    lines = np.minimum(lines, 2 * y_max)
    figure, (axes,) = style.create_axes(style.NARROW_WIDTH, AXES_HEIGHT)
    axes.set(xlim=compute_axis_limits(x, 0.02), ylim=(0, y_max))
    style.fit_left_margin([axes])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    repeated_x = join_with_gaps(np.broadcast_to(x, lines.shape))
    axes.plot(repeated_x, join_with_gaps(lines), color=style.BORDER_COLOR, lw=0.6)
    for (model_index, name), line in zip(options, lines, strict=True):
        if name == NAIVE:
            axes.plot(x, line, color=style.TEXT_COLOR, ls="--", lw=0.9)
        axes.plot(x, line, color=style.BLUE, lw=2, gid=format_layer_id(model_index), zorder=3)
    style.label_axes(axes, "Steps ahead", "MAE ÷ mean one-step change" if is_scaled else "MAE")
    caption = "The selected model in bold blue, the random walk dashed, and the others in grey."
    if bin_size > 1:
        caption += f" {describe_downsampling(bin_size)}"
    if (lines > y_max).any():
        caption += f" {OFF_AXIS_NOTE}"
    return CaptionedFigure(figure, "Error by step", caption, options)


def plot_learning_curves(context: FigureContext) -> CaptionedFigure | None:
    if context.task is None or context.sampling_units is None:
        return None
    table = context.run_directory.read_learning_curves(context.task)
    values = table[CURVE_COLUMNS].to_numpy(float)
    curves = {str(model): values[rows] for model, rows in table.groupby("model").indices.items()}
    if not (options := context.list_model_options(curves)):
        return None
    figure, (axes,) = style.create_axes(style.NARROW_WIDTH, AXES_HEIGHT)
    axes.set(xlim=(0, 1.02 * max(table["step"].max(), 1)), ylim=(-0.04, 1.04))
    axes.set_yticks([0, 0.5, 1], [""] * 3)
    for model_index, name in options:
        _plot_losses(axes, _subsample_curves(curves[name]), format_layer_id(model_index))
    style.label_axes(axes, "Training steps", "Loss")
    caption = (
        "Training loss in solid blue and validation loss in dashed orange, for up to "
        f"{MAX_SEED_COUNT} seeds."
    )
    return CaptionedFigure(figure, "Learning curves", caption, options)


def _subsample_curves(rows: FloatArray) -> FloatArray:
    """Subsample (row, CURVE_COLUMNS) for the first seeds, with a row of NaN after each seed."""
    seeds, separator = rows[:, 0], np.full((1, len(CURVE_COLUMNS)), np.nan)
    parts = []
    for seed in np.unique(seeds)[:MAX_SEED_COUNT]:
        curve = rows[seeds == seed]
        parts += [curve[:: math.ceil(len(curve) / MAX_LEARNING_CURVE_POINTS)], separator]
    return np.vstack(parts)


def _plot_losses(axes: Axes, rows: FloatArray, gid: str) -> None:
    """Plot one model's losses on a y scale of its own, because loss functions differ by model."""
    _, steps, training, validation = rows.T
    low, high = compute_axis_limits(np.r_[training, validation], 0.01)
    for loss, color, line_style in ((training, style.BLUE, "-"), (validation, style.ORANGE, "--")):
        axes.plot(steps, (loss - low) / (high - low), color=color, ls=line_style, lw=1, gid=gid)
    font = {"ha": "right", "va": "center", "color": style.SECONDARY_COLOR, "gid": gid}
    for y, loss_limit in ((0, low), (1, high)):
        axes.text(-0.02, y, f"{loss_limit:.3g}", font, transform=axes.get_yaxis_transform())
