"""Rolling split conformal quantiles of one target's scaled residuals, vectorized over origins."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from benchmarks.scoring.nan_arithmetic import compute_nanmean
from forecasters.interface import QUANTILE_LEVELS, FloatArray, IntArray

LEVELS = np.array(QUANTILE_LEVELS)
WINDOW_HORIZONS = 50  # the rolling window's length, in time steps that have a residual
MIN_WINDOW_STEPS = 250
MAX_SAMPLE_SIZE = 1024  # adds a standard error of at most 1.3 points to one origin's 80% coverage
ORIGINS_PER_BATCH = 128
MIN_RESIDUAL_COUNT = 3
MIN_EMPIRICAL_SIZE = 40  # effective sample size; below it, Student's t gives the quantiles
MIN_DEGREES_OF_FREEDOM = 3
RANDOM_WALK_POWER = 0.5
POWER_RIDGE_PENALTY = 2.0  # towards RANDOM_WALK_POWER, which decides where all leads are equal
ZERO_TOLERANCE = 1e-9  # a smaller scaled residual is rounding error


@dataclass(frozen=True)
class ResidualQuantiles:
    """A quantile lies `unit_quantiles * lead ** power` from the forecast, in units of the scale."""

    unit_quantiles: FloatArray  # (origin, level): NaN with fewer than MIN_RESIDUAL_COUNT residuals
    power: FloatArray  # (origin,)


class RollingConformal:
    """Selects the residuals known at each origin. It depends on the data alone, not on a model."""

    def __init__(
        self, times: IntArray, series: IntArray, leads: FloatArray, origins: IntArray, horizon: int
    ) -> None:
        """`times`, `series` and `leads` are (residual,); a time of -1 marks a missing actual."""
        self.horizon = horizon
        order = np.lexsort((series, times))
        self.order = order[times[order] >= 0]
        times, series = times[self.order], series[self.order]
        self.log_leads = np.log(leads[self.order])
        is_new_time = np.diff(times, prepend=-1) != 0
        time_starts = np.append(np.flatnonzero(is_new_time), len(times))
        time_counts = np.searchsorted(times[is_new_time], origins, side="right")
        window_steps = max(WINDOW_HORIZONS * horizon, MIN_WINDOW_STEPS)
        self.starts = time_starts[np.maximum(time_counts - window_steps, 0)]
        self.stops = time_starts[time_counts]
        # Overlapping forecast windows give one actual several residuals.
        actual_counts = np.append(0, np.cumsum(is_new_time | (np.diff(series, prepend=-1) != 0)))
        self.actual_counts = actual_counts[self.stops] - actual_counts[self.starts]
        # Stratified sampling. The jitter keeps a regular stride from selecting a single lead.
        self.strata = np.arange(MAX_SAMPLE_SIZE) + np.random.default_rng(0).random(MAX_SAMPLE_SIZE)

    def estimate_quantiles(
        self, residuals: FloatArray, sign_products: FloatArray
    ) -> ResidualQuantiles:
        """Return the quantiles at each origin, from two (residual,) arrays.

        A sign product is the sign of a residual times that of the previous step's residual.
        """
        residuals, sign_products = residuals[self.order], sign_products[self.order]
        sizes = self._estimate_effective_sizes(residuals, sign_products)
        # The appended element pads the samples of windows that have fewer residuals.
        log_errors = np.append(np.log(np.abs(residuals).clip(min=ZERO_TOLERANCE)), np.nan)
        log_leads = np.append(self.log_leads, 0.0)
        unit_quantiles, power = np.empty((len(sizes), len(LEVELS))), np.empty(len(sizes))
        for batch_start in range(0, len(sizes), ORIGINS_PER_BATCH):
            batch = slice(batch_start, batch_start + ORIGINS_PER_BATCH)
            indices = self._sample_indices(batch)
            sample, sample_leads = log_errors[indices], log_leads[indices]
            power[batch] = _fit_power(sample, sample_leads)
            log_scores = sample - power[batch, None] * sample_leads
            unit_quantiles[batch] = _compute_quantiles(log_scores, sizes[batch])
        return ResidualQuantiles(unit_quantiles, power)

    def _sample_indices(self, batch: slice) -> IntArray:
        """Return (origin, sample) indices of up to MAX_SAMPLE_SIZE residuals, padded with -1."""
        starts, stops = self.starts[batch, None], self.stops[batch, None]
        strides = np.maximum((stops - starts) / MAX_SAMPLE_SIZE, 1)
        strata = self.strata[: max((stops - starts).max(), 1)]
        indices = starts + (strata * strides).astype(np.int64)
        return np.where(indices < stops, indices, -1)

    def _estimate_effective_sizes(
        self, residuals: FloatArray, sign_products: FloatArray
    ) -> FloatArray:
        """Return (origin,): the count of distinct actuals, reduced for autocorrelation."""
        sign_correlation = self._average_by_window(sign_products)
        correlation = np.sin(np.pi / 2 * sign_correlation)  # Greiner's relation
        efficiency = np.maximum((1 - correlation**2) / (1 + correlation**2), 1 / self.horizon)
        valid_fraction = self._average_by_window(np.isfinite(residuals).astype(float))
        return np.asarray(self.actual_counts * valid_fraction * efficiency)

    def _average_by_window(self, values: FloatArray) -> FloatArray:
        totals = np.append(0, np.nancumsum(values))
        counts = np.append(0, np.isfinite(values).cumsum())
        window_counts = np.maximum(counts[self.stops] - counts[self.starts], 1)
        return np.asarray((totals[self.stops] - totals[self.starts]) / window_counts)


def compute_random_walk_quantiles(change_counts: IntArray) -> ResidualQuantiles:
    """Return a Gaussian random walk's quantiles, its σ estimated from `change_counts` changes."""
    deviation = np.sqrt(np.pi / 2)  # a normal distribution's σ over its mean absolute value
    power = np.full(len(change_counts), RANDOM_WALK_POWER)
    return ResidualQuantiles(deviation * _compute_t_quantiles(change_counts), power)


