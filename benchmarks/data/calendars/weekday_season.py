"""Test Monday-to-Friday data for a weekday pattern, which sales have and share prices lack."""

import numpy as np
from scipy.special import fdtrc

from forecasters.interface import BoolArray, FloatArray

WEEKDAY_COUNT = 5
SIGNIFICANCE_LEVEL = 1e-4
# Decades of share prices have a significant weekday effect that is far smaller than this.
MIN_CONCORDANCE = 0.05
MIN_WEEK_COUNT = 3


def has_weekday_season(values: FloatArray) -> bool:
    """Apply Friedman's test to the daily changes in `values` (series, weekday step, target).

    Changes remove the trend, and ranks within each week remove outliers and volatility. Series may
    be correlated, so the pooled test averages their ranks and counts each week once.
    """
    changes = np.diff(values, axis=1).swapaxes(1, 2)
    week_count = changes.shape[2] // WEEKDAY_COUNT
    if week_count < MIN_WEEK_COUNT:
        return False
    weeks = changes[..., -week_count * WEEKDAY_COUNT :].reshape(-1, week_count, WEEKDAY_COUNT)
    ranks = np.zeros(weeks.shape)  # (series × target, week, weekday): centered, 0 where missing
    for shift in range(1, WEEKDAY_COUNT):
        other_weekdays = np.roll(weeks, shift, axis=2)
        ranks += (weeks > other_weekdays).astype(np.int8) - (weeks < other_weekdays)
    is_pooled_seasonal = _is_concordant(ranks.mean(axis=0, keepdims=True))[0]
    return bool(is_pooled_seasonal or _is_concordant(ranks).mean() > 0.5)


def _is_concordant(ranks: FloatArray) -> BoolArray:
    """Return, per series, whether Kendall's W is large and significant (Iman-Davenport F test)."""
    week_counts = ranks.any(axis=2).sum(axis=1)
    total_squares = week_counts * (ranks**2).sum(axis=(1, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        concordance = np.minimum((ranks.sum(axis=1) ** 2).sum(axis=1) / total_squares, 1)
        statistic = (week_counts - 1) * concordance / (1 - concordance)
    degrees_of_freedom = WEEKDAY_COUNT - 1
    p_values = fdtrc(degrees_of_freedom, degrees_of_freedom * (week_counts - 1), statistic)
    is_significant = (week_counts >= MIN_WEEK_COUNT) & (p_values < SIGNIFICANCE_LEVEL)
    return np.asarray(is_significant & (concordance >= MIN_CONCORDANCE))
