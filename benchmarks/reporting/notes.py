"""Describe a run's tasks, models, failures and statistical methods in sentences."""

import json
from collections.abc import Iterator

import pandas as pd

from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL
from benchmarks.analysis.sampling_units import SamplingUnits
from benchmarks.formatting import format_count, format_list
from benchmarks.reporting.labels import EXTERNAL_GROUP
from benchmarks.reporting.path_stripping import strip_directories
from benchmarks.reporting.truncation import truncate_middle
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.manifest import Manifest, ModelRecord, TaskRecord

MAX_REASON_LENGTH = 400
MAX_SETTING_LENGTH = 80

METHODOLOGY_NOTES = (
    "RdR is 1 − ½ (RMSE ÷ naive's RMSE + DTW ÷ naive's DTW), where naive is the random walk: 0 "
    "equals the random walk and 1 is perfect. DTW is biased towards noisy forecasts, so RMSE skill "
    "(1 − RMSE ÷ naive's RMSE) is shown too. In a run with the noisy-naive control, that shows "
    "the score of noise alone.",
    "Confidence intervals are Student's t intervals over seeds and sampling units, widened for "
    "skewness. The sampling units are origins, with a HAC variance, or series if a panel has too "
    "few origins. The overall interval applies to these tasks; the interval across tasks treats "
    "them as a random sample of similar tasks. With one seed, both apply to that fit only.",
    "A model beats naive if one-sided Diebold-Mariano tests are significant on both the ranking "
    "metric and RMSE, at 5% after Holm's correction over all models and tasks in this report, and "
    "at 2.5% before it. “Unproven” means better on both, but not significantly.",
    "The models that are not significantly different from the best form a 95% model confidence "
    "set, based on paired differences in window errors. A model with highly variable errors can "
    "be in the set while a more consistent, higher-ranked one is not.",
    "A gap is one model's error ÷ another's − 1, where the error of RdR or RMSE skill is 1 minus "
    "the score. Its interval is a paired t interval for the log of that ratio, over seeds and "
    "sampling units. The best model and the best network are selected on the same windows, so "
    "their leads are optimistic.",
    "Skill against seasonal-naive is fev's skill score: 1 − the geometric mean over tasks of the "
    "error ratio, clipped to 0.01–100. A win rate is the fraction of tasks won, with a tie "
    "counting half. The mean win rate is fev's, against all other ranked models.",
    "“Seeds averaged” is the score of a model's mean forecast over its seeds.",
)


def describe_task(task: TaskRecord) -> str:
    properties = [
        format_count(task.series, "series"),
        f"{format_count(task.length, 'step')} ({task.frequency})",
    ]
    if task.seasons:
        noun = "seasonal period" if len(task.seasons) == 1 else "seasonal periods"
        properties.append(f"{noun} {format_list(f'{season:g}' for season in task.seasons)}")
    gap = f" after a gap of {format_count(task.gap, 'step')}" if task.gap else ""
    origin_range = " to ".join(dict.fromkeys([task.first_origin, task.last_origin]))
    return (
        f"Forecasts of {format_list(task.targets)} in {strip_directories(task.data)}: "
        f"{', '.join(properties)}. Horizon {task.horizon:,}{gap}, from "
        f"{format_count(len(task.origins), 'origin')} ({origin_range})."
    ) + "".join(f" {sentence}" for sentence in _describe_protocol(task))


def _describe_protocol(task: TaskRecord) -> Iterator[str]:
    if task.refit_every:
        yield f"Models are {_describe_fit_origins(task.refit_every)}."
    if task.train_end:
        yield (
            f"Parameters are fitted on the data up to {task.train_end}; any later data before the "
            "first origin is for validation only."
        )
    if task.standardize:
        yield "Errors are standardized: each is in training standard deviations of its target."


def _describe_fit_origins(refit_every: int | None) -> str:
    if refit_every is None:
        return "fitted once, at the first origin"
    return (
        "refitted at each origin" if refit_every == 1 else f"refitted every {refit_every:,} origins"
    )


def describe_assumptions(task: TaskRecord) -> Iterator[str]:
    """Yield what was assumed about the data, and what was excluded from it."""
    yield from map(strip_directories, task.notes)
    if task.sampled_origins:
        yield (
            f"Origins are dense, so DTW (half of RdR), the quantile metrics and forecasts.parquet "
            f"cover only {len(task.sampled_origins):,} of the {len(task.origins):,} origins, whose "
            "windows do not overlap. All other metrics cover every origin. Except for the "
            "deterministic baselines, forecasts are rounded to at most 1/32 of a typical change."
        )
    if task.future:
        yield f"Assumed known in advance, also in the test windows: {format_list(task.future)}."
    if task.missing_values:
        yield f"Missing values: {task.missing_values:,}. Any imputation uses the history only."
    if task.missing_actuals:
        yield f"Excluded for having no actual: {format_count(task.missing_actuals, 'test step')}."
    if task.left_out:
        yield f"Excluded as too short, {len(task.left_out):,} series: {format_list(task.left_out)}."
    for metric, window_count in task.undefined.items():
        yield (
            f"{METRICS[metric].label} is undefined in {window_count:,} of "
            f"{format_count(task.windows, 'window')}, excluded from it for every model."
        )