def _fit_power(log_errors: FloatArray, log_leads: FloatArray) -> FloatArray:
    """Return (origin,): the ridge slope of log |residual| on log lead, clipped to [0, 1]."""
    is_nonzero = log_errors > np.log(2 * ZERO_TOLERANCE)
    leads, errors = np.where(is_nonzero, log_leads, 0), np.where(is_nonzero, log_errors, 0)
    mean_lead = leads.sum(axis=1) / np.maximum(is_nonzero.sum(axis=1), 1)
    covariance = np.vecdot(leads, errors) - mean_lead * errors.sum(axis=1)
    variance = np.vecdot(leads, leads) - mean_lead * leads.sum(axis=1)
    slope = (covariance + POWER_RIDGE_PENALTY * RANDOM_WALK_POWER) / (
        variance + POWER_RIDGE_PENALTY
    )
    return np.asarray(slope.clip(0, 1))


def _compute_quantiles(log_scores: FloatArray, effective_sizes: FloatArray) -> FloatArray:
    """Return symmetric quantiles (origin, level), from (origin, sample) logs of |residual|."""
    log_scores = np.sort(log_scores, axis=1)  # NaN last
    counts = np.isfinite(log_scores).sum(axis=1, keepdims=True)
    # Split conformal takes the score of rank (n + 1) × coverage among n.
    coverage = np.abs(2 * LEVELS - 1) * (1 + 1 / np.maximum(effective_sizes[:, None], 1))
    ranks = np.round(coverage * counts).clip(1, np.maximum(counts, 1)).astype(np.int64)
    quantiles = np.sign(LEVELS - 0.5) * np.exp(np.take_along_axis(log_scores, ranks - 1, axis=1))
    is_small = effective_sizes < MIN_EMPIRICAL_SIZE
    squares = np.exp(2 * log_scores[is_small])
    mean_square = compute_nanmean(squares, axis=1)[:, None]
    quantiles[is_small] = np.sqrt(mean_square) * _compute_t_quantiles(effective_sizes[is_small])
    return np.where(counts >= MIN_RESIDUAL_COUNT, quantiles, np.nan)


def _compute_t_quantiles(sample_sizes: FloatArray | IntArray) -> FloatArray:
    """Return the quantiles of Student's t, with shape (origin, level)."""
    return np.asarray(stdtrit(np.maximum(sample_sizes, MIN_DEGREES_OF_FREEDOM)[:, None], LEVELS))
