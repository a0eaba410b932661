"""Detect isolated gross outliers: single values that jump away from a series and back.

A change is the difference between consecutive observations. Each series is tested in levels and,
if its training values are positive, in logarithms, where a value near zero is extreme.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.imputation import find_last_observed_indices, forward_fill
from forecasters.interface import BoolArray, FloatArray, History, IntArray

MIN_CHANGE_COUNT = 8  # nonzero changes required to estimate the scale
MIN_FACTOR = 6.0  # times the 90th percentile of the changes: 14σ of white noise
INTERMITTENT_FACTOR = 40.0
SMALL_SAMPLE_SIZE = 10  # the factor doubles at this number of changes
INTERMITTENT_FRACTION = 0.3  # the minimum fraction of zeros of an intermittent series
COMPARABLE_RATIO = 3.0  # a change is comparable to a jump that is at most this many times larger
MAX_OUTLIER_COUNT, MAX_OUTLIER_FRACTION = 3, 0.01  # above both, jumps are not outliers
ISOLATION_RADIUS = 3  # changes on either side, of which none may be comparable
ENDPOINT_RATIO = 2.5  # the minimum ratio of a first or last value to its neighbor
ENDPOINT_FACTOR = 10.0  # times the threshold; above it, ENDPOINT_RATIO is not required
CYCLE_OFFSETS = (-2, -1, 1, 2)
PHASE_TOLERANCE = 0.08  # of a season: Easter moves by up to a month
MAX_EVENT_FRACTION = 0.1  # of the steps; the jumps of a more frequent event are not rare
MIN_EVENT_COUNT, MAX_EVENT_RATIO = 3, 30.0  # see `is_explained`


@dataclass(frozen=True)
class OutlierDetector:
    thresholds: FloatArray  # (2, series, target): in levels and in logarithms; infinite if untested
    training_outliers: BoolArray  # (series, time, target): final labels; excludes the last steps
    screen_start: int = 0  # at or before every series' last observation in `training_outliers`

    @classmethod
    def fit(cls, history: History) -> Self:
        values = history.values
        thresholds = np.stack(
            [
                compute_thresholds(values, history.season),
                compute_thresholds(take_logs(values), history.season),
            ]
        )
        thresholds[1, (values <= 0).any(axis=1)] = np.inf
        outliers = cls(thresholds, history.observed[:, :0]).detect(history)
        # Later values can still show that a jump near the origin was a level shift.
        labeled_length = max(history.length - ISOLATION_RADIUS - 1, 0)
        inliers = np.where(outliers, np.nan, values)
        last_indices = find_last_observed_indices(inliers)[:, labeled_length - 1]
        screen_start = int(last_indices[last_indices >= 0].min(initial=labeled_length))
        return cls(thresholds, outliers[:, :labeled_length], screen_start)

    def detect(self, history: History) -> BoolArray:
        """Return the outliers of a history at or after the fitted origin, shaped as its values."""
        start = self.training_outliers.shape[1]
        outliers = np.zeros(history.values.shape, dtype=bool)
        outliers[:, :start] = self.training_outliers
        tail = np.s_[:, self.screen_start :]
        for in_logs, thresholds in zip((False, True), self.thresholds, strict=True):
            # A vectorized screen, so that the loop visits only series with a new large change.
            recent_values = np.where(outliers[tail], np.nan, history.values[tail])
            changes = compute_changes(take_logs(recent_values) if in_logs else recent_values)
            for series, target in np.argwhere((changes > thresholds[:, None]).any(axis=1)):
                values = history.values[series, :, target]
                steps = find_outliers(
                    take_logs(values) if in_logs else values,
                    values,
                    thresholds[series, target],
                    start,
                    history.seasons,
                    history.known[series],
                )
                outliers[series, steps, target] = True
        return outliers


def take_logs(values: FloatArray) -> FloatArray:
    return np.log(np.where(values > 0, values, np.nan))


def compute_changes(values: FloatArray) -> FloatArray:
    """Return the absolute change into each step but the first; 0 or NaN in gaps."""
    return np.abs(np.diff(forward_fill(values), axis=1))


def detect_intermittency(values: FloatArray) -> BoolArray:
    """Return (series, target): whether at least `INTERMITTENT_FRACTION` of the values are 0."""
    observed_count = np.count_nonzero(~np.isnan(values), axis=1)
    return np.asarray((values == 0).sum(axis=1) >= INTERMITTENT_FRACTION * observed_count)


def compute_thresholds(values: FloatArray, season: int) -> FloatArray:
    """Return the smallest jump that can be an outlier, for each (series, target)."""
    median, upper_decile, change_count = compute_change_quantiles(compute_changes(values))
    seasonal_median, seasonal_upper_decile, _ = compute_change_quantiles(
        np.abs(values[:, season:] - values[:, :-season])
    )
    # Heavy tails raise the factor, unless they come from the seasonal pattern.
    tail_ratio = np.fmin(upper_decile / median, seasonal_upper_decile / seasonal_median)
    is_intermittent = detect_intermittency(values)
    factor = np.maximum(tail_ratio**2, np.where(is_intermittent, INTERMITTENT_FACTOR, MIN_FACTOR))
    thresholds = upper_decile * factor * (1 + SMALL_SAMPLE_SIZE / np.maximum(change_count, 1))
    # A nearly constant series has too few changes, so its level is the scale.
    level = np.fmin.reduce(values, axis=1)
    observed_count = np.count_nonzero(~np.isnan(values), axis=1)
    is_constant = (observed_count > 2 * MIN_CHANGE_COUNT) & (level > 0)
    fallback = np.where(is_constant, MIN_FACTOR * level, np.inf)
    return np.where(change_count >= MIN_CHANGE_COUNT, thresholds, fallback)


def compute_change_quantiles(changes: FloatArray) -> tuple[FloatArray, FloatArray, IntArray]:
    """Return the median, 90th percentile and count of the nonzero changes along axis 1.

    The percentile excludes the two largest changes, which a single outlier causes.
    """
    padded = np.pad(changes, ((0, 0), (0, 1), (0, 0)))  # so that the axis is never empty
    sorted_changes = np.sort(np.where(padded > 0, padded, np.nan), axis=1)
    change_count = np.count_nonzero(padded > 0, axis=1)
    ranks = np.stack(
        [change_count // 2, np.minimum((change_count - 1) * 9 // 10, change_count - 3)], axis=1
    )
    quantiles = np.take_along_axis(sorted_changes, np.maximum(ranks, 0), axis=1)
    return quantiles[:, 0], quantiles[:, 1], change_count


def find_outliers(
    values: FloatArray,
    levels: FloatArray,
    threshold: float,
    start: int,
    seasons: tuple[float, ...],
    known: FloatArray,
) -> IntArray:
    """Return the outliers' steps from `start` on. `values` are the `levels`, or their logs."""
    steps = np.flatnonzero(~np.isnan(values))
    changes = np.abs(np.diff(values[steps]))  # change i leads from observation i to i + 1
    indices, jumps = find_isolated_jumps(values[steps], changes, threshold)
    # A jump at an endpoint may be a level shift, so it is an outlier only if it is implausible.
    is_first, is_last = indices == 0, indices == len(steps) - 1
    level, neighbor = levels[steps[indices]], levels[steps[np.where(is_first, 1, indices - 1)]]
    is_implausible = (level * neighbor <= 0) | (jumps > ENDPOINT_FACTOR * threshold)
    magnitudes = np.abs([level, neighbor])
    is_implausible |= magnitudes.max(axis=0) > ENDPOINT_RATIO * magnitudes.min(axis=0)
    is_selected = (steps[indices] >= start) & (is_implausible | ~(is_first | is_last))
    candidates, jumps = steps[indices[is_selected]], jumps[is_selected]
    if not len(candidates):
        return np.asarray(candidates)
    is_selected = is_rare(jumps, changes)
    for season in seasons:
        is_selected &= ~is_recurring(candidates, jumps, steps, changes, season)
    if known.size:
        for index in np.flatnonzero(is_selected):
            observation = int(np.searchsorted(steps, candidates[index]))
            is_selected[index] = not is_explained(observation, jumps[index], changes, known[steps])
    return np.asarray(candidates[is_selected])


