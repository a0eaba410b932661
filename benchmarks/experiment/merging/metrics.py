"""Find the metrics that the runs did not compute alike, such as with different releases."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from benchmarks.experiment.merging.inputs import InputRun, are_close
from benchmarks.formatting import format_list
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.schema import WINDOWS_FILE

UNSCALED_ERRORS = ["rmse", "mae", "me"]
SKILL_SCORES = {name for name, metric in METRICS.items() if metric.is_skill_score}

type ExcludedMetrics = Mapping[str, set[str]]  # by merged task name


def find_incomparable_metrics(runs: Sequence[InputRun]) -> ExcludedMetrics:
    first, *others = runs
    return {
        task: {metric for other in others for metric in _compare_metrics(task, first, other)}
        for task in first.tasks
    }


def describe_excluded_metrics(excluded: ExcludedMetrics) -> Iterator[str]:
    tasks_by_labels = defaultdict(list)
    for task, names in excluded.items():
        if names:
            labels = (metric.label for name, metric in METRICS.items() if name in names)
            tasks_by_labels[format_list(labels, len(names))].append(task)
    for label_list, tasks in tasks_by_labels.items():
        yield (
            f"Excluded for every model on {format_list(tasks)}, because a run lacks them or may "
            f"have scaled them differently: {label_list}. Repeat the older run to restore them."
        )


def _compare_metrics(task: str, run: InputRun, other_run: InputRun) -> set[str]:
    """Return the metrics that one run lacks, or that score equal forecasts differently."""
    scores, other_scores = (item.scores[item.scores["task"] == task] for item in (run, other_run))
    baselines, other_baselines = _select_baselines(run, scores).align(
        _select_baselines(other_run, other_scores), join="inner"
    )
    has_same_forecasts = [
        are_close(*pair)
        for pair in zip(
            baselines[UNSCALED_ERRORS].to_numpy(),
            other_baselines[UNSCALED_ERRORS].to_numpy(),
            strict=True,
        )
    ]
    baselines, other_baselines = (
        table.loc[has_same_forecasts] for table in (baselines, other_baselines)
    )
    names = {
        name
        for name, metric in METRICS.items()
        if scores[name].isna().all() != other_scores[name].isna().all()
        or not (metric.uses_quantiles or are_close(baselines[name], other_baselines[name]))
    }
    if "mase" in names:
        names |= {name for name, metric in METRICS.items() if metric.is_seasonally_scaled}
    if run.directory.has_file(WINDOWS_FILE) and other_run.directory.has_file(WINDOWS_FILE):
        has_same_scale = are_close(
            *(item.directory.read_windows(item.tasks[task], ["scale"]) for item in (run, other_run))
        )
    else:
        # A skill of 0 is the same on any scale, so it cannot show that two releases agree.
        has_same_scale = not names or bool(baselines["rmse_skill"].any())
    return names if has_same_scale else names | SKILL_SCORES


def _select_baselines(run: InputRun, scores: pd.DataFrame) -> pd.DataFrame:
    """Return the scores of each baseline's first seed, indexed by its name."""
    names = [model.name for model in run.manifest.models if model.group == "baselines"]
    return scores[scores["model"].isin(names)].drop_duplicates("model").set_index("model")
