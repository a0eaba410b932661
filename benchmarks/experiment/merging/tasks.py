"""Match the tasks of several runs by their data, origins and protocol."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmarks.analysis.reference_models import NAIVE
from benchmarks.errors import InputError
from benchmarks.experiment.merging.inputs import InputRun, are_close
from benchmarks.formatting import format_list
from benchmarks.store.manifest import TaskRecord

type RunTask = tuple[InputRun, TaskRecord]
type TaskGroup = dict[InputRun, TaskRecord]  # one task, as each run that has it recorded it


def match_tasks(runs: Sequence[InputRun]) -> tuple[list[InputRun], list[str]]:
    """Return `runs` with their common tasks, named as in the first, and notes on the other tasks.

    Raise InputError if one name denotes different tasks, or if no task is common.
    """
    groups = _group_tasks(runs)
    common = [group for group in groups if len(group) == len(runs)]
    partial = [group for group in groups if len(group) < len(runs)]
    _reject_name_conflicts(groups, common)
    if not common:
        raise _make_no_common_task_error(runs)
    matched = [
        replace(run, tasks={group[runs[0]].name: group[run] for group in common}) for run in runs
    ]
    return matched, [*_describe_excluded(partial, runs), *_describe_renamed(matched)]


def _group_tasks(runs: Sequence[InputRun]) -> list[TaskGroup]:
    groups: list[TaskGroup] = []
    for run in runs:
        unmatched = {task.name: task for task in run.manifest.tasks}
        # A run can hold one task under two names, so equal names are paired first.
        for requires_same_name in (True, False):
            for group in groups:
                first = next(iter(group.items()))
                for name, task in list(unmatched.items()):
                    is_candidate = name == first[1].name or not requires_same_name
                    if is_candidate and run not in group and _is_same_task(first, (run, task)):
                        group[run] = unmatched.pop(name)
        groups += ({run: task} for task in unmatched.values())
    return groups


def _is_same_task(first: RunTask, second: RunTask) -> bool:
    return next(_iter_differences(first, second), None) is None


def _iter_differences(first: RunTask, second: RunTask) -> Iterator[str]:
    properties, other_properties = _get_properties(*first), _get_properties(*second)
    labels = [label for label in properties if properties[label] != other_properties[label]]
    for label in labels:
        values = (properties[label], other_properties[label])
        if label not in ("data", "actuals", "origins"):
            yield f"{label} ({' against '.join(map(_format_value, values))})"
        elif label == "origins":
            yield f"origins ({_describe_origins(first[1])} against {_describe_origins(second[1])})"
        elif not {"origins", "--horizon", "--gap"} & {*labels}:  # these change both hashes
            yield label
    if labels:
        return
    if first[1].forecast_origins != second[1].forecast_origins:
        yield "the sampled origins of DTW and the quantile metrics, which depend on the release"
    elif not are_close(_get_naive_errors(*first), _get_naive_errors(*second)):
        yield f"the errors of {NAIVE}, which depend on --lower-bound and --upper-bound"


def _get_properties(run: InputRun, task: TaskRecord) -> dict[str, object]:
    return {
        "data": task.data_hash,
        "actuals": task.actuals_hash,
        "origins": task.origins,
        "--horizon": task.horizon,
        "--gap": task.gap,
        "--refit-every": run.manifest.get_refit_interval(task),
        "--train-end": task.train_end,
        "--standardize": task.standardize,
    }


def _get_naive_errors(run: InputRun, task: TaskRecord) -> list[float]:
    scores = run.directory.read_scores(["mae"])
    return scores["mae"][(scores["task"] == task.name) & (scores["model"] == NAIVE)].tolist()


def _format_value(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return "set" if value else "not set"
    return str(value)


def _describe_origins(task: TaskRecord) -> str:
    return f"{len(task.origins):,} from {task.first_origin} to {task.last_origin}"


def _describe_mismatch(first: RunTask, second: RunTask) -> str:
    (run, task), (other_run, other_task) = first, second
    return (
        f"task {task.name} of {run} and task {other_task.name} of {other_run} differ in "
        f"{format_list(_iter_differences(first, second))}"
    )


def _reject_name_conflicts(groups: Sequence[TaskGroup], common: Sequence[TaskGroup]) -> None:
    """Accept a reused name only if both of its tasks are common, under other names."""
    first_uses: dict[str, tuple[TaskGroup, RunTask]] = {}
    for group in groups:
        for run, task in group.items():
            first_group, first = first_uses.setdefault(task.name, (group, (run, task)))
            if _is_same_task(first, (run, task)) or (group in common and first_group in common):
                continue
            raise InputError(
                f"Cannot merge: {_describe_mismatch(first, (run, task))}. Repeat one run with the "
                "other's data and options."
            )


def _make_no_common_task_error(runs: Sequence[InputRun]) -> InputError:
    if all(len(run.manifest.tasks) == 1 for run in runs):
        first, *others = ((run, run.manifest.tasks[0]) for run in runs)
        other = next(other for other in others if not _is_same_task(first, other))
        return InputError(f"The runs have no task in common: {_describe_mismatch(first, other)}.")
    contents = (
        f"{run} has {format_list((task.name for task in run.manifest.tasks), max_count=3)}"
        for run in runs
    )
    return InputError(f"The runs have no task in common: {'; '.join(contents)}.")


def _describe_excluded(groups: Sequence[TaskGroup], runs: Sequence[InputRun]) -> Iterator[str]:
    tasks_by_absence = defaultdict(list)
    for group in groups:
        absent_from = format_list(run.name for run in runs if run not in group)
        tasks_by_absence[absent_from].append(next(iter(group.values())).name)
    for absent_from, names in tasks_by_absence.items():
        yield f"Tasks left out, as not in {absent_from}: {format_list(names, len(names))}."


def _describe_renamed(runs: Sequence[InputRun]) -> Iterator[str]:
    for run in runs:
        for name, task in run.tasks.items():
            if task.name != name:
                yield f"Task {name} is named {task.name} in {run.name}."
