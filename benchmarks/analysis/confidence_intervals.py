"""Confidence intervals and paired t tests over both seeds and test windows.

A paired test on forecast errors with a HAC variance is a Diebold-Mariano test. Here the variance of
a score, a ratio of sums, comes from the delta method, and the variance over seeds is added to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from benchmarks.analysis.correlation import MAX_CORRELATION
from benchmarks.analysis.rounding import RELATIVE_TOLERANCE
from benchmarks.analysis.sampling_units import (
    MIN_SAMPLE_SIZE,
    SamplingUnits,
    build_equicorrelated_estimator,
)
from benchmarks.analysis.window_errors import WindowErrors
from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.nan_arithmetic import compute_nanmean, safe_divide
from forecasters.interface import BoolArray, FloatArray, IntArray

CONFIDENCE_LEVEL = 0.95
# Skewed data needs a t quantile about 1 + skewness² / n times as large (Edgeworth expansion).
SQUARED_SKEWNESS = 2.0


@dataclass(frozen=True)
class VarianceComponent:
    """The variance due to one sample: a task's origins or its series, or the tasks of a run."""

    terms: FloatArray  # (model, term): their squares sum to the variance of each score
    paired_terms: FloatArray  # the same, without the variation that all models share with `naive`
    sample_size: float


@dataclass(frozen=True)
class MetricEstimate:
    """Every model's score on one metric, with its variation over seeds and test windows."""

    score: FloatArray  # (model,)
    by_seed: FloatArray  # (model, seed): NaN where a model has no score
    components: tuple[VarianceComponent, ...] = ()
    correlations: FloatArray | None = None  # (component, component); None: independent
    absolute_tolerance: float = 0.0  # a smaller difference between scores is rounding error

    @property
    def sample_size(self) -> int:
        return sum(round(component.sample_size) for component in self.components)

    @property
    def is_defined(self) -> bool:
        return bool(np.isfinite(self.score).any())

    @property
    def has_enough_samples(self) -> bool:
        return self.sample_size >= MIN_SAMPLE_SIZE

    @property
    def seed_counts(self) -> IntArray:
        return np.asarray((~np.isnan(self.by_seed)).sum(axis=-1))

    @property
    def std(self) -> FloatArray:
        """The sample standard deviation over seeds: NaN for fewer than two."""
        deviations = self.by_seed - compute_nanmean(self.by_seed, axis=-1)[:, None]
        square_sums = np.nansum(deviations**2, axis=-1)
        return np.sqrt(safe_divide(square_sums, np.maximum(self.seed_counts - 1, 0)))

    def scale_by(self, factor: float) -> Self:
        components = tuple(
            VarianceComponent(
                component.terms * factor, component.paired_terms * factor, component.sample_size
            )
            for component in self.components
        )
        score, by_seed = self.score * factor, self.by_seed * factor
        return replace(self, score=score, by_seed=by_seed, components=components)

    def divide_by_naive(self, naive_index: int) -> Self:
        """Return the ratio to `naive`, which varies only as the paired differences do."""
        components = tuple(
            replace(component, terms=component.paired_terms) for component in self.components
        )
        return replace(self, components=components).scale_by(1 / abs(self.score[naive_index]))

    def is_close(self, reference: FloatArray | float) -> BoolArray:
        """Return where `score` equals `reference` up to rounding error."""
        return np.isclose(self.score, reference, RELATIVE_TOLERANCE, self.absolute_tolerance)

    def compute_half_width(self) -> FloatArray:
        """Return (model,): the half-width of the t interval, corrected for skewness."""
        terms = [component.terms for component in self.components]
        identity = np.eye(len(self.score))
        standard_error, degrees_of_freedom = self._compute_standard_error(identity, terms)
        quantile = stdtrit(degrees_of_freedom, (1 + CONFIDENCE_LEVEL) / 2)
        return np.asarray(quantile * compute_skewness_factor(degrees_of_freedom) * standard_error)

    def compute_p_values(self, reference_indices: Sequence[int]) -> FloatArray:
        """Return (model,): one-sided p-values for a score above the reference models' mean.

        They are NaN with fewer than MIN_SAMPLE_SIZE sampling units.
        """
        references = list(reference_indices)
        contrasts = np.eye(len(self.score))
        contrasts[:, references] -= 1 / len(references)
        terms = [
            component.paired_terms - component.paired_terms[references].mean(axis=0)
            for component in self.components
        ]
        standard_error, degrees_of_freedom = self._compute_standard_error(contrasts, terms)
        reference = self.score[references].mean()
        difference, is_equal = self.score - reference, self.is_close(reference)
        with np.errstate(divide="ignore", invalid="ignore"):  # the product with 0 keeps a NaN
            statistic = np.where(is_equal, 0 * standard_error, difference / standard_error)
        return np.asarray(stdtr(degrees_of_freedom, -statistic))

    def compute_paired_standard_error(
        self, weights: FloatArray, other_index: int
    ) -> tuple[FloatArray, FloatArray]:
        """Return (model,) standard errors of `weights * score` minus its value at `other_index`.

        The second array holds their degrees of freedom.
        """
        contrasts = np.diag(weights)
        contrasts[:, other_index] -= weights[other_index]
        weighted_terms = [component.terms * weights[:, None] for component in self.components]
        terms = [values - values[other_index] for values in weighted_terms]
        return self._compute_standard_error(contrasts, terms)

    def _compute_standard_error(
        self, contrasts: FloatArray, terms: Sequence[FloatArray]
    ) -> tuple[FloatArray, FloatArray]:
        """Return the standard errors of `contrasts @ score`, and their degrees of freedom.

        The degrees of freedom are the Welch-Satterthwaite approximation.
        """
        if not self.has_enough_samples:
            return np.full_like(self.score, np.nan), np.ones_like(self.score)
        seed_counts = self.seed_counts
        seed_variances = contrasts**2 * np.nan_to_num(safe_divide(self.std**2, seed_counts))
        sampling_variance, sampling_df = self._compute_sampling_variance(terms)
        variance = sampling_variance + seed_variances.sum(axis=1)
        seed_fractions = safe_divide(seed_variances, variance[:, None], if_zero=0)
        inverse_df = safe_divide(sampling_variance, variance, if_zero=1) ** 2 / sampling_df
        inverse_df += (seed_fractions**2 / np.maximum(seed_counts - 1, 1)).sum(axis=1)
        return np.sqrt(variance), 1 / inverse_df

    def _compute_sampling_variance(
        self, terms: Sequence[FloatArray]
    ) -> tuple[FloatArray, FloatArray]:
        """Return (model,) arrays: the variance of all components, and its degrees of freedom."""
        stds = np.stack([np.linalg.norm(values, axis=1) for values in terms], axis=1)
        correlations = np.eye(len(terms)) if self.correlations is None else self.correlations
        contributions = stds * (stds @ correlations)  # (model, component)
        variance = contributions.sum(axis=1)
        fractions = safe_divide(contributions, variance[:, None], if_zero=1)
        relative_errors = fractions / np.sqrt(
            [component.sample_size - 1 for component in self.components]
        )
        return variance, 1 / (relative_errors * (relative_errors @ correlations**2)).sum(axis=1)


