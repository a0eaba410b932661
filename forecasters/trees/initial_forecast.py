"""The forecast that boosting starts from: a convex combination of simple forecasts.

Trees are piecewise constant, so they need many splits to copy a lag or to extend a trend.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls

from forecasters.interface import FloatArray, IntArray
from forecasters.trees.target_features import TargetFeatures

WINSORIZING_LEVEL = 0.95  # a row with larger errors is scaled down to this quantile
RIDGE_ROW_COUNT = 10  # the weight, in rows, of the prior that the errors are uncorrelated
MIN_ERROR = 1e-6  # in units of the scale; a smaller error counts as an exact fit


@dataclass(frozen=True)
class InitialForecaster:
    """Has parameters for each group of steps: 1, 2, 3 to 4, 5 to 8, and so on."""

    weights: FloatArray  # (group, forecast)
    error_scales: FloatArray  # (group,): the RMS error in units of `TargetFeatures.scale`

    @classmethod
    def fit(cls, features: TargetFeatures, step: IntArray, actual: FloatArray) -> Self:
        """Fit on the rows with a positive scale. A group without rows repeats the previous one."""
        forecasts, groups = _fill_missing_forecasts(features), _compute_step_groups(step)
        weights, error_scales = [np.eye(len(forecasts))[0]], [1.0]
        for group in range(groups.max(initial=0) + 1):
            is_used = (groups == group) & (features.scale > 0)
            errors = (forecasts[:, is_used] - actual[is_used]) / features.scale[is_used]
            fit = _fit_weights(errors) if is_used.any() else (weights[-1], error_scales[-1])
            weights.append(fit[0])
            error_scales.append(fit[1])
        return cls(np.array(weights[1:]), np.array(error_scales[1:]))

    def predict(self, features: TargetFeatures, step: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the (row,) forecast, and the expected size of its error."""
        groups = np.minimum(_compute_step_groups(step), len(self.weights) - 1)
        forecasts = _fill_missing_forecasts(features)
        # Relative to the naive forecast, so that a constant series is reproduced exactly.
        offsets = np.vecdot((forecasts - forecasts[0]).T, self.weights[groups])
        return forecasts[0] + offsets, features.scale * self.error_scales[groups]


def _fit_weights(errors: FloatArray) -> tuple[FloatArray, float]:
    """Return the convex weights of least squared (forecast, row) `errors`, and the RMS error."""
    sizes = np.maximum(np.sqrt(np.mean(errors**2, axis=0)), MIN_ERROR)
    errors = errors / np.maximum(sizes / np.quantile(sizes, WINSORIZING_LEVEL), 1)
    gram_matrix = errors @ errors.T / len(sizes)
    gram_matrix += np.diag(gram_matrix.diagonal() * RIDGE_ROW_COUNT / len(sizes) + MIN_ERROR**2)
    # The least w'Mw with w ≥ 0 and Σw = 1 is proportional to the least w'Mw + (Σw − 1)².
    factor = np.linalg.cholesky(gram_matrix / gram_matrix.diagonal().min(), upper=True)
    matrix = np.vstack([factor, np.ones(len(factor))])
    weights, _ = nnls(matrix, np.eye(len(matrix))[-1])
    weights /= weights.sum()
    return weights, max(float(np.sqrt(np.mean((weights @ errors) ** 2))), MIN_ERROR)


def _fill_missing_forecasts(features: TargetFeatures) -> FloatArray:
    return np.where(np.isnan(features.forecasts), features.forecasts[0], features.forecasts)


def _compute_step_groups(step: IntArray) -> IntArray:
    return np.ceil(np.log2(step)).astype(np.int64)
