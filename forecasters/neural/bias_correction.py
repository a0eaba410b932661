"""The mean forecast in the data's units, corrected to have no bias on the training windows.

A network's own mean is biased on skewed data. Gradient clipping and early stopping leave an
offset, and the exponential of a mean of logs is too low. The lognormal correction of the latter
is too high, since it also inflates the estimation error of the mean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import FloatArray
from forecasters.neural.pipeline import PredictionInput, TransformedHistory
from forecasters.neural.schedule import Pool

# The three-point Gauss-Hermite rule for a standard normal distribution.
QUADRATURE_NODES = np.sqrt(3) * np.array([-1, 0, 1])
QUADRATURE_WEIGHTS = np.array([1, 4, 1]) / 6
FINITE_DIFFERENCE_STEP = 0.05
PRIOR_WINDOW_COUNT = 10  # the number of windows at which a correction is applied by half
MAX_OFFSET = 0.5
MAX_SERIES_WEIGHT = 2
MAX_SAMPLE_WINDOW_COUNT = 1_600
MAX_SAMPLE_VALUE_COUNT = 4_000_000  # in all inputs and targets; bounds the memory


@dataclass(frozen=True)
class BiasCorrection:
    """An offset of the predicted mean, in units of the predicted standard deviation.

    The series of a target that are in logarithms share one offset, and the others share another.
    """

    offsets: FloatArray | float = 0.0  # (series, 1, column)

    @classmethod
    def fit(cls, sample: PredictionInput, mean: FloatArray, std: FloatArray | None) -> Self:
        """Solve Σ(forecast - actual) = 0 by one Newton step, for the predictions for `sample`.

        The sum is in the data's units, but a series counts as at most `MAX_SERIES_WEIGHT` median
        series, by its mean absolute change.
        """
        pipeline, series_indices = sample.pipeline, sample.series_indices
        max_change = MAX_SERIES_WEIGHT * np.median(pipeline.mean_changes, axis=0)
        weights = np.minimum(max_change / pipeline.mean_changes, 1)[series_indices]
        actual = sample.invert_columns(
            sample.select_last_windows(sample.batch.target.astype(float))
        )
        forecast = _compute_expectation(sample, mean, std, 0.0)
        shifted_forecast = _compute_expectation(sample, mean, std, FINITE_DIFFERENCE_STEP)
        error_sums, slope_sums = (
            weights * np.sum(terms, axis=1, keepdims=True, where=np.isfinite(actual))
            for terms in (actual - forecast, (shifted_forecast - forecast) / FINITE_DIFFERENCE_STEP)
        )
        offsets = np.zeros(pipeline.is_log.shape)
        for is_member in (pipeline.is_log, ~pipeline.is_log):
            is_included = is_member[series_indices] & (slope_sums > 0)
            window_counts = is_included.sum(axis=0)
            errors = error_sums.sum(axis=0, where=is_included)
            slopes = np.where(window_counts, slope_sums.sum(axis=0, where=is_included), 1)
            shrinkage = window_counts / (window_counts + PRIOR_WINDOW_COUNT)
            offsets += is_member * shrinkage * errors / slopes
        return cls(offsets.clip(-MAX_OFFSET, MAX_OFFSET))

    def compute_mean(
        self, model_input: PredictionInput, mean: FloatArray, std: FloatArray | None
    ) -> FloatArray:
        """Return the corrected mean in the data's units, (series, horizon, target)."""
        columns = _compute_expectation(model_input, mean, std, self.offsets)
        return model_input.pipeline.decomposition.inverse_transform(columns)


def draw_bias_sample(history: TransformedHistory, pool: Pool) -> PredictionInput:
    """Return evenly spaced windows of `pool`, to fit a `BiasCorrection` to."""
    values_per_sequence = sum(array.size for array in pool.spread(1))
    sequence_count = min(
        MAX_SAMPLE_WINDOW_COUNT // pool.sequence_length,
        MAX_SAMPLE_VALUE_COUNT // max(values_per_sequence, 1),
    )
    indices = pool.select_spaced_indices(max(sequence_count, 1))
    return history.make_input(
        pool.series_indices[indices], pool.origins[indices], pool.sequence_length, pool.is_masked
    )


def _compute_expectation(
    model_input: PredictionInput,
    mean: FloatArray,
    std: FloatArray | None,
    offsets: FloatArray | float,
) -> FloatArray:
    """Return the mean of the inverse transform of a normal distribution, shifted by `offsets`.

    Without `std`, the distribution is a point, and `offsets` are in units of the scaled target.
    """
    if std is None:
        return model_input.invert_columns(mean + offsets)
    if not model_input.pipeline.is_log.any():
        return model_input.invert_columns(mean + std * offsets)  # the transform is linear
    outcomes = mean + std * (offsets + QUADRATURE_NODES[:, None, None, None])
    return np.tensordot(QUADRATURE_WEIGHTS, model_input.invert_columns(outcomes), axes=1)