def compute_skewness_factor(degrees_of_freedom: FloatArray) -> FloatArray:
    return 1 + SQUARED_SKEWNESS / (degrees_of_freedom + 1)


def compute_confidence_interval(
    metric: str, estimate: MetricEstimate
) -> tuple[FloatArray, FloatArray]:
    """Return the lower and upper confidence limits of every model's score."""
    score, half_width = estimate.score, estimate.compute_half_width()
    if METRICS[metric].nominal_coverage:
        # A coverage of 0 or 1 has no sample variance, so it gets the Clopper-Pearson interval.
        exact_half_width = 1 - ((1 - CONFIDENCE_LEVEL) / 2) ** (1 / max(estimate.sample_size, 1))
        half_width = np.where(
            (half_width == 0) & np.isin(score, (0, 1)), exact_half_width, half_width
        )
        return np.maximum(score - half_width, 0), np.minimum(score + half_width, 1)
    if not METRICS[metric].is_rankable:
        return score - half_width, score + half_width
    error = METRICS[metric].to_error(score)
    # Errors are skewed to the right, so their upper limit is that of the interval for their log.
    # The delta method for the log fails at large relative widths, where a quadratic takes over.
    relative_width = safe_divide(half_width, error, if_zero=0)
    with np.errstate(over="ignore", invalid="ignore"):
        factor = np.minimum(np.exp(relative_width), 1 + relative_width + relative_width**2)
        high = error * factor + 0 * half_width  # NaN where `half_width` is
    low = np.maximum(error - half_width, 0)
    return (1 - high, 1 - low) if METRICS[metric].is_skill_score else (low, high)