def find_isolated_jumps(
    values: FloatArray, changes: FloatArray, threshold: float
) -> tuple[IntArray, FloatArray]:
    """Return the indices and sizes of the jumps that revert immediately, amid small changes."""
    jumps = np.minimum(np.r_[np.inf, changes], np.r_[changes, np.inf])
    indices = np.flatnonzero(jumps > threshold)
    jumps = jumps[indices]
    neighbors = np.pad(values, 1, mode="reflect")
    is_reverted = np.abs(neighbors[indices + 2] - neighbors[indices]) < jumps / 2
    offsets = np.r_[:ISOLATION_RADIUS, ISOLATION_RADIUS + 2 : 2 * ISOLATION_RADIUS + 2]
    nearby_changes = np.pad(changes, ISOLATION_RADIUS + 1)[indices[:, None] + offsets]
    is_selected = is_reverted & (COMPARABLE_RATIO * nearby_changes.max(axis=1) < jumps)
    return indices[is_selected], jumps[is_selected]


def is_rare(jumps: FloatArray, changes: FloatArray) -> BoolArray:
    """Return whether few changes are comparable to each jump. An outlier causes two changes."""
    max_comparable_count = 2 * max(MAX_OUTLIER_COUNT, int(MAX_OUTLIER_FRACTION * len(changes)))
    rank = max(len(changes) - max_comparable_count - 1, 0)
    return np.asarray(jumps > COMPARABLE_RATIO * np.partition(changes, rank)[rank])


