"""Features of the `--past` and `--future` covariates, and the selection of covariates."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import FloatArray, History
from forecasters.trees.rolling import RollingArray
from forecasters.trees.sampling import Rows
from forecasters.trees.target_features import compute_level_window, compute_seasonal_lags

LONG_WINDOW_MULTIPLE = 8  # of the level window
CHANGE_DECIMALS = 7  # a constant covariate's rolling mean has rounding errors, which trees split on
MAX_SCREENING_ROWS = 10_000


@dataclass(frozen=True)
class Covariate:
    is_known: bool  # whether it is in `History.known` or in `History.past`
    index: int

    @classmethod
    def list_all(cls, history: History) -> list[Self]:
        known = [cls(True, index) for index in range(history.known.shape[2])]
        return known + [cls(False, index) for index in range(history.past.shape[2])]


class CovariateFeatureExtractor:
    def __init__(self, history: History, covariate: Covariate) -> None:
        self.history = history
        self.is_known = covariate.is_known
        values = (history.known if self.is_known else history.past)[..., covariate.index, None]
        self.values = RollingArray(values)
        self.magnitudes = RollingArray(np.abs(values))

    def extract(self, rows: Rows) -> list[FloatArray]:
        """Return the covariate's latest available value, and its relative changes."""
        history, window = self.history, compute_level_window(self.history)
        origin_index = rows.series, rows.origin, 0
        level = self.values.compute_means(*origin_index, window)
        if self.is_known:
            value = self.values.get_values(rows.series, rows.time, 0)
            lags = (1, compute_seasonal_lags(rows.step, history.season))
            changes = [
                value - level,
                value - self.values.compute_means(*origin_index, LONG_WINDOW_MULTIPLE * window),
                *(value - self.values.get_values(rows.series, rows.time - lag, 0) for lag in lags),
            ]
        else:
            value = self.values.get_values(*origin_index)
            # The shortest lag that is observed for every step of the horizon.
            lagged_value = self.values.get_values(rows.series, rows.time - history.horizon, 0)
            changes = [value - level, lagged_value - level]
        magnitude = self.magnitudes.compute_means(*origin_index, history.length)
        relative_changes = np.array(changes) / np.where(magnitude > 0, magnitude, np.nan)
        return [value, *relative_changes.round(CHANGE_DECIMALS)]


def select_covariates(
    history: History, rows: Rows, labels: FloatArray, max_count: int
) -> list[Covariate]:
    """Return up to `max_count` covariates: those with a feature most correlated with `labels`."""
    covariates = Covariate.list_all(history)
    if len(covariates) <= max_count:
        return covariates
    indices = np.random.default_rng(0).permutation(len(rows))[:MAX_SCREENING_ROWS]
    rows, labels = rows.select(indices), labels[indices]

    def compute_score(covariate: Covariate) -> float:
        features = CovariateFeatureExtractor(history, covariate).extract(rows)
        return max(_compute_absolute_projection(feature, labels) for feature in features)

    return sorted(covariates, key=compute_score, reverse=True)[:max_count]


def _compute_absolute_projection(feature: FloatArray, labels: FloatArray) -> float:
    """Return |correlation| times the norm of `labels`. A NaN counts as the mean."""
    is_observed = np.isfinite(feature)
    observed = feature[is_observed]
    if not observed.size or not np.ptp(observed):
        return 0.0
    centered = observed - observed.mean()
    return float(abs(centered @ labels[is_observed]) / np.linalg.norm(centered))