def get_window_errors(metric: str, windows: WindowErrors) -> list[FloatArray]:
    """Return the (model, origin, series, target) arrays that `metric` sums: two for RdR."""
    if METRICS[metric].is_skill_score:
        return [
            safe_divide(windows.errors[name], windows.scale)
            for name in METRICS[metric].skill_components
        ]
    return [windows.errors[metric]]


def estimate_task_metric(
    metric: str, by_seed: FloatArray, units: SamplingUnits | None, naive_index: int
) -> MetricEstimate:
    """Return the estimate from (model, seed) scores. Without `units` it has no interval."""
    score = compute_nanmean(by_seed, axis=-1)
    if units is None:
        return MetricEstimate(score, by_seed)
    errors = get_window_errors(metric, units.windows)
    is_scored = np.isfinite(errors[0]).any(axis=0)
    if not is_scored.any():
        return MetricEstimate(score, by_seed)
    if METRICS[metric].is_skill_score:
        totals = [units.sum_by_unit(values) for values in errors]
        influences = [_compute_influence(sums, sums[naive_index]) for sums in totals]
        influence = paired_influence = -np.mean(influences, axis=0)
    else:
        influence = paired_influence = _compute_score_influence(metric, units, is_scored)
        if METRICS[metric].is_rankable and score[naive_index] > 0:
            ratios = np.nan_to_num(score / score[naive_index])
            paired_influence = influence - np.outer(ratios, influence[naive_index])
    weights = units.windows.errors.get(METRICS[metric].weight or "")
    estimator = units.build_variance_estimator(is_scored, weights)
    terms = estimator.project(influence), estimator.project(paired_influence)
    return MetricEstimate(score, by_seed, (VarianceComponent(*terms, estimator.sample_size),))


def _compute_score_influence(name: str, units: SamplingUnits, is_scored: BoolArray) -> FloatArray:
    """Return (model, unit): each unit's influence on a metric that is not a skill score."""
    metric, values = METRICS[name], units.windows.errors[name]
    if metric.weight is None:
        (window_counts,) = units.sum_by_unit(is_scored[None].astype(float))
        return _compute_influence(units.sum_by_unit(values), window_counts)
    weights = units.windows.errors[metric.weight]
    totals, weight_totals = (
        np.nansum(terms, axis=(1, 2), keepdims=True) for terms in (values, weights)
    )
    ratios = safe_divide(totals, weight_totals)  # (model, 1, 1, target)
    derivatives = safe_divide(metric.exponent * ratios**metric.exponent, ratios, if_zero=1)
    target_count = np.count_nonzero(is_scored.any(axis=(0, 1)))
    factors = safe_divide(derivatives, weight_totals * target_count)
    return units.sum_by_unit(factors * (values - ratios * weights))


def _compute_influence(numerators: FloatArray, denominators: FloatArray) -> FloatArray:
    """Return (model, unit): each unit's influence on a ratio of sums, by the delta method."""
    denominator = denominators.sum(keepdims=True)
    ratios = safe_divide(numerators.sum(axis=1, keepdims=True), denominator)
    return safe_divide(numerators - ratios * denominators, denominator)


def estimate_fixed_effects_mean(
    estimates: Sequence[MetricEstimate], correlations: FloatArray
) -> MetricEstimate:
    """Return the mean over tasks, with the tasks fixed and their windows random.

    If any task has too few sampling units, return the random-effects mean.
    """
    if (task_count := len(estimates)) == 1:
        return estimates[0]
    mean = estimate_random_effects_mean(estimates, correlations)
    if not all(estimate.has_enough_samples for estimate in estimates):
        return mean
    components = tuple(estimate.scale_by(1 / task_count).components[0] for estimate in estimates)
    return replace(mean, components=components, correlations=correlations)


def estimate_random_effects_mean(
    estimates: Sequence[MetricEstimate], correlations: FloatArray
) -> MetricEstimate:
    """Return the mean over tasks, with the tasks as a random sample of similar ones."""
    scores, task_count = np.stack([task.score for task in estimates], axis=1), len(estimates)
    score, by_seed = scores.mean(axis=1), np.mean([task.by_seed for task in estimates], axis=0)
    correlation = (correlations.sum() - task_count) / max(task_count * (task_count - 1), 1)
    estimator = build_equicorrelated_estimator(task_count, min(correlation, MAX_CORRELATION))
    terms = estimator.project((scores - score[:, None]) / task_count)
    return MetricEstimate(score, by_seed, (VarianceComponent(terms, terms, estimator.sample_size),))
