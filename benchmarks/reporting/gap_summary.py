"""Describe by how much models differ. A function returns "" where it does not apply."""

import math

import numpy as np
import pandas as pd

from benchmarks.analysis.gaps import Gap, PairwiseGaps
from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.reference_models import LINEAR, NETWORK_REFERENCE_MODELS
from benchmarks.formatting import format_list
from benchmarks.reporting.number_format import format_percent

MIN_COUNT_FOR_MEDIAN = 4


def describe_tie_bound(upper_limits: pd.Series[float]) -> str:
    """Bound the gaps of the tied models by the upper limits of their intervals, rounded up."""
    if not np.isfinite(upper_limits).all():
        return ""
    percents = sorted(max(math.ceil(round(100 * limit, 6)), 1) for limit in upper_limits)
    bound, median_bound = percents[-1], percents[(len(percents) - 1) // 2]
    subject = "its error is" if len(percents) == 1 else "their errors are"
    statement = f"By the 95% intervals, {subject} within {bound:,}% of the best"
    if len(percents) >= MIN_COUNT_FOR_MEDIAN and median_bound < bound:
        statement += f", and half of them within {median_bound:,}%"
    return f"{statement}."


def describe_best_network(ranking: ModelRanking, gaps: PairwiseGaps) -> str:
    """Compare the best network with each of `NETWORK_REFERENCE_MODELS` that has a score."""
    scores = ranking.estimates[ranking.metric].score
    networks = [
        int(index)
        for index in np.argsort(ranking.sort_positions, kind="stable")
        if ranking.models[index].is_network and np.isfinite(scores[index])
    ]
    if not networks:
        return ""
    index = next((index for index in networks if ranking.models[index].name != LINEAR), networks[0])
    name = ranking.models[index].name
    comparisons: list[str] = []
    for other_name in filter(ranking.has_model, NETWORK_REFERENCE_MODELS):
        gap = gaps.get_gap(index, ranking.get_model_index(other_name))
        if other_name != name and math.isfinite(gap.gap):
            comparisons.append(format_comparison(gap, other_name, is_first=not comparisons))
    if not comparisons:
        return ""
    subject = "The best network" if index == networks[0] else f"The best network after {LINEAR}"
    subject = name if len(networks) == 1 else f"{subject}, {name},"
    return f"{subject} has {format_list(comparisons)}."


def format_comparison(gap: Gap, other_name: str, *, is_first: bool) -> str:
    """Return a phrase like "3.0% less than linear (-1.0% to 7.0%)", with limits in that sense."""
    sign, direction = (1, "more") if gap.gap > 0 else (-1, "less")
    noun, label = (" error", "95% interval ") if is_first else ("", "")
    phrase = f"{format_percent(abs(gap.gap))} {direction}{noun} than {other_name}"
    if not gap.gap_low < gap.gap_high:  # also true if the limits are NaN
        return phrase
    low, high = sorted([sign * gap.gap_low, sign * gap.gap_high])
    return f"{phrase} ({label}{format_percent(low)} to {format_percent(high)})"
