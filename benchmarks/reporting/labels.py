"""The display names of metrics, model groups and series."""

from collections.abc import Sequence

from rich.cells import cell_len

from benchmarks.analysis.ranking import ModelRanking
from benchmarks.reporting.truncation import abbreviate_name
from benchmarks.scoring.metrics import METRICS

EXTERNAL_GROUP = "outside"  # the group of external forecasts in run.json


def format_metric_label(ranking: ModelRanking, metric: str | None = None) -> str:
    """Return the label of `metric`, by default of the ranking metric."""
    definition = METRICS[metric or ranking.metric]
    if ranking.is_relative_to_naive and definition.has_units:
        return f"{definition.label} ÷ naive"
    return definition.label


def format_error_label(ranking: ModelRanking) -> str:
    """Return the label of the error that gaps compare."""
    label = format_metric_label(ranking)
    return f"1 − {label}" if METRICS[ranking.metric].is_skill_score else label


def format_group_label(group: str) -> str:
    return "external" if group == EXTERNAL_GROUP else group


def format_series_title(
    series_id: str, target: str, ids: Sequence[str], targets: Sequence[str], max_width: int
) -> str:
    """Return `id, target`, or the target alone if there is one series."""
    if len(ids) == 1:
        return abbreviate_name(target, targets, max_width)
    target_width = max(max_width // 3, max_width - cell_len(series_id) - 2)
    target_label = abbreviate_name(target, targets, target_width)
    id_label = abbreviate_name(series_id, ids, max_width - cell_len(target_label) - 2)
    return f"{id_label}, {target_label}"


def format_total_title(
    series_count: int, target: str, targets: Sequence[str], max_width: int
) -> str:
    prefix = f"Total of {series_count:,} series, "
    return prefix + abbreviate_name(target, targets, max_width - len(prefix))
