"""Build `run.json`: a run's tasks, models, library versions and hardware."""

import json
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from loky import cpu_count

from benchmarks.analysis.reference_models import find_reference_name
from benchmarks.config.search_space import SearchSpace, update_settings
from benchmarks.config.suite import Suite
from benchmarks.data.dataset import compute_span_mask
from benchmarks.data.local_times import format_origins, format_times
from benchmarks.data.preprocessing_notes import describe_preprocessing
from benchmarks.data.task import Task
from benchmarks.experiment.evaluation import TaskEvaluation
from benchmarks.model_loading.extras import EXTRA_DISTRIBUTIONS
from benchmarks.model_loading.plugins import get_object_name
from benchmarks.runner.cache_keys import FAMILY_DISTRIBUTIONS, SHARED_DISTRIBUTIONS
from benchmarks.runner.planning import ExecutionResult
from benchmarks.scoring.scorer import Scorer
from benchmarks.store.manifest import GitState, Manifest, ModelRecord, TaskRecord
from forecasters.interface import FitSummary
from forecasters.model_spec import ModelSpec

DISTRIBUTION = "forecast-benchmarks"
SCORING_DISTRIBUTIONS = ("tslearn",)
CPU_INFO_FILE = Path("/proc/cpuinfo")
ENSEMBLE_SUMMARIES = {
    "mean": "The mean of its members' forecasts, seed by seed.",
    "median": "The median of its members' forecasts, seed by seed.",
    "greedy": "A weighted mean of its members' forecasts, selected greedily on earlier windows.",
}
FIT_FIELDS = ("fits", "parameter_counts", "step_limit_counts")  # of `ModelRecord`

type FitSummaries = dict[str, dict[str, list[FitSummary]]]  # model → task → one per scored seed


@dataclass(frozen=True)
class ScoringRecords:
    """The entries of a manifest that result from scoring."""

    tasks: tuple[TaskRecord, ...]
    fit_fields: Mapping[str, Mapping[str, Any]]  # by model: the values of `FIT_FIELDS`

    @classmethod
    def from_summaries(cls, tasks: Iterable[TaskRecord], summaries: FitSummaries) -> Self:
        return cls(tuple(tasks), {name: _summarize_fits(summaries[name]) for name in summaries})

    @classmethod
    def from_manifest(cls, manifest: Manifest) -> Self:
        fields = {item.name: item.model_dump(include=set(FIT_FIELDS)) for item in manifest.models}
        return cls(manifest.tasks, fields)


def build_manifest(
    suite: Suite,
    command: str,
    git: GitState | None,
    evaluations: Sequence[TaskEvaluation],
    execution: ExecutionResult,
    records: ScoringRecords,
) -> Manifest:
    """Return the content of `run.json`."""
    evaluation = evaluations[0]  # every task has the same models
    models = tuple(_iter_model_records(evaluation, records))
    model_names = [model.name for model in models]
    return Manifest(
        name=suite.name,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        description=suite.description,
        command=command,
        seeds=suite.seed_list,
        metric=suite.metric,
        reference=suite.reference and find_reference_name(suite.reference, model_names),
        refit=suite.refit,
        tasks=records.tasks,
        models=models,
        table_metrics=suite.table_metrics,
        task_groups=suite.task_groups,
        published=suite.published,
        trials=suite.trials,
        tuning=tuple(study.build_record() for item in evaluations for study in item.studies),
        versions=_collect_versions(evaluation.model_set.models.values()),
        hardware=_describe_hardware(on_cluster=suite.scheduler is not None),
        trained=execution.trained_count,
        reused=execution.reused_count,
        seconds=round(execution.seconds, 1),
        git=git,
    )


def build_task_record(
    scorer: Scorer, note: str | None, clipping_notes: Iterable[str]
) -> TaskRecord:
    """Return the manifest entry of the scorer's task. `note` is the task's key in the suite."""
    task, dataset = scorer.task, scorer.task.dataset
    is_observed = np.isfinite(dataset.values)
    first_origin, last_origin = format_origins(dataset, [task.origins[0], task.origins[-1]])
    suite_notes = [note] if note else []
    data_notes = dict.fromkeys([*dataset.notes, *describe_preprocessing(task)])  # deduplicated
    scoring_notes = (*scorer.describe_downweighted_series(), *clipping_notes)
    return TaskRecord(
        name=task.name,
        data=dataset.name,
        data_hash=task.data_hash,
        actuals_hash=task.actuals_hash,
        frequency=dataset.frequency.label,
        seasons=dataset.seasons,
        length=dataset.length,
        series=len(dataset.ids),
        targets=dataset.targets,
        past=dataset.past_names,
        future=dataset.known_names,
        static=tuple(dataset.static),
        horizon=task.horizon,
        gap=task.gap,
        origins=task.origins,
        sampled_origins=task.select_sampled_origins().origins if task.is_dense else (),
        refit_every=task.refit_every,
        first_origin=first_origin,
        last_origin=last_origin,
        train_end=_format_train_end(task),
        standardize=task.standardize,
        missing_values=int((compute_span_mask(is_observed) & ~is_observed).sum()),
        missing_actuals=_count_missing_actuals(task),
        windows=len(scorer.actual),
        undefined=scorer.count_undefined_windows(),
        left_out=task.excluded_ids,
        discontinued=task.discontinued,
        notes=(*suite_notes, *data_notes, *scoring_notes),
    )


