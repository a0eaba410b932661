"""The result of running one model with one seed over the origins of a task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from benchmarks.store.dependencies import DependencyRecord
from forecasters.interface import FitSummary, FloatArray


@dataclass(frozen=True)
class BacktestForecasts:
    mean: FloatArray  # (origin, series, horizon, target)
    quantiles: FloatArray | None = None  # (sampled origin, series, horizon, target, level)
    seconds: float = 0.0
    summary: FitSummary = field(default_factory=FitSummary)
    dependencies: DependencyRecord | None = None  # of a plug-in
    resolution: FloatArray | None = None  # (series, 1, target), if the cache should pack it


@dataclass(frozen=True)
class FitFailure:
    reason: str
    status: Literal["failed", "skipped"] = "failed"
    dependencies: DependencyRecord | None = None


FitResult = BacktestForecasts | FitFailure


def concatenate_results(shards: Sequence[FitResult]) -> FitResult:
    """Concatenate the results of consecutive shards of a panel, or return the first failure."""
    backtests = [shard for shard in shards if isinstance(shard, BacktestForecasts)]
    if len(backtests) < len(shards):
        return next(shard for shard in shards if isinstance(shard, FitFailure))
    if len(shards) == 1:
        return shards[0]
    quantiles = [shard.quantiles for shard in backtests if shard.quantiles is not None]
    return BacktestForecasts(
        mean=np.concatenate([shard.mean for shard in backtests], axis=1),
        quantiles=np.concatenate(quantiles, axis=1) if len(quantiles) == len(shards) else None,
        seconds=sum(shard.seconds for shard in backtests),
        summary=_merge_summaries([shard.summary for shard in backtests]),
    )


def _merge_summaries(summaries: Sequence[FitSummary]) -> FitSummary:
    form_counts = sum((Counter(dict(summary.form_counts)) for summary in summaries), Counter[str]())
    return FitSummary.from_form_counts(form_counts) if form_counts else summaries[0]