def describe_covariate_use(task: TaskRecord, manifest: Manifest) -> Iterator[str]:
    for kind, columns in (("past", task.past), ("future", task.future)):
        if columns:
            names = [model.name for model in manifest.models if kind in model.covariates]
            models = format_list(names, max_count=30) or "no model"
            yield f"{kind.capitalize()} covariates ({format_list(columns)}) are used by {models}."


def describe_sampling_units(task: TaskRecord, units: SamplingUnits, sample_size: int) -> str:
    origins = format_count(len(task.origins), "origin")
    if units.unit == "series":
        return (
            f"Sampling units: {task.series:,} series at {origins}. Their changes have a "
            f"correlation of {units.correlation:.2f}, so the effective sample size is "
            f"{sample_size:,}."
        )
    sentences = [f"Sampling units: {origins}."]
    if sample_size != len(task.origins):
        sentences.append(f"The effective sample size of the HAC variance is {sample_size:,}.")
    if task.windows > len(task.origins):
        sentences.append("All series and targets at one origin time form one unit.")
    return " ".join(sentences)


def describe_step_limits(leaderboard: Leaderboard, task: str) -> str:
    """Name the models with a fit that reached the step limit, or return "" if there are none."""
    unit, tasks = ("fit", list(leaderboard.sampling_units)) if task == OVERALL else ("seed", [task])
    rows = leaderboard.tables_by_task[task]
    totals = sum(leaderboard.tables_by_task[name]["seeds"] for name in tasks)
    counts = rows.assign(total=totals)[["model", "step_limit_count", "total"]].to_numpy()
    models = [
        f"{name} ({count} of {format_count(total, unit)})" for name, count, total in counts if count
    ]
    if not models:
        return ""
    return (
        f"Still improving at the step limit: {format_list(models, max_count=3)}. "
        "Raise “steps” under [settings.MODEL] in a suite file."
    )


def describe_refit_policy(manifest: Manifest) -> str:
    intervals = {manifest.get_refit_interval(task) for task in manifest.tasks}
    if intervals == {1}:
        return "Every model was refitted at each origin."
    policy = (
        _describe_fit_origins(intervals.pop())
        if len(intervals) == 1 and not any(task.train_end for task in manifest.tasks)
        else "fitted once, at the first origin, unless its task states otherwise"
    )
    description = (
        f"Each model was {policy}. At the other origins it forecasts from the "
        "longer history with fixed parameters."
    )
    stateless_names = [
        model.name
        for model in manifest.models
        if not model.learns and model.group != EXTERNAL_GROUP
    ]
    if stateless_names:
        description += (
            " These keep no fitted parameters and are recomputed at each origin: "
            f"{format_list(stateless_names, max_count=30)}."
        )
    return description


def describe_model(model: ModelRecord) -> str:
    sentences = [strip_directories(model.summary)]
    if model.members:
        sentences.append(f"Members: {format_list(model.members, max_count=40)}.")
    if model.settings:
        settings = (format_setting(name, value) for name, value in model.settings.items())
        sentences.append(f"Settings: {', '.join(settings)}.")
    if model.pretrained:
        sentences.append("Pretrained: it may have seen public test data.")
    if model.group == EXTERNAL_GROUP:
        sentences.append("External forecasts are not checked for leakage.")
    return " ".join(sentences)


def format_setting(name: str, value: object) -> str:
    text = strip_directories(json.dumps(value, ensure_ascii=False))
    return f"{name} = {truncate_middle(text, MAX_SETTING_LENGTH)}"


def describe_failures(scores: pd.DataFrame) -> Iterator[str]:
    """Yield one sentence for each model, task and reason of a failed or skipped fit."""
    unsuccessful = scores[scores["status"] != "ok"]
    for keys, rows in unsuccessful.groupby(["model", "task", "status", "reason"], sort=False):
        model, task, status, reason = map(str, keys)
        verb = "was skipped" if status == "skipped" else "failed"
        seeds = f"{'seed' if len(rows) == 1 else 'seeds'} {format_list(rows['seed'], max_count=4)}"
        yield f"{model} {verb} on {task} ({seeds}): {format_failure_reason(reason)}"


def format_failure_reason(reason: str) -> str:
    return truncate_middle(strip_directories(" ".join(reason.split())), MAX_REASON_LENGTH)
