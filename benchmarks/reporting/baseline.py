"""Select the model that the best one is compared with, by series and by origin."""

from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.reference_models import NAIVE, SEASONAL_NAIVE


def select_baseline(leaderboard: Leaderboard, task: str) -> str:
    """Return the first of `--reference` and `seasonal-naive` that has a score and is not best.

    Otherwise return `naive`.
    """
    ranking = leaderboard.rankings[task]
    for name in filter(None, [leaderboard.reference, SEASONAL_NAIVE]):
        index = ranking.get_model_index(name)
        if index != ranking.best_index and ranking.seed_counts[index]:
            return name
    return NAIVE
