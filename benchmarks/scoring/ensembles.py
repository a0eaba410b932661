"""Combine the forecasts of several models, or of one model's seeds."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np

from benchmarks.store.fit_result import BacktestForecasts, FitFailure, FitResult
from forecasters.interface import FitSummary, FloatArray, IntArray

COMBINERS: dict[str, Callable[..., FloatArray]] = {"mean": np.mean, "median": np.median}
ALL_ORIGINS = slice(None)


def combine_forecasts(
    members: Mapping[str, FitResult],
    method: str = "mean",
    sampled_indices: IntArray | slice = ALL_ORIGINS,
) -> FitResult:
    """Combine the point forecasts of `members` by `method`. Fail if any member failed.

    If all members have quantiles, each level lies at their mean offset from the point forecast.
    For `method` "mean", that is the mean of the quantiles (Vincentization).
    """
    backtests = []
    for name, member in members.items():
        if isinstance(member, FitFailure):
            return FitFailure(f"its member {name} has no forecast", member.status)
        backtests.append(member)
    average = _average_backtests(backtests)
    mean = COMBINERS[method]([backtest.mean for backtest in backtests], axis=0)
    quantiles = average.quantiles
    if quantiles is not None:
        quantiles = quantiles + (mean - average.mean)[sampled_indices, ..., None]
    parameter_count = sum(backtest.summary.parameter_count or 0 for backtest in backtests)
    summary = FitSummary(parameter_count=parameter_count or None)
    return BacktestForecasts(mean, quantiles, average.seconds, summary)


def add_weighted_forecasts(
    total: BacktestForecasts | None,
    member: BacktestForecasts,
    weights: FloatArray,
    sampled_indices: IntArray | slice = ALL_ORIGINS,
) -> BacktestForecasts:
    """Return `total` plus `member` times (origin,) `weights`, for the quantiles too."""
    assert member.quantiles is not None
    mean = weights[:, None, None, None] * member.mean
    quantiles = weights[sampled_indices, None, None, None, None] * member.quantiles
    if total is None:
        return BacktestForecasts(mean, quantiles, member.seconds)
    assert total.quantiles is not None
    quantiles += total.quantiles
    return BacktestForecasts(mean + total.mean, quantiles, member.seconds + total.seconds)


def average_seeds(results: Sequence[FitResult]) -> FitResult:
    """Average the point forecasts, and the quantiles level by level (Vincentization)."""
    backtests = []
    for result in results:
        if isinstance(result, FitFailure):
            return result
        backtests.append(result)
    return _average_backtests(backtests)


def _average_backtests(backtests: Sequence[BacktestForecasts]) -> BacktestForecasts:
    quantiles = [backtest.quantiles for backtest in backtests if backtest.quantiles is not None]
    return BacktestForecasts(
        mean=_average_arrays([backtest.mean for backtest in backtests]),
        quantiles=_average_arrays(quantiles) if len(quantiles) == len(backtests) else None,
        seconds=sum(backtest.seconds for backtest in backtests),
    )


def _average_arrays(arrays: Sequence[FloatArray]) -> FloatArray:
    """Return `np.mean(arrays, axis=0)`, without a stacked copy of `arrays`."""
    return reduce(np.add, arrays) / len(arrays)
