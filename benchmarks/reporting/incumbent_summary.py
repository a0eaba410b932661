"""Answer whether to replace the incumbent, the model that `--reference` names."""

import numpy as np

from benchmarks.analysis.incumbent import IncumbentComparison, compare_with_incumbent
from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import ModelRanking
from benchmarks.analysis.significance import WARPING_METRICS, Decisions
from benchmarks.reporting.gap_summary import format_comparison
from benchmarks.reporting.labels import format_metric_label
from benchmarks.reporting.number_format import choose_number_format, format_number


def describe_incumbent(leaderboard: Leaderboard, task: str) -> str:
    """Return the answer, the gain and its significance; "" if the run has no incumbent."""
    if (incumbent := leaderboard.reference) is None:
        return ""
    ranking, question = leaderboard.rankings[task], f"Replace {incumbent}?"
    if (comparison := compare_with_incumbent(leaderboard, task, incumbent)) is None:
        return (
            f"{question} Unknown: the comparison needs a {format_metric_label(ranking)} without "
            "failed or skipped fits, for it and for another model."
        )
    significance = leaderboard.significance[task]
    answer, evidence = _decide(ranking, comparison, significance.beats_reference)
    ties, index = significance.tied_with_best, comparison.incumbent_index
    is_significant = significance.beats_reference.is_true[comparison.challenger_index]
    if is_significant and ties.is_true[index]:
        evidence += " The ties (≈) are stricter, since they correct for every pair of models."
    elif comparison.gap.gap_high >= 0 and ties.is_tested[index] and not ties.is_true[index]:
        evidence += " Unlike the tests below, this one also needs an interval that excludes 0."
    return f"{question} {answer} {_describe_gain(ranking, comparison)} {evidence}".rstrip()


def _decide(
    ranking: ModelRanking, comparison: IncumbentComparison, decisions: Decisions
) -> tuple[str, str]:
    """Return the answer, and the sentence on significance that supports it."""
    index, gap = comparison.challenger_index, comparison.gap
    if not gap.gap < 0:
        return "No: no other model has a lower error.", ""
    if not decisions.is_tested[index]:
        return "Unproven.", "There are too few independent test windows to test the gain."
    challenger_count = int(decisions.is_tested.sum())
    correction = f"after correcting for the selection of the best of {challenger_count} models"
    if decisions.is_true[index]:
        suffix = f", also {correction}" if challenger_count > 1 else ""
        return "Yes.", f"That gain is significant{suffix}."
    evidence = "That gain is not significant"
    if gap.gap_high < 0:
        if ranking.metric in WARPING_METRICS:
            evidence += " on both this metric and RMSE"
        if challenger_count > 1:
            evidence += f" {correction}"
    if names := [ranking.models[other].name for other in np.flatnonzero(decisions.is_true)]:
        best_name = min(names, key=lambda name: ranking.ranks[ranking.get_model_index(name)])
        return (
            f"Yes, with {best_name}, whose gain is smaller than the best model's but significant.",
            f"{evidence}.",
        )
    return "Unproven.", f"{evidence}; more origins may settle it."


def _describe_gain(ranking: ModelRanking, comparison: IncumbentComparison) -> str:
    indices = [comparison.challenger_index, comparison.incumbent_index]
    challenger, incumbent = (ranking.models[index].name for index in indices)
    after, before = ranking.estimates[ranking.metric].score[indices]
    format_spec = choose_number_format(ranking.metric, [before, after])
    subject = challenger if comparison.gap.gap < 0 else f"The best alternative, {challenger},"
    statement = (
        f"{subject} has {format_metric_label(ranking)} {format_number(after, format_spec)} "
        f"against {format_number(before, format_spec)}"
    )
    if comparison.gap.gap < 0:
        statement += f", a gain of {format_number(abs(after - before), format_spec)}"
    if np.isfinite(comparison.gap.gap) and comparison.gap.gap != 0:
        statement += f": {format_comparison(comparison.gap, incumbent, is_first=True)}"
    statement += "."
    if (series_count := comparison.series_count) > 1:
        improved_count = comparison.improved_series_count
        statement += (
            f" It is better on {improved_count:,} of {series_count:,} series "
            f"({improved_count / series_count:.0%})."
        )
    return statement
