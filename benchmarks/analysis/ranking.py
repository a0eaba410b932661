"""The scores and ranks of every model, on one task or over all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.analysis.confidence_intervals import (
    MetricEstimate,
    estimate_fixed_effects_mean,
    estimate_random_effects_mean,
    estimate_task_metric,
)
from benchmarks.analysis.reference_models import NAIVE, SEASONAL_NAIVE
from benchmarks.analysis.rounding import RELATIVE_TOLERANCE
from benchmarks.analysis.sampling_units import SamplingUnits
from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.nan_arithmetic import compute_nanmean, safe_divide
from benchmarks.store.manifest import ModelRecord
from forecasters.interface import BoolArray, FloatArray, IntArray

OVERALL = "overall"
FALLBACK_METRIC = "mae"
RATIO_LIMITS = (0.01, 100.0)  # of the error ratio in the skill score, as in fev


@dataclass(frozen=True)
class ModelRanking:
    """The scores of all models on one task. Every array is (model,), in the order of `models`."""

    task: str
    models: tuple[ModelRecord, ...]
    requested_metric: str
    estimates: Mapping[str, MetricEstimate]
    seed_counts: IntArray  # of the seeds that have a score
    failure_counts: IntArray
    skip_counts: IntArray
    failure_fraction: FloatArray  # of fits that failed or were skipped, summed over tasks
    seconds: FloatArray  # for one seed
    parameter_counts: FloatArray  # NaN if unknown; overall, the largest of any task
    step_limit_counts: IntArray  # of the fits that reached their step limit
    task_errors: Mapping[str, FloatArray]  # metric → (task, model): the score, or 1 − a skill score
    is_relative_to_naive: bool = False  # whether metrics with units are given as ratios to `naive`
    across_tasks: Mapping[str, MetricEstimate] = field(default_factory=dict)  # only for OVERALL

    @cached_property
    def metric(self) -> str:
        if self.estimates[self.requested_metric].is_defined:
            return self.requested_metric
        return FALLBACK_METRIC

    def has_model(self, name: str) -> bool:
        return any(model.name == name for model in self.models)

    def get_model_index(self, name: str) -> int:
        return [model.name for model in self.models].index(name)

    def get_oriented_estimate(self, metric: str) -> MetricEstimate:
        """Return the estimate of `metric`, negated if necessary so that higher is better."""
        estimate = self.estimates[metric].scale_by(1 if METRICS[metric].higher_is_better else -1)
        if METRICS[metric].is_skill_score:  # 1 − a ratio: near 0, it has the rounding error of 1
            return replace(estimate, absolute_tolerance=RELATIVE_TOLERANCE)
        return estimate

    def compare_scores(self, metric: str) -> BoolArray:
        """Return (model, other model): whether the other is better by more than rounding error."""
        estimate = self.get_oriented_estimate(metric)
        scores = np.nan_to_num(estimate.score, nan=-np.inf)
        return (scores > scores[:, None]) & ~estimate.is_close(estimate.score[:, None])

    @cached_property
    def sort_positions(self) -> IntArray:
        """From 0, by failure fraction and then by score. Equal models share a position."""
        fractions = self.failure_fraction.round(9)
        has_fewer_failures = fractions < fractions[:, None]
        has_better_score = (fractions == fractions[:, None]) & self.compare_scores(self.metric)
        return np.asarray((has_fewer_failures | has_better_score).sum(axis=1))

    @cached_property
    def ranks(self) -> FloatArray:
        """From 1; NaN for a control model."""
        is_ranked = np.array([model.ranked for model in self.models])
        better_counts = (self.sort_positions[is_ranked] < self.sort_positions[:, None]).sum(axis=1)
        return np.where(is_ranked, better_counts + 1, np.nan)

    @cached_property
    def best_index(self) -> int | None:
        best_indices = np.flatnonzero(
            (self.ranks == 1) & np.isfinite(self.estimates[self.metric].score)
        )
        return int(best_indices[0]) if len(best_indices) else None

    def compare_with_seasonal_naive(self) -> tuple[FloatArray, FloatArray]:
        """Return the win rate and fev's skill score against `seasonal-naive`, over tasks."""
        errors = self.task_errors[self.metric]
        reference = errors[:, [self.get_model_index(SEASONAL_NAIVE)]]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(errors == reference, 1.0, errors / reference)
        skill = 1 - np.exp(np.log(np.clip(ratios, *RATIO_LIMITS)).mean(axis=0))
        return _score_wins(errors, reference).mean(axis=0), skill

    def compute_mean_win_rate(self) -> FloatArray:
        """Return fev's win rate, over tasks and other ranked models. A missing score is a loss."""
        errors = np.nan_to_num(self.task_errors[self.metric], nan=np.inf, posinf=np.inf)
        wins = _score_wins(errors[:, :, None], errors[:, None, :]).mean(axis=0)
        is_opponent = np.isfinite(self.ranks) & ~np.eye(len(self.models), dtype=bool)
        return np.asarray((wins * is_opponent).sum(axis=1) / is_opponent.sum(axis=1))


