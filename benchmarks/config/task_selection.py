"""Split each task that has several horizons, and select tasks by name."""

from collections.abc import Mapping, Sequence

from benchmarks.config.suite import TaskConfig
from benchmarks.errors import InputError, make_unknown_name_error


def select_tasks(
    tasks: Mapping[str, TaskConfig], names: Sequence[str] | None, suite_name: str
) -> dict[str, TaskConfig]:
    """Return a task per horizon. `names` may have `TASK` or `TASK-HORIZON`; None selects all."""
    groups = {name: split_by_horizon(name, task) for name, task in tasks.items()}
    choices = dict(groups)
    for name, group in groups.items():
        for split_name in (key for key in group if key != name):
            if split_name in choices:
                raise InputError(
                    f"A horizon of task {name} would be named {split_name}, like another task of "
                    f"suite {suite_name}. Rename one of them."
                )
            choices[split_name] = {split_name: group[split_name]}
    selected: dict[str, TaskConfig] = {}
    for name in groups if names is None else names:
        if name not in choices:
            raise make_unknown_name_error("task", name, choices, f"suite {suite_name}")
        selected |= choices[name]
    return selected


def split_by_horizon(name: str, task: TaskConfig) -> dict[str, TaskConfig]:
    if task.horizon is None or len(task.horizon) == 1:
        return {name: task}
    return {
        f"{name}-{horizon}": task.model_copy(update={"horizon": (horizon,)})
        for horizon in task.horizon
    }
