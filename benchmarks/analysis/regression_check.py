"""The regression check: test whether any score got worse between two runs, beyond seed noise."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.analysis.ranking import FALLBACK_METRIC
from benchmarks.analysis.seed_noise import compute_regression_p_values
from benchmarks.analysis.shared_windows import SharedWindows, match_windows
from benchmarks.analysis.significance import apply_holm_correction
from benchmarks.errors import InputError
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.manifest import Manifest, ModelRecord, TaskRecord
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import WINDOWS_FILE
from forecasters.interface import FloatArray

REGRESSION_ALPHA = 0.01  # the family-wise error rate of one check
MIN_RELATIVE_ERROR = 1e-9  # as a fraction of the largest error of a task's models
COLUMNS = [
    *("task", "model", "metric", "verdict", "before", "after", "change", "p", "reason"),
    *("degradation", "worst_seed"),
]
PASSING_STATUSES = ("ok", "noise")


def select_default_metrics(run: RunDirectory, reference: RunDirectory) -> list[str]:
    """Return the skill scores, the ranking metric of each run, and the quantile loss."""
    skill_scores = [name for name, metric in METRICS.items() if metric.is_skill_score]
    metrics = [*skill_scores, run.manifest.metric, reference.manifest.metric, "quantile_loss"]
    scores = reference.read_scores(metrics)
    if (
        scores.groupby("task")[[*skill_scores, reference.manifest.metric]]
        .count()
        .eq(0)
        .any(axis=None)
    ):
        metrics.append(FALLBACK_METRIC)
    return list(dict.fromkeys(metrics))


def find_shared_windows(run: RunDirectory, reference: RunDirectory) -> dict[str, SharedWindows]:
    """Return the windows to compare in each task whose data or origins differ between the runs."""
    prefix = f"{run.path} cannot be compared with {reference.path}"
    if difference := next(_iter_differences(run.manifest, reference.manifest), None):
        raise InputError(f"{prefix}: {difference}.")
    reference_tasks = {task.name: task for task in reference.manifest.tasks}
    shared_windows = {}
    for task in run.manifest.tasks:
        reference_task = reference_tasks.get(task.name, task)
        if not (changed := _find_changed_input(task, reference_task)):
            continue
        problem = f"{prefix}: their {changed} differ in task {task.name}"
        if not (run.has_file(WINDOWS_FILE) and reference.has_file(WINDOWS_FILE)):
            raise InputError(
                f"{problem}, and comparing shared windows needs {WINDOWS_FILE} in both."
            )
        shared = shared_windows[task.name] = match_windows(run, task, reference, reference_task)
        if shared.count <= shared.revised_count:
            raise InputError(
                f"{problem}, and only {shared.count:,} test windows have the same origin and "
                "actuals in both. Keep the origins fixed with --first-origin."
            )
    return shared_windows


def compare_scores(
    run: RunDirectory,
    reference: RunDirectory,
    shared_windows: Mapping[str, SharedWindows],
    metrics: Sequence[str],
    tolerance: float,
) -> pd.DataFrame:
    """Return a row per task, model and metric, or one row for a failed or missing model."""
    new, old = (
        scores[~scores["task"].isin(list(shared_windows))]
        for scores in (run.read_scores(metrics), reference.read_scores(metrics))
    )
    new = pd.concat([new, *(pair.new.compute_scores(metrics) for pair in shared_windows.values())])
    old = pd.concat([old, *(pair.old.compute_scores(metrics) for pair in shared_windows.values())])
    allowances = _compute_cutoff_allowances(run.manifest, shared_windows, metrics)
    rows = _iter_rows(new, old, metrics, tolerance, allowances)
    table = pd.DataFrame(list(rows), columns=COLUMNS)
    table["change"] = table["after"] - table["before"]
    table["p"] = apply_holm_correction(table["p"].to_numpy(float))
    conditions = [table["p"] <= REGRESSION_ALPHA, table["degradation"].astype(float) > tolerance]
    test_results = np.select(conditions, ["regressed", "noise"], "ok")
    return table.assign(verdict=np.where(table["verdict"].isna(), test_results, table["verdict"]))


def _compute_cutoff_allowances(
    manifest: Manifest, shared_windows: Mapping[str, SharedWindows], metrics: Sequence[str]
) -> dict[tuple[str, ...], float]:
    """Return allowances by (task, model, metric), for scores that the training cutoff affects."""
    return {
        (task, model.name, metric): shared.cutoff_allowance
        for task, shared in shared_windows.items()
        for model in manifest.models
        for metric in metrics
        if METRICS[metric].uses_quantiles
        or (model.learns and manifest.get_refit_interval(shared.new.task) != 1)
    }


def _iter_rows(
    scores: pd.DataFrame,
    reference: pd.DataFrame,
    metrics: Sequence[str],
    tolerance: float,
    allowances: Mapping[tuple[str, ...], float],
) -> Iterator[dict[str, Any]]:
    keys = ["task", "model"]
    new = dict(iter(scores.groupby(keys, sort=False)))
    old = dict(iter(reference[reference["status"] == "ok"].groupby(keys, sort=False)))
    task_maxima = reference.groupby("task")[list(metrics)].max()
    for pair in old | new:
        row: dict[str, Any] = dict(zip(keys, pair, strict=True))
        fits = new.get(pair, scores.head(0))
        failed, skipped = (fits[fits["status"] == status] for status in ("failed", "skipped"))
        if len(failed):
            yield row | {"verdict": "failed", "reason": failed["reason"].iloc[0]}
        elif pair in old and (len(skipped) or fits.empty):
            yield row | {"verdict": "missing", "reason": next(iter(skipped["reason"]), None)}
        elif pair in old:
            for metric in metrics:
                before = old[pair][metric].dropna().to_numpy(float)
                if len(before) == 0:  # the metric is undefined on this data
                    continue
                after, error_unit = fits[metric].to_numpy(float), 1.0
                if METRICS[metric].has_relative_tolerance:
                    error_unit = task_maxima[metric][row["task"]] or 1.0
                allowance = allowances.get((row["task"], row["model"], metric), 0.0)
                yield row | _compare_seeds(metric, before, after, error_unit, tolerance, allowance)


def _compare_seeds(
    metric: str,
    before: FloatArray,
    after: FloatArray,
    error_unit: float,
    tolerance: float,
    allowance: float,
) -> dict[str, Any]:
    row = {"metric": metric, "before": before.mean()}
    if not np.isfinite(after).all():
        return row | {"verdict": "missing", "reason": "the score is not a number"}
    old, new = (
        np.maximum(_to_errors(metric, scores), MIN_RELATIVE_ERROR * error_unit)
        for scores in (before, after)
    )
    # `degradations` and `p_values` are pairs: for the mean over seeds, and for the worst seed.
    degradations = np.array([new.mean(), new.max()]) - old.mean()
    if METRICS[metric].has_relative_tolerance:
        degradations /= old.mean()
    degradations = np.round(degradations, 12)
    p_values = np.array(compute_regression_p_values(old, new))
    if METRICS[metric].is_skill_score:
        allowance *= old.mean()
    threshold = max(tolerance, allowance)
    p_value = 2 * np.where(degradations > threshold, p_values, 1.0).min()  # Bonferroni
    if tolerance < degradations[0] <= threshold and p_value >= 1:
        row["reason"] = "the training cutoff moved"
    return row | {
        "after": after.mean(),
        "p": min(p_value, 1.0),
        "degradation": degradations[0],
        "worst_seed": after[new.argmax()],
    }


def _to_errors(metric: str, scores: FloatArray) -> FloatArray:
    if nominal_coverage := METRICS[metric].nominal_coverage:
        return np.abs(scores - nominal_coverage)
    return METRICS[metric].to_error(scores)


def _find_changed_input(task: TaskRecord, reference: TaskRecord) -> str | None:
    is_changed = {
        "origins": task.origins != reference.origins,
        "data": task.data_hash != reference.data_hash,
        "actuals": task.actuals_hash != reference.actuals_hash,
    }
    return next((name for name, changed in is_changed.items() if changed), None)


def _iter_differences(run: Manifest, reference: Manifest) -> Iterator[str]:
    reference_tasks = {task.name: task for task in reference.tasks}
    if not (shared := [task for task in run.tasks if task.name in reference_tasks]):
        yield "they share no task"
    for task in shared:
        reference_task = reference_tasks[task.name]
        if task.horizon != reference_task.horizon:
            yield f"their horizons differ in task {task.name}"
        is_changed = {
            "--gap": task.gap != reference_task.gap,
            "--train-end": task.train_end != reference_task.train_end,
            "--standardize": task.standardize != reference_task.standardize,
            "--refit or --refit-every": run.get_refit_interval(task)
            != reference.get_refit_interval(reference_task),
        }
        yield from (
            f"they differ in {flag} in task {task.name}" for flag in is_changed if is_changed[flag]
        )
    reference_definitions = {model.name: _get_definition(model) for model in reference.models}
    for model in run.models:
        definition = _get_definition(model)
        if reference_definitions.get(model.name, definition) != definition:
            yield f"ensemble {model.name} has other members or another `combine` method"


def _get_definition(model: ModelRecord) -> tuple[list[str], str | None]:
    """A weighted ensemble selects among its members, so adding a model leaves it comparable."""
    return [] if model.combine == "greedy" else sorted(model.members), model.combine
