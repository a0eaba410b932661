"""Restrict a suite's task groups and published scores to the tasks that a run leaves comparable."""

from collections.abc import Mapping
from typing import Any

from benchmarks.config.option_types import format_flag
from benchmarks.config.published import PublishedScores, TaskGroup
from benchmarks.config.suite import Suite, TaskConfig
from benchmarks.config.task_selection import select_tasks, split_by_horizon
from benchmarks.errors import InputError, make_unknown_name_error
from benchmarks.formatting import format_list

# These change how the models forecast, but neither their inputs nor the scoring.
NON_PROTOCOL_KEYS = ("note", "pipeline", "refit_every", "lower_bound", "upper_bound")


def restrict_to_protocol(
    suite: Suite, overridden_tasks: Mapping[str, TaskConfig], run_tasks: Mapping[str, TaskConfig]
) -> dict[str, Any]:
    """Return the fields `tasks`, `task_groups` and `published` of a run of `suite`.

    `overridden_tasks` are the suite's tasks with the run's options. `run_tasks` are the selected
    ones, split by horizon. A task that loses its published scores gets a note.
    """
    if not suite.published and not suite.task_groups:
        return {"tasks": run_tasks}
    groups = _expand_task_groups(suite)
    published_tasks = _find_published_tasks(suite, groups)
    tasks = dict(run_tasks)
    run_names: dict[str, str] = {}  # a task of the suite → its name in the run
    comparable_names: dict[str, str] = {}  # the same, where the protocol is unchanged
    for name, config in suite.tasks.items():
        originals = split_by_horizon(name, config)
        names_by_horizon = {task.horizon: key for key, task in originals.items()}
        for run_name, task in split_by_horizon(name, overridden_tasks[name]).items():
            if run_name not in tasks:
                continue
            original_name = names_by_horizon.get(task.horizon, run_name)
            run_names[original_name] = run_name
            flags = _find_changed_flags(originals.get(original_name, config), task)
            if not flags:
                comparable_names[original_name] = run_name
            elif not published_tasks.isdisjoint(originals):
                tasks[run_name] = _add_protocol_note(task, flags)
    for name, group in groups.items():
        if comparable_names.keys() >= set(group.tasks):
            comparable_names[name] = name
    run_groups = {name: group.restrict_tasks(run_names) for name, group in groups.items()}
    published = [restrict_scores(table, comparable_names) for table in suite.published]
    return {
        "tasks": tasks,
        "task_groups": {name: group for name, group in run_groups.items() if group.tasks},
        "published": [table for table in published if table.scores],
    }


def _expand_task_groups(suite: Suite) -> dict[str, TaskGroup]:
    """Return the groups with a task per horizon. Raise InputError for an unknown task."""
    task_names = select_tasks(suite.tasks, None, suite.name)
    groups = {}
    for name, group in suite.task_groups.items():
        if name in task_names or name in suite.tasks:
            raise InputError(
                f"Suite {suite.name} has both a task and a task group named {name}. "
                "Rename one of them."
            )
        members = tuple(select_tasks(suite.tasks, group.tasks, suite.name))
        groups[name] = group.model_copy(update={"tasks": members})
    return groups


def _find_published_tasks(suite: Suite, groups: Mapping[str, TaskGroup]) -> set[str]:
    """Return the tasks with a published score or aggregate. Raise InputError for an unknown one."""
    tasks_by_key = {name: (name,) for name in select_tasks(suite.tasks, None, suite.name)} | {
        name: group.tasks for name, group in groups.items() if group.aggregate != "none"
    }
    keys = [key for table in suite.published for row in table.scores.values() for key in row]
    for key in keys:
        if key not in tasks_by_key:
            location = f"the published scores of suite {suite.name}"
            raise make_unknown_name_error("task", key, tasks_by_key, location)
    return {task for key in keys for task in tasks_by_key[key]}


def _find_changed_flags(original: TaskConfig, task: TaskConfig) -> list[str]:
    # Published scores are on test windows, even if the suite file itself sets `validation`.
    original = original.model_copy(update={"validation": False})
    return [
        format_flag(key)
        for key, value in task
        if key not in NON_PROTOCOL_KEYS and value != getattr(original, key)
    ]


def _add_protocol_note(task: TaskConfig, flags: list[str]) -> TaskConfig:
    note = f"Published scores are omitted, because the protocol differs in {format_list(flags)}."
    return task.model_copy(update={"note": f"{task.note} {note}" if task.note else note})


def restrict_scores(table: PublishedScores, run_names: Mapping[str, str]) -> PublishedScores:
    scores = {
        model: {run_names[key]: score for key, score in row.items() if key in run_names}
        for model, row in table.scores.items()
        if not run_names.keys().isdisjoint(row)
    }
    return table.model_copy(update={"scores": scores})
