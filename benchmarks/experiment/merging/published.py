"""Merge the runs' task groups and published scores, on the common tasks."""

from collections.abc import Mapping, Sequence

from benchmarks.config.protocol import restrict_scores
from benchmarks.config.published import PublishedScores, TaskGroup
from benchmarks.experiment.merging.inputs import InputRun


def merge_task_groups(runs: Sequence[InputRun]) -> dict[str, TaskGroup]:
    """Return each group as the first run that has it defines it."""
    groups: dict[str, TaskGroup] = {}
    for run in runs:
        for name, group in _restrict_groups(run).items():
            groups.setdefault(name, group)
    return groups


def merge_published_scores(
    runs: Sequence[InputRun], groups: Mapping[str, TaskGroup]
) -> tuple[PublishedScores, ...]:
    """Return the distinct tables. A group's score is kept only if the group is unchanged."""
    tables: list[PublishedScores] = []
    for run in runs:
        unchanged_groups = {
            name: name
            for name, group in _restrict_groups(run).items()
            if group.aggregate != "none" and group == groups[name]
        }
        for table in run.manifest.published:
            restricted = restrict_scores(table, run.task_names | unchanged_groups)
            if restricted.scores and restricted not in tables:
                tables.append(restricted)
    return tuple(tables)


def _restrict_groups(run: InputRun) -> dict[str, TaskGroup]:
    return {
        name: restricted
        for name, group in run.manifest.task_groups.items()
        if name not in run.tasks and (restricted := group.restrict_tasks(run.task_names)).tasks
    }