def rank_task(
    task: str,
    scores: pd.DataFrame,
    models: tuple[ModelRecord, ...],
    metric: str,
    units: SamplingUnits | None,
) -> ModelRanking:
    """Rank `models` on `task`. `scores` holds all tasks, so a seed has one index in all of them."""
    names = [model.name for model in models]
    seed_indices, seeds = pd.factorize(scores["seed"], sort=True)
    model_indices = pd.Index(names).get_indexer(pd.Index(scores["model"]))
    is_in_task = (scores["task"] == task).to_numpy() & (model_indices >= 0)
    statuses = scores["status"].to_numpy()
    seed_counts, failure_counts, skip_counts = (
        np.bincount(model_indices[is_in_task & (statuses == status)], minlength=len(names))
        for status in ("ok", "failed", "skipped")
    )
    columns, is_scored = [*METRICS, "seconds"], is_in_task & (statuses == "ok")
    values = np.full((len(names), len(seeds), len(columns)), np.nan)
    scored_rows = scores[columns].to_numpy(float)[is_scored]
    values[model_indices[is_scored], seed_indices[is_scored]] = scored_rows
    estimates = {
        name: estimate_task_metric(name, values[..., index], units, names.index(NAIVE))
        for index, name in enumerate(METRICS)
    }
    fit_counts = seed_counts + failure_counts + skip_counts
    return ModelRanking(
        task=task,
        models=models,
        requested_metric=metric,
        estimates=estimates,
        seed_counts=seed_counts,
        failure_counts=failure_counts,
        skip_counts=skip_counts,
        failure_fraction=1 - safe_divide(seed_counts.astype(float), fit_counts, if_zero=0),
        seconds=compute_nanmean(values[..., columns.index("seconds")], axis=-1),
        parameter_counts=np.array([model.parameter_counts.get(task, np.nan) for model in models]),
        step_limit_counts=np.array([model.step_limit_counts.get(task, 0) for model in models]),
        task_errors={
            name: METRICS[name].to_error(estimate.score)[None]
            for name, estimate in estimates.items()
        },
    )


def rank_overall(
    tasks: Sequence[ModelRanking], correlations: FloatArray | None = None
) -> ModelRanking:
    """Rank by the mean over the tasks that define each metric; NaN if a model lacks one of them."""
    correlations = np.eye(len(tasks)) if correlations is None else correlations
    naive_index = tasks[0].get_model_index(NAIVE)
    estimates, across_tasks, errors = {}, {}, {}
    for name, metric in METRICS.items():
        by_task = {
            index: task.estimates[name]
            for index, task in enumerate(tasks)
            if task.estimates[name].is_defined
        } or {0: tasks[0].estimates[name]}
        errors[name] = np.concatenate([tasks[index].task_errors[name] for index in by_task])
        if metric.has_units:
            by_task = _divide_by_naive(by_task, naive_index)
        task_estimates = list(by_task.values())
        task_correlations = correlations[np.ix_(list(by_task), list(by_task))]
        estimates[name] = estimate_fixed_effects_mean(task_estimates, task_correlations)
        across_tasks[name] = estimate_random_effects_mean(task_estimates, task_correlations)
    return ModelRanking(
        task=OVERALL,
        models=tasks[0].models,
        requested_metric=tasks[0].requested_metric,
        estimates=estimates,
        seed_counts=np.stack([task.seed_counts for task in tasks]).min(axis=0),
        failure_counts=np.sum([task.failure_counts for task in tasks], axis=0),
        skip_counts=np.sum([task.skip_counts for task in tasks], axis=0),
        failure_fraction=np.sum([task.failure_fraction for task in tasks], axis=0),
        seconds=np.sum([task.seconds for task in tasks], axis=0),
        parameter_counts=np.fmax.reduce([task.parameter_counts for task in tasks]),
        step_limit_counts=np.sum([task.step_limit_counts for task in tasks], axis=0),
        task_errors=errors,
        across_tasks=across_tasks,
        is_relative_to_naive=any(
            task.estimates[FALLBACK_METRIC].score[naive_index] > 0 for task in tasks
        ),
    )


def _divide_by_naive(
    by_task: dict[int, MetricEstimate], naive_index: int
) -> dict[int, MetricEstimate]:
    """Return ratios for the tasks where the error of `naive` is not 0; if none, `by_task`."""
    return {
        index: estimate.divide_by_naive(naive_index)
        for index, estimate in by_task.items()
        if abs(estimate.score[naive_index]) > 0
    } or by_task


def _score_wins(errors: FloatArray, reference: FloatArray) -> FloatArray:
    """Return 1 for a lower error, 0.5 for a tie, 0 for a higher error and NaN for a missing one."""
    is_tie = np.isclose(errors, reference, rtol=RELATIVE_TOLERANCE, atol=0)
    wins = np.where(is_tie, 0.5, errors < reference)
    return np.where(np.isnan(errors) | np.isnan(reference), np.nan, wins)
