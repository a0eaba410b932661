"""Scatter plots with one point per model."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from benchmarks.analysis.reference_models import NAIVE
from benchmarks.reporting.figures import style
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.plot_data import (
    add_clipping_note,
    clip_outliers,
    compute_axis_limits,
)
from benchmarks.reporting.figures.svg import CaptionedFigure
from benchmarks.reporting.labels import EXTERNAL_GROUP
from forecasters.interface import FloatArray

AXES_HEIGHT = 206
MIN_SECONDS = 0.01
DURATION_TICKS = {
    0.01: "≤0.01 s",
    0.1: "0.1 s",
    1: "1 s",
    10: "10 s",
    60: "1 min",
    600: "10 min",
    3600: "1 h",
    36000: "10 h",
}
# (horizontal alignment, x offset, y offset) in points, in order of preference.
LABEL_POSITIONS = (("left", 8, 0), ("right", -8, 0), ("center", 0, 11), ("center", 0, -11))
ANCHOR_FRACTIONS = {"left": 0, "center": 0.5, "right": 1}
LABEL_OVERLAP_NOTE = "Labels that would overlap are omitted."


def plot_rmse_vs_dtw(context: FigureContext) -> CaptionedFigure | None:
    ranking = context.ranking
    if not ranking.estimates["rdr"].is_defined:
        return None
    rmse_skill = ranking.estimates["rmse_skill"].score
    dtw_skill = 2 * ranking.estimates["rdr"].score - rmse_skill  # RdR is the mean of the two
    skills = np.c_[rmse_skill, dtw_skill]
    clipped = clip_outliers(ranking, "rdr", skills)
    figure, axes, tooltips = _create_scatter_plot(context, 1 - clipped)
    axes.axline((1, 1), slope=-1, color=style.SECONDARY_COLOR, ls="--", lw=0.8)
    axes.plot(1, 1, "o", ms=11, mfc="none", mec=style.TEXT_COLOR, mew=1)
    style.label_axes(axes, "RMSE ÷ naive", "DTW ÷ naive")
    caption = (
        "The two components of RdR, which is positive below the dashed line. The ring is the "
        f"random walk; models to its right have a higher RMSE. {LABEL_OVERLAP_NOTE}"
    )
    caption = add_clipping_note(caption, skills, clipped)
    return CaptionedFigure(figure, "RMSE against DTW", caption, tooltips=tooltips)


def plot_score_vs_time(context: FigureContext) -> CaptionedFigure | None:
    ranking = context.ranking
    is_timed = np.array([model.group != EXTERNAL_GROUP for model in ranking.models])
    seconds = np.where(is_timed, np.maximum(ranking.seconds, MIN_SECONDS), np.nan)
    if not (seconds > MIN_SECONDS).any():
        return None
    scores = ranking.estimates[ranking.metric].score
    clipped = clip_outliers(ranking, ranking.metric, scores)
    figure, axes, tooltips = _create_scatter_plot(context, np.c_[np.log10(seconds), clipped])
    low, high = axes.get_xlim()
    ticks = [duration for duration in DURATION_TICKS if low < np.log10(duration) < high]
    axes.set_xticks(np.log10(ticks), [DURATION_TICKS[duration] for duration in ticks])
    style.label_axes(axes, "Time for one seed (log scale)", style.format_score_label(ranking))
    caption = (
        "The time to train and forecast. That of an ensemble is the sum over its members. "
        f"{LABEL_OVERLAP_NOTE}"
    )
    caption = add_clipping_note(caption, scores, clipped)
    return CaptionedFigure(figure, "Accuracy against time", caption, tooltips=tooltips)


def _create_scatter_plot(
    context: FigureContext, points: FloatArray
) -> tuple[Figure, Axes, dict[str, list[str]]]:
    """Plot (model, 2) `points`. Also return the model names by group, for the tooltips."""
    models = context.ranking.models
    indices = [index for index in context.rows.index if np.isfinite(points[index]).all()]
    figure, (axes,) = style.create_axes(style.NARROW_WIDTH, AXES_HEIGHT, top=46)
    x, y = points[indices].T
    axes.set(xlim=compute_axis_limits(x, 0.1), ylim=compute_axis_limits(y, 0.1))
    style.fit_left_margin([axes])
    tooltips = {}
    for group in dict.fromkeys(models[index].group for index in reversed(indices)):
        members = [index for index in indices if models[index].group == group]
        color, marker = style.GROUP_STYLES[group]
        axes.plot(*points[members].T, marker, color=color, ms=6, alpha=0.85, gid=group)
        tooltips[group] = [models[index].name for index in members]
    indices.sort(key=lambda index: models[index].name != NAIVE)  # label `naive` first
    _label_points(axes, points[indices], [models[index].name for index in indices])
    style.add_group_legend(figure, list(tooltips))
    return figure, axes, tooltips


def _label_points(axes: Axes, points: FloatArray, names: list[str]) -> None:
    """Put each name at the first of `LABEL_POSITIONS` that overlaps nothing, or else omit it."""
    centers = axes.transData.transform(points.reshape(-1, 2))
    occupied_boxes = [np.r_[center - 3, center + 3] for center in centers]
    for (x, y), label in zip(centers, style.abbreviate_labels(names), strict=True):
        width = style.CHARACTER_WIDTH * cell_len(label)
        for alignment, x_offset, y_offset in LABEL_POSITIONS:
            left = x + x_offset - width * ANCHOR_FRACTIONS[alignment]
            box = np.array([left, y + y_offset - 5, left + width, y + y_offset + 5])
            is_inside = axes.bbox.x0 - 8 <= left and left + width <= style.NARROW_WIDTH
            if is_inside and not _has_overlap(box, np.array(occupied_boxes)):
                anchor = axes.transData.inverted().transform((x + x_offset, y + y_offset))
                axes.text(anchor[0], anchor[1], label, ha=alignment, va="center")
                occupied_boxes.append(box)
                break


def _has_overlap(box: FloatArray, other_boxes: FloatArray) -> bool:
    """Return whether `box` intersects any of `other_boxes`. A box is (left, bottom, right, top)."""
    return bool(((other_boxes[:, :2] < box[2:]) & (other_boxes[:, 2:] > box[:2])).all(axis=1).any())
