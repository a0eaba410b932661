"""The groups of tasks that share a table, their aggregates, and the published scores on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.config.published import Aggregate, TaskGroup
from benchmarks.scoring.metrics import METRICS, validate_metric_names
from benchmarks.store.manifest import Manifest
from forecasters.interface import FloatArray


@dataclass(frozen=True)
class PublishedModel:
    """The scores that one source reports for one model."""

    name: str
    source: str
    scores: Mapping[tuple[str, str], float]  # by (task or task group, metric)

    def get_score(self, key: str, metric: str) -> float:
        return self.scores.get((key, metric), np.nan)


@dataclass(frozen=True)
class ResolvedTaskGroup:
    name: str  # empty for the tasks that are in no group
    tasks: tuple[str, ...]
    metrics: tuple[str, ...]
    aggregate: Aggregate
    step_counts: tuple[int, ...]  # the scored forecast values of each task

    def aggregate_scores(self, metric: str, scores: FloatArray) -> FloatArray:
        """Reduce (task, …) `scores` over the tasks. The result is NaN where any task's score is."""
        if self.aggregate != "geometric-mean":
            weights = self.step_counts if self.aggregate == "weighted-mean" else None
            return np.asarray(np.average(scores, axis=0, weights=weights))
        to_error = METRICS[metric].to_error  # a skill score can be negative, unlike its error
        with np.errstate(divide="ignore", invalid="ignore"):
            return to_error(np.exp(np.log(to_error(scores)).mean(axis=0)))

    def aggregate_published(self, model: PublishedModel, metric: str) -> float:
        """Return the source's own aggregate, which has no rounding error, or else compute it."""
        scores = np.array([model.get_score(task, metric) for task in self.tasks])
        return model.scores.get((self.name, metric), float(self.aggregate_scores(metric, scores)))


def collect_published_models(manifest: Manifest) -> tuple[PublishedModel, ...]:
    """Return one entry per model and source, with the scores of all metrics."""
    scores: dict[tuple[str, str], dict[tuple[str, str], float]] = {}
    for table in manifest.published:
        for model, row in table.scores.items():
            model_scores = scores.setdefault((model, table.source), {})
            model_scores |= {(key, table.metric): score for key, score in row.items()}
    return tuple(PublishedModel(*key, model_scores) for key, model_scores in scores.items())


def list_published_metrics(models: Iterable[PublishedModel], keys: Sequence[str]) -> list[str]:
    """Return the metrics that any of `models` has a score for, on any task or group in `keys`."""
    metrics = (metric for model in models for key, metric in model.scores if key in keys)
    return list(dict.fromkeys(metrics))


def resolve_task_groups(
    manifest: Manifest, ranking_metric: str, table_metrics: Sequence[str] = ()
) -> tuple[ResolvedTaskGroup, ...]:
    """Return the run's groups, then one for the other tasks. `table_metrics` overrides theirs."""
    table_metrics = table_metrics or manifest.table_metrics
    validate_metric_names(table_metrics)
    step_counts = {
        task.name: task.windows * task.horizon - task.missing_actuals for task in manifest.tasks
    }
    task_names = {task: task for task in step_counts}
    groups = [
        (name, group.restrict_tasks(task_names))
        for name, group in manifest.task_groups.items()
        if not task_names.keys().isdisjoint(group.tasks)
    ]
    grouped_tasks = {task for _, group in groups for task in group.tasks}
    if other_tasks := tuple(task for task in step_counts if task not in grouped_tasks):
        groups.append(("", TaskGroup(tasks=other_tasks)))
    published, resolved_groups = collect_published_models(manifest), []
    for name, group in groups:
        default_metrics = [ranking_metric, *list_published_metrics(published, [name, *group.tasks])]
        metrics = tuple(dict.fromkeys(table_metrics or group.metrics or default_metrics))
        counts = tuple(step_counts[task] for task in group.tasks)
        resolved_groups.append(
            ResolvedTaskGroup(name, group.tasks, metrics, group.aggregate, counts)
        )
    return tuple(resolved_groups)