def is_recurring(
    candidates: IntArray, jumps: FloatArray, steps: IntArray, changes: FloatArray, season: float
) -> BoolArray:
    """Return whether a third of the adjacent cycles have a comparable change near that phase."""
    centers = candidates + np.round(season * np.array(CYCLE_OFFSETS))[:, None].astype(np.int64)
    tolerance = round(PHASE_TOLERANCE * season)
    starts = np.searchsorted(steps, centers - tolerance)
    stops = np.searchsorted(steps, centers + tolerance, side="right")
    is_observed = (starts < stops) & (centers >= steps[0]) & (centers <= steps[-1])
    sizes = np.r_[np.maximum(np.r_[0, changes], np.r_[changes, 0]), 0]
    maxima = np.maximum.reduceat(sizes, np.stack([starts, stops], axis=-1).ravel())[::2]
    is_comparable = (starts < stops) & (COMPARABLE_RATIO * maxima.reshape(starts.shape) >= jumps)
    return np.asarray(3 * is_comparable.sum(axis=0) >= np.maximum(is_observed.sum(axis=0), 1))


def is_explained(index: int, jump: float, changes: FloatArray, known: FloatArray) -> bool:
    """Return whether `known`, (observation, covariate), marks a rare event at `index`.

    An event does not explain a jump of MAX_EVENT_RATIO times the largest change at its other
    occurrences, if there are MIN_EVENT_COUNT of those.
    """
    filled = np.nan_to_num(forward_fill(known[None])[0])
    deviations = filled - np.median(filled, axis=0)
    is_similar = deviations * deviations[index] >= deviations[index] ** 2 / 2
    is_similar[max(index - 1, 0) : index + 2] = False  # these share a change with the jump
    event_count = is_similar.sum(axis=0)
    is_event = (deviations[index] != 0) & (event_count <= MAX_EVENT_FRACTION * len(known))
    max_effect = np.where(is_similar, np.r_[changes[0], changes][:, None], 0).max(axis=0)
    is_plausible = (event_count < MIN_EVENT_COUNT) | (jump < MAX_EVENT_RATIO * max_effect)
    return bool((is_event & is_plausible).any())
