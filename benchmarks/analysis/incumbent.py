"""Compare the best challenger with the incumbent, the model that `--reference` names."""

from dataclasses import dataclass

import numpy as np

from benchmarks.analysis.gaps import Gap
from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL, ModelRanking
from benchmarks.analysis.reference_models import NAIVE
from benchmarks.analysis.rounding import is_error_higher
from benchmarks.analysis.window_errors import WindowErrors
from benchmarks.scoring.aggregation import WindowGroups, aggregate_metric, get_columns
from benchmarks.scoring.metrics import METRICS
from forecasters.interface import FloatArray


@dataclass(frozen=True)
class IncumbentComparison:
    incumbent_index: int
    challenger_index: int  # the best ranked model other than the incumbent
    gap: Gap  # of the challenger to the incumbent
    improved_series_count: int
    series_count: int  # of those with a score; each target counts as a series


def compare_with_incumbent(
    leaderboard: Leaderboard, task: str, incumbent: str
) -> IncumbentComparison | None:
    """Return None if `incumbent`, or every other ranked model, lacks a complete score."""
    ranking = leaderboard.rankings[task]
    incumbent_index = ranking.get_model_index(incumbent)
    has_score = np.isfinite(ranking.estimates[ranking.metric].score)
    has_score &= ranking.failure_fraction == 0
    is_challenger = has_score & np.isfinite(ranking.ranks)
    is_challenger[incumbent_index] = False
    if not (has_score[incumbent_index] and is_challenger.any()):
        return None
    challenger_index = int(np.where(is_challenger, ranking.ranks, np.inf).argmin())
    improved_count = series_count = 0
    for name, units in leaderboard.sampling_units.items():
        if units is None or task not in (OVERALL, name):
            continue
        before, after, naive_errors = (
            _compute_series_errors(ranking, units.windows, index)
            for index in (incumbent_index, challenger_index, ranking.get_model_index(NAIVE))
        )
        improved_count += int(is_error_higher(before, after, naive_errors).sum())
        series_count += int(np.isfinite(before + after).sum())
    gap = leaderboard.gaps[task].get_gap(challenger_index, incumbent_index)
    return IncumbentComparison(incumbent_index, challenger_index, gap, improved_count, series_count)


def _compute_series_errors(
    ranking: ModelRanking, windows: WindowErrors, model_index: int
) -> FloatArray:
    """Return (series × target,): a model's error on the ranking metric."""
    columns, naive_columns = (
        {name: windows.errors[name][index].ravel() for name in get_columns(ranking.metric)}
        for index in (model_index, ranking.get_model_index(NAIVE))
    )
    columns["scale"] = windows.scale.ravel()
    window_indices = np.arange(windows.scale.size)
    groups = WindowGroups.from_indices(
        window_indices % len(windows.targets), window_indices % windows.scale[0].size
    )
    scores = aggregate_metric(ranking.metric, columns, naive_columns, groups)
    return METRICS[ranking.metric].to_error(scores)
