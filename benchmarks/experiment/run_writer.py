"""Score the forecasts of a run, and write `results/NAME` atomically."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from benchmarks.config.suite import Suite
from benchmarks.experiment.evaluation import TaskEvaluation
from benchmarks.experiment.manifest_builder import (
    FitSummaries,
    ScoringRecords,
    build_manifest,
    build_task_record,
)
from benchmarks.experiment.reproduction import write_resolved_suite
from benchmarks.experiment.table_reuse import (
    hash_scoring_inputs,
    load_reusable_manifest,
    record_scoring_inputs,
)
from benchmarks.experiment.tuning.study import build_trials_table
from benchmarks.experiment.weighted_ensemble import WeightedEnsemble
from benchmarks.runner.planning import ExecutionResult
from benchmarks.scoring.score_writer import ScoreWriter
from benchmarks.scoring.scorer import Scorer
from benchmarks.store.archive import archive_forecast
from benchmarks.store.atomic_write import stage_directory
from benchmarks.store.manifest import GitState
from benchmarks.store.parquet_writer import ParquetTableWriter
from benchmarks.store.safe_csv import write_csv
from benchmarks.store.schema import (
    DATAFRAME_FILES,
    DATAFRAME_PARQUET_FILES,
    FUTURE_TABLE_FILE,
    MANIFEST_FILE,
    OBJECT_MODULE_FILE,
    TRIALS_FILE,
    WEIGHTS_FILE,
)
from forecasters.model_source import ModelSource


def save_run(
    suite: Suite,
    command: str,
    git: GitState | None,
    evaluations: Sequence[TaskEvaluation],
    execution: ExecutionResult,
) -> None:
    """Write the tables, suite.toml and run.json, and archive the previous future forecast.

    Tables that were scored from the same inputs are kept. The caller must hold the lock.
    """
    directory = suite.run_directory
    input_hash = hash_scoring_inputs(suite, evaluations, execution)
    previous_manifest = load_reusable_manifest(suite, input_hash)
    obsolete_files = [TRIALS_FILE, *_list_obsolete_files(suite)]
    if previous_manifest is None:
        obsolete_files.append(WEIGHTS_FILE)
    with stage_directory(directory, marker=MANIFEST_FILE, obsolete=obsolete_files) as staging:
        if previous_manifest is None:
            records = _write_tables(suite, evaluations, execution, staging)
        else:
            records = ScoringRecords.from_manifest(previous_manifest)
        if suite.trials:
            studies = [study for evaluation in evaluations for study in evaluation.studies]
            write_csv(build_trials_table(studies), staging / TRIALS_FILE)
        write_resolved_suite(suite, evaluations, staging, directory)
        manifest = build_manifest(suite, command, git, evaluations, execution, records)
        (staging / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
        if not _is_input_file(suite, FUTURE_TABLE_FILE):
            archive_forecast(directory)
    # Another process may have replaced or deleted a cached forecast during scoring.
    if input_hash and input_hash == hash_scoring_inputs(suite, evaluations, execution):
        record_scoring_inputs(suite, input_hash)


def _write_tables(
    suite: Suite, evaluations: Sequence[TaskEvaluation], execution: ExecutionResult, directory: Path
) -> ScoringRecords:
    """Write the series, forecasts and scores, and return the manifest's entries for them."""
    task_records = []
    fit_summaries: FitSummaries = defaultdict(dict)
    weight_tables = []
    with ParquetTableWriter(directory, [evaluation.task for evaluation in evaluations]) as tables:
        score_writer = ScoreWriter(tables)
        for planned in evaluations:
            # Copies, so that the arrays that they cache are freed after each task.
            task = replace(planned.task)
            evaluation = replace(planned, task=task)
            scorer = Scorer(task)
            tables.start_task(task)
            ensembles = [
                WeightedEnsemble(name, evaluation, execution, suite.metric)
                for name in evaluation.model_set.weighted_ensembles
            ]
            weight_tables += [ensemble.build_weight_table() for ensemble in ensembles]
            weighted_results = (
                (ensemble.name, ensemble.compute_results()) for ensemble in ensembles
            )
            for model, results in chain(evaluation.iter_results(execution), weighted_results):
                if summaries := score_writer.add_results(scorer, model, results):
                    fit_summaries[model][task.name] = summaries
            note = suite.tasks[task.name].note
            clipping_notes = evaluation.clipper.describe_clipping()
            task_records.append(build_task_record(scorer, note, clipping_notes))
    score_writer.write_csv_files(directory)
    if weight_tables:
        write_csv(pd.concat(weight_tables), directory / WEIGHTS_FILE)
    return ScoringRecords.from_summaries(task_records, fit_summaries)


def _list_obsolete_files(suite: Suite) -> list[str]:
    """Return the copies of a previous run's in-memory inputs that `suite` does not read."""
    file_groups: list[tuple[str, ...]] = [
        (name, DATAFRAME_PARQUET_FILES[field]) for field, name in DATAFRAME_FILES.items()
    ]
    file_groups.append((OBJECT_MODULE_FILE,))
    obsolete_names: list[str] = []
    for names in file_groups:
        if not any(_is_input_file(suite, name) for name in names):
            obsolete_names += names
    return obsolete_names


def _is_input_file(suite: Suite, name: str) -> bool:
    """Return whether `suite` reads the file `name` of its own run directory."""
    path = str((suite.run_directory / name).resolve())
    sources = [source for task in suite.tasks.values() for source in (task.data, task.forecasts)]
    sources += [
        ModelSource.parse(str(settings.get("model"))).location
        for settings in suite.settings.values()
    ]
    return any(isinstance(source, str) and source == path for source in sources)
