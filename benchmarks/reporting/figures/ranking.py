"""Dot plots with one row per model, in leaderboard order."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.reference_models import NAIVE
from benchmarks.reporting.figures import style
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.plot_data import (
    add_clipping_note,
    clip_outliers,
    compute_axis_limits,
    join_with_gaps,
)
from benchmarks.reporting.figures.svg import CaptionedFigure
from forecasters.interface import FloatArray, IntArray

ROW_HEIGHT = 13  # points
MIN_ROW_COUNT = 6
MAX_ROW_COUNT = 60


def plot_ranking(context: FigureContext) -> CaptionedFigure:
    ranking, metric = context.ranking, context.ranking.metric
    table = _get_scored_rows(context)
    model_indices = table.index.to_numpy()
    scores = table[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy(float)
    clipped = clip_outliers(ranking, metric, scores)
    figure, axes = _create_dot_plot(ranking, model_indices, clipped)
    for (color, marker), rows in _group_rows_by_style(ranking, model_indices).items():
        x, y = join_with_gaps(clipped[rows, 1:]), join_with_gaps(np.c_[rows, rows])
        axes.plot(x, y, color=color, alpha=0.55, lw=1.6)
        axes.plot(clipped[rows, 0], rows, marker, color=color, ms=5.5)
    if ranking.estimates[metric].has_enough_samples:
        caption = "The mean over seeds, with its 95% confidence interval."
    else:
        caption = "The mean over seeds. There are too few sampling units for confidence intervals."
    caption += " The dashed line is the random walk."
    return CaptionedFigure(figure, "Ranking", add_clipping_note(caption, scores, clipped))


def plot_seed_scores(context: FigureContext) -> CaptionedFigure | None:
    ranking = context.ranking
    estimate = ranking.estimates[ranking.metric]
    if np.isnan(estimate.std).all():
        return None
    model_indices = _get_scored_rows(context).index.to_numpy()
    scores = estimate.by_seed[model_indices]
    clipped = clip_outliers(ranking, ranking.metric, scores)
    figure, axes = _create_dot_plot(ranking, model_indices, clipped)
    has_several_seeds = np.isfinite(estimate.std[model_indices, None])
    jitter = np.where(has_several_seeds, np.linspace(-0.25, 0.25, scores.shape[1]), 0)
    for (color, marker), rows in _group_rows_by_style(ranking, model_indices).items():
        y = rows[:, None] + jitter[rows]
        axes.plot(clipped[rows].ravel(), y.ravel(), marker, color=color, ms=3.5, alpha=0.65)
    caption = "One marker per seed, or one for a deterministic model. This shows seed noise only."
    return CaptionedFigure(figure, "Scores by seed", add_clipping_note(caption, scores, clipped))


def _get_scored_rows(context: FigureContext) -> pd.DataFrame:
    return context.rows.dropna(subset=context.ranking.metric).head(MAX_ROW_COUNT)


def _group_rows_by_style(
    ranking: ModelRanking, model_indices: IntArray
) -> dict[style.GroupStyle, IntArray]:
    groups = np.array([ranking.models[index].group for index in model_indices])
    return {
        group_style: np.flatnonzero(groups == group)
        for group, group_style in style.GROUP_STYLES.items()
        if group in groups
    }


def _create_dot_plot(
    ranking: ModelRanking, model_indices: IntArray, scores: FloatArray
) -> tuple[Figure, Axes]:
    """Return empty axes that span `scores`, with a labeled row per model and a line at `naive`."""
    models = [ranking.models[index] for index in model_indices]
    labels = style.abbreviate_labels([model.name for model in models])
    left = 14 + style.CHARACTER_WIDTH * max(map(cell_len, labels))
    height = ROW_HEIGHT * max(len(models), MIN_ROW_COUNT)
    figure, (axes,) = style.create_axes(style.NARROW_WIDTH, height, left=left, top=24)
    axes.set(xlim=compute_axis_limits(scores), ylim=(len(models) - 0.4, -0.6), yticks=[])
    axes.hlines(np.arange(len(models)), *axes.get_xlim(), color=style.GRID_COLOR, lw=0.8, zorder=0)
    naive_score = ranking.estimates[ranking.metric].score[ranking.get_model_index(NAIVE)]
    axes.axvline(naive_score, color=style.SECONDARY_COLOR, ls="--", lw=0.8)
    transform = axes.get_yaxis_transform()
    for row, (model, label) in enumerate(zip(models, labels, strict=True)):
        color = style.TEXT_COLOR if model.ranked else style.SECONDARY_COLOR
        axes.text(-0.02, row, label, transform=transform, ha="right", va="center", color=color)
    style.label_axes(axes, style.format_score_label(ranking))
    style.add_group_legend(figure, [model.group for model in models])
    return figure, axes
