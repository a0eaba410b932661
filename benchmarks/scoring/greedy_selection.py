"""Greedy ensemble selection with replacement (Caruana, Niculescu-Mizil, Crew and Ksikes, 2004).

Selection overfits a few windows, where equal weights are hard to beat. So it starts from an equal
mix of the best members, and the number of greedy rounds grows with the number of windows.
"""

from collections.abc import Callable

import numpy as np

from forecasters.interface import BoolArray, FloatArray

MIN_WINDOW_COUNT = 3  # with fewer, selection only drops the members that are far worse than most
INITIAL_MEMBER_COUNT = 4
MAX_INITIAL_LOSS_RATIO = 2.0  # of an initial member's loss to the lowest
ROUNDS_PER_WINDOW = 2 / 3
MAX_ROUND_COUNT = 40

# (member,) selection counts → (member,) the ensemble's loss after adding each member once more
type CandidateLosses = Callable[[FloatArray], FloatArray]


def select_greedy_weights(
    compute_losses: CandidateLosses, is_baseline: BoolArray, window_count: float
) -> FloatArray:
    """Return (member,) weights that sum to 1. `window_count` counts non-overlapping windows."""
    losses = compute_losses(np.zeros(len(is_baseline)))
    if round(window_count) < MIN_WINDOW_COUNT:
        prior = compute_prior_weights(is_baseline)
        weights = prior * (losses <= MAX_INITIAL_LOSS_RATIO * np.median(losses[prior > 0]))
        return np.asarray(weights / weights.sum())
    order = np.argsort(losses, kind="stable")
    order = order[losses[order] <= MAX_INITIAL_LOSS_RATIO * losses.min()]
    counts = np.zeros(len(losses))
    counts[order[:INITIAL_MEMBER_COUNT]] += 1
    # A baseline that leads on a few windows rarely keeps the lead, so the others count twice.
    counts[order[~is_baseline[order]][:INITIAL_MEMBER_COUNT]] += 1
    for _ in range(min(round(ROUNDS_PER_WINDOW * window_count), MAX_ROUND_COUNT)):
        counts[np.argmin(compute_losses(counts))] += 1
    return counts / counts.sum()


def compute_prior_weights(is_baseline: BoolArray) -> FloatArray:
    """Return equal weights for the members other than baselines, or for all if there are none."""
    is_included = is_baseline if is_baseline.all() else ~is_baseline
    return np.asarray(is_included / is_included.sum())
