"""The loss that greedy selection minimizes, for each ranking metric."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.scoring.greedy_selection import CandidateLosses
from benchmarks.scoring.metrics import METRICS, MetricInputs
from benchmarks.scoring.nan_arithmetic import safe_divide
from benchmarks.scoring.scale import compute_series_weights
from forecasters.interface import FloatArray, IntArray

# Selection is on point forecasts, and without DTW, which is slow and rewards noise.
SURROGATE_METRICS = {"rdr": "rmse_skill", "dtw": "rmse", "quantile_loss": "mase", "wql": "wape"}

# The indices of the windows to select on → the losses over those windows
type LossFactory = Callable[[IntArray], CandidateLosses]


def build_loss_factory(
    metric: str, windows: MetricInputs, scale: FloatArray, forecasts: FloatArray
) -> LossFactory:
    """`scale` is that of the skill scores, and `forecasts` is (member, window, horizon)."""
    metric = SURROGATE_METRICS.get(metric, metric)
    if metric not in ("rmse", "rmse_skill"):
        return partial(_build_metric_losses, metric, windows, forecasts)
    errors = np.nan_to_num((windows.actual - forecasts) / windows.observed_counts[:, None] ** 0.5)
    errors = errors.swapaxes(0, 1)  # (window, member, horizon)
    gram = np.ascontiguousarray(np.moveaxis(errors @ errors.swapaxes(1, 2), 0, -1))
    return partial(_build_rmse_losses, gram, scale if metric == "rmse_skill" else None)


def _build_metric_losses(
    metric: str, windows: MetricInputs, forecasts: FloatArray, rows: IntArray
) -> CandidateLosses:
    per_window = METRICS[metric].per_window
    assert per_window is not None
    forecasts = forecasts[:, rows]
    member_count, window_count, horizon = forecasts.shape
    stacked_windows = windows.select_windows(np.tile(rows, member_count))

    def compute_losses(counts: FloatArray) -> FloatArray:
        candidates = (np.tensordot(counts, forecasts, axes=1) + forecasts) / (counts.sum() + 1)
        losses = per_window(replace(stacked_windows, forecast=candidates.reshape(-1, horizon)))
        return np.asarray(np.nansum(losses.reshape(member_count, window_count), axis=1))

    return compute_losses


def _build_rmse_losses(
    gram: FloatArray, scale: FloatArray | None, rows: IntArray
) -> CandidateLosses:
    """`gram` is (member, member, window): the mean product of two members' errors.

    A greedy round changes one count, so it costs one row of `gram`, and nothing per step.
    """
    member_mse = gram.diagonal().T.take(rows, axis=1)  # (member, window)
    window_weights = np.ones(len(rows))
    if scale is not None:
        # As in the skill scores, a window with a tiny scale must not dominate the others.
        typical_rmse = np.sqrt(np.median(member_mse, axis=0))
        outlier_weights = compute_series_weights(typical_rmse[None], scale[None, rows])
        window_weights = np.nan_to_num(safe_divide(outlier_weights, scale[rows]))
    previous_counts, products = np.zeros(len(gram)), np.zeros_like(member_mse)

    def compute_losses(counts: FloatArray) -> FloatArray:
        changes = counts - previous_counts
        for member in changes.nonzero()[0]:
            products[:] += changes[member] * gram[member].take(rows, axis=1)
        previous_counts[:] = counts
        squares = 2 * products
        squares += counts @ products
        squares += member_mse
        rmse = np.sqrt(squares.clip(0, np.inf, out=squares), out=squares)
        return np.asarray(np.vecdot(rmse, window_weights) / (counts.sum() + 1))

    return compute_losses
