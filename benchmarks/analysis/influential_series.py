"""Find a series that dominates a panel's score."""

from dataclasses import dataclass

import numpy as np

from benchmarks.analysis.confidence_intervals import get_window_errors
from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.window_errors import WindowErrors
from benchmarks.scoring.nan_arithmetic import safe_divide

MIN_SERIES_COUNT = 3
MIN_ERROR_FRACTION = 0.5
MIN_MEDIAN_MULTIPLE = 5.0


@dataclass(frozen=True)
class InfluentialSeries:
    series_index: int
    target_index: int
    models: tuple[str, ...]  # whose summed error it dominates
    error_fraction: float  # the median over those models
    best_model_on_other_series: str  # the model with the least error on the other series


def find_influential_series(
    ranking: ModelRanking, windows: WindowErrors
) -> InfluentialSeries | None:
    """Return the series, if any, that dominates the summed error of the most models."""
    _, series_count, target_count = windows.scale.shape
    errors = np.mean(get_window_errors(ranking.metric, windows), axis=0)
    totals = np.nansum(errors, axis=1).reshape(len(errors), -1)  # (model, series × target)
    is_ranked = np.isfinite(ranking.ranks) & (ranking.failure_fraction == 0)
    fractions = safe_divide(totals, totals.sum(axis=1, keepdims=True))
    is_dominant = (fractions > MIN_ERROR_FRACTION) & is_ranked[:, None]
    is_dominant &= totals > MIN_MEDIAN_MULTIPLE * np.median(totals, axis=1, keepdims=True)
    if series_count * target_count < MIN_SERIES_COUNT or not is_dominant.any():
        return None
    column = int(is_dominant.sum(axis=0).argmax())
    remainders = np.delete(totals, column, axis=1).sum(axis=1)
    has_score = is_ranked & np.isfinite(ranking.estimates[ranking.metric].score)
    return InfluentialSeries(
        series_index=column // target_count,
        target_index=column % target_count,
        models=tuple(
            ranking.models[index].name for index in np.flatnonzero(is_dominant[:, column])
        ),
        error_fraction=float(np.median(fractions[is_dominant[:, column], column])),
        best_model_on_other_series=ranking.models[
            int(np.where(has_score, remainders, np.inf).argmin())
        ].name,
    )
