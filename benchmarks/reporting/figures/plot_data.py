"""Prepare arrays for plotting: downsample them, clip outliers, and compute axis limits."""

import numpy as np

from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.reference_models import NAIVE
from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.nan_arithmetic import safe_divide
from forecasters.interface import FloatArray

OUTLIER_CLIP_FACTOR = 3
CLIPPING_NOTE = "Outlying scores are clipped to the edge."
OFF_AXIS_NOTE = "Outlying errors are above the plotted range."


def clip_outliers(ranking: ModelRanking, metric: str, scores: FloatArray) -> FloatArray:
    """Clip `scores` at a multiple of the error of `naive` or of the median model, if greater.

    Without this, one diverged model would compress all others into a single point.
    """
    errors = METRICS[metric].to_error(ranking.estimates[metric].score)
    typical_error = np.fmax(errors[ranking.get_model_index(NAIVE)], np.nanmedian(errors))
    max_error = OUTLIER_CLIP_FACTOR * typical_error if typical_error > 0 else np.inf
    if METRICS[metric].is_skill_score:
        return np.maximum(scores, 1 - max_error)
    return np.minimum(scores, max_error)


def add_clipping_note(caption: str, scores: FloatArray, clipped: FloatArray) -> str:
    if np.array_equal(scores, clipped, equal_nan=True):
        return caption
    return f"{caption} {CLIPPING_NOTE}"


def join_with_gaps(lines: FloatArray) -> FloatArray:
    """Flatten (line, point) with a NaN after each line: one artist draws faster than many."""
    return np.pad(lines.astype(float), ((0, 0), (0, 1)), constant_values=np.nan).ravel()


def downsample_mean(values: FloatArray, bin_size: int) -> FloatArray:
    """Average every `bin_size` consecutive values along the last axis, ignoring NaNs."""
    starts = np.arange(0, values.shape[-1], bin_size)
    counts = np.add.reduceat(np.isfinite(values).astype(float), starts, axis=-1)
    return safe_divide(np.add.reduceat(np.nan_to_num(values), starts, axis=-1), counts)


def describe_downsampling(bin_size: int) -> str:
    return f"Each point is the mean of {bin_size} steps."


def compute_axis_limits(values: FloatArray, margin_fraction: float = 0.06) -> tuple[float, float]:
    """Return the range of `values` plus a margin, which is positive even if all are equal."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    span = high - low
    if span <= 1e-9 * abs(high):
        span = abs(high) or 1.0
    margin = span * margin_fraction
    return low - margin, high + margin


def compute_error_axis_maximum(lines: FloatArray) -> float:
    """Return a positive limit that covers the (line, point) errors, except for outlying lines."""
    peaks = np.nan_to_num(lines).max(axis=1)
    return float(1.05 * min(peaks.max(), OUTLIER_CLIP_FACTOR * np.median(peaks))) or 1.0
