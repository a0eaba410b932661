"""Validate a merge, write its run directory atomically, and report it."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.analysis.reference_models import find_reference_name
from benchmarks.errors import InputError
from benchmarks.experiment.git_state import read_git_state
from benchmarks.experiment.merging.inputs import InputRun, open_inputs
from benchmarks.experiment.merging.metrics import (
    describe_excluded_metrics,
    find_incomparable_metrics,
)
from benchmarks.experiment.merging.models import MergedModels, merge_models
from benchmarks.experiment.merging.published import merge_published_scores, merge_task_groups
from benchmarks.experiment.merging.tables import TableMerger
from benchmarks.experiment.merging.tasks import match_tasks
from benchmarks.experiment.ranked_run import RankedRun, rank_and_report
from benchmarks.experiment.validation import validate_run_name
from benchmarks.formatting import format_list
from benchmarks.scoring.metrics import validate_metric_names, validate_ranking_metric
from benchmarks.store.atomic_write import check_replaceable, lock_directory, stage_directory
from benchmarks.store.manifest import Manifest, TaskRecord
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import MANIFEST_FILE, REPORT_FILES, RUN_FILES


def merge_runs(
    paths: Sequence[Path],
    name: str,
    output_directory: Path,
    metric: str | None = None,
    reference: str | None = None,
    table_metrics: Sequence[str] = (),
) -> RankedRun:
    """Write `results/NAME` and `reports/NAME` in `output_directory`, from the runs at `paths`."""
    validate_run_name(name)
    directory = output_directory / "results" / name
    _validate_destination(directory, paths)
    runs, task_notes = match_tasks(open_inputs(paths))
    excluded_metrics = find_incomparable_metrics(runs)
    models = merge_models(runs, excluded_metrics)
    supplying_runs = [run for run in runs if models.get_supplied_names(run)]
    tables = TableMerger(supplying_runs, models, excluded_metrics)
    notes = [
        *(note for run in runs for note in run.manifest.merge_notes),
        *task_notes,
        *describe_excluded_metrics(excluded_metrics),
        *models.describe_omitted_copies(),
        *_describe_incomplete_runs(tables.incomplete_runs),
    ]
    manifest = _build_manifest(runs, models, name, metric, reference, table_metrics, notes)
    check_replaceable(directory, RUN_FILES)
    check_replaceable(output_directory / "reports" / name, REPORT_FILES)
    with lock_directory(directory):
        with stage_directory(directory, marker=MANIFEST_FILE, obsolete=RUN_FILES) as staging:
            tables.write_tables(staging)
            content = manifest.model_dump_json(indent=1)
            (staging / MANIFEST_FILE).write_text(content, encoding="utf-8")
        return rank_and_report(directory, replaces_reports=True)


def _validate_destination(directory: Path, paths: Sequence[Path]) -> None:
    if directory.resolve() in [path.resolve() for path in paths]:
        raise InputError(f"{directory} is an input, so it cannot be replaced. Pass another --name.")
    existing = RunDirectory(directory)
    if existing.has_file(MANIFEST_FILE) and not existing.manifest.sources:
        raise InputError(f"{directory} holds a run that is not a merge. Pass another --name.")


def _build_manifest(
    runs: Sequence[InputRun],
    models: MergedModels,
    name: str,
    metric: str | None,
    reference: str | None,
    table_metrics: Sequence[str],
    notes: Sequence[str],
) -> Manifest:
    """Return the first run's manifest, with the merged value of each field that has one."""
    first = runs[0]
    sources = {source.name: source for run in runs for source in run.sources.values()}
    paths = (run.name if run.directory.path.is_absolute() else str(run) for run in runs)
    command = ["python", "-m", "benchmarks", "report", *paths, "--name", name]
    if metric is not None:
        validate_ranking_metric(metric)
        command += ["--metric", metric]
    if reference is not None:
        reference = find_reference_name(reference, models.copies)
        command += ["--reference", reference]
    if table_metrics:
        validate_metric_names(table_metrics)
        command += ["--table-metrics", ",".join(table_metrics)]
    task_groups = merge_task_groups(runs)
    fields = {
        "name": name,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": shlex.join(command),
        "seeds": tuple(sorted({seed for source in sources.values() for seed in source.seeds})),
        "metric": metric or first.manifest.metric,
        "reference": reference or _find_common_reference(runs, models),
        "tasks": tuple(_merge_task_records(runs, task) for task in first.tasks),
        "models": tuple(models.iter_records()),
        "table_metrics": tuple(table_metrics or first.manifest.table_metrics),
        "task_groups": task_groups,
        "published": merge_published_scores(runs, task_groups),
        "trials": max(source.trials for source in sources.values()),
        "tuning": tuple(models.iter_tuning_records()),
        "git": read_git_state(),
        "sources": tuple(sources.values()),
        "merge_notes": tuple(dict.fromkeys(notes)),
    }
    # A merge trains nothing; `sources` holds these fields for each run.
    training = {"versions": {}, "hardware": {}, "trained": 0, "reused": 0, "seconds": 0.0}
    return first.manifest.model_copy(update=_get_extra_fields(runs) | fields | training)


def _get_extra_fields(runs: Sequence[InputRun]) -> dict[str, object]:
    """Return the keys of `run.json` that this release does not know. The first run's value wins."""
    extras = (run.manifest.model_extra or {} for run in reversed(runs))
    return {key: value for extra in extras for key, value in extra.items()}


def _find_common_reference(runs: Sequence[InputRun], models: MergedModels) -> str | None:
    names = {models.get_names(run)[name] for run in runs if (name := run.manifest.reference)}
    return names.pop() if len(names) == 1 else None


def _merge_task_records(runs: Sequence[InputRun], task: str) -> TaskRecord:
    """Return the first run's record, followed by the notes that only other runs have."""
    record = runs[0].tasks[task]
    notes = {note: note for note in record.notes}
    for run in runs[1:]:
        for note in run.tasks[task].notes:
            notes.setdefault(note, f"In {run.name}: {note}")
    return record.model_copy(update={"notes": tuple(dict.fromkeys(notes.values()))})


def _describe_incomplete_runs(runs: Sequence[InputRun]) -> Iterator[str]:
    if runs:
        yield (
            "There are no confidence intervals, paired tests or forecast figures, because only "
            f"scores are stored in {format_list(run.name for run in runs)}."
        )