def _format_train_end(task: Task) -> str | None:
    if task.train_end is None:
        return None
    # With the next step, a midnight in hourly data keeps its time of day.
    times = task.dataset.times[0, [task.train_end, task.train_end + 1]]
    return str(format_times(task.dataset, times)[0])


def _count_missing_actuals(task: Task) -> int:
    expected_count = task.actuals.size
    if task.evaluation_mask is not None:
        expected_count = int(task.evaluation_mask.sum()) * len(task.dataset.targets)
    return expected_count - int(np.isfinite(task.actuals).sum())


def _iter_model_records(
    evaluation: TaskEvaluation, records: ScoringRecords
) -> Iterator[ModelRecord]:
    models = evaluation.model_set.models
    for name, model in models.items():
        space = evaluation.model_set.search_spaces.get(name, SearchSpace())
        settings = update_settings(model.settings, space.to_tables())
        yield ModelRecord(
            name=name,
            group=model.group,
            summary=model.summary,
            settings=json.loads(json.dumps(settings, default=get_object_name)),
            stochastic=model.stochastic,
            learns=model.learns,
            ranked=model.ranked,
            covariates=model.covariates,
            pretrained=model.pretrained,
            is_builder=model.is_network,
            **records.fit_fields.get(name, {}),
        )
    for name, ensemble in evaluation.model_set.ensembles.items():
        members = [models[member] for member in ensemble.members]
        yield ModelRecord(
            name=name,
            group="ensemble",
            summary=ENSEMBLE_SUMMARIES[ensemble.combine],
            stochastic=any(member.stochastic for member in members),
            learns=any(member.learns for member in members),
            covariates=tuple(sorted({kind for member in members for kind in member.covariates})),
            pretrained=any(member.pretrained for member in members),
            members=ensemble.members,
            combine=ensemble.combine,
            **records.fit_fields.get(name, {}),
        )
    for name, results in evaluation.external_results.items():
        yield ModelRecord(
            name=name, group="outside", summary="External forecasts.", stochastic=len(results) > 1
        )


def _summarize_fits(summaries_by_task: Mapping[str, Sequence[FitSummary]]) -> dict[str, Any]:
    """Return the fields of a `ModelRecord` that describe its fits."""
    texts, parameter_counts, step_limit_counts = {}, {}, {}
    for task, summaries in summaries_by_task.items():
        if summaries[0].text:
            texts[task] = summaries[0].text
        if summaries[0].parameter_count is not None:
            parameter_counts[task] = summaries[0].parameter_count
        if count := sum(summary.reached_step_limit for summary in summaries):
            step_limit_counts[task] = count
    return dict(zip(FIT_FIELDS, (texts, parameter_counts, step_limit_counts), strict=True))


def _collect_versions(models: Iterable[ModelSpec]) -> dict[str, str]:
    """Return the versions of Python and of the installed distributions that affect the scores."""
    names = chain(
        [DISTRIBUTION],
        SHARED_DISTRIBUTIONS,
        *FAMILY_DISTRIBUTIONS.values(),
        SCORING_DISTRIBUTIONS,
        *(EXTRA_DISTRIBUTIONS[model.extra] for model in models if model.extra),
    )
    versions = {
        name: distribution.version
        for name in names
        for distribution in metadata.distributions(name=name)
    }
    return {"python": platform.python_version()} | versions


def _describe_hardware(on_cluster: bool) -> dict[str, str | int]:
    if on_cluster:
        return {"machines": "a Dask cluster"}
    lines = CPU_INFO_FILE.read_text().splitlines() if CPU_INFO_FILE.is_file() else []
    cpu_names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return {
        "processor": next(cpu_names, platform.processor()),
        "cores": cpu_count(),
        "system": f"{platform.system()} {platform.machine()}",
    }
