"""Reject an invalid experiment before any model is trained."""

from collections.abc import Sequence

import pandas as pd

from benchmarks.analysis.ranking import OVERALL
from benchmarks.config.suite import PUBLISHED_DIRECTORY, Suite
from benchmarks.errors import InputError, make_unknown_name_error
from benchmarks.experiment.evaluation import TaskEvaluation
from benchmarks.formatting import CONTROL_CHARACTER
from benchmarks.reporting.published_index import INDEX_RENDERERS
from benchmarks.store.atomic_write import check_replaceable, check_writable
from benchmarks.store.schema import (
    DATAFRAME_FILES,
    DATAFRAME_PARQUET_FILES,
    FUTURE_FILES,
    OBJECT_MODULE_FILE,
    REPORT_FILES,
    RUN_FILES,
)
from forecasters.neural.settings import PipelineSettings

MAX_RUN_NAME_BYTES = 200


def validate_experiment(
    suite: Suite, evaluations: Sequence[TaskEvaluation], *, writes_future: bool = False
) -> None:
    """Raise InputError if a name is invalid or an output file cannot be written."""
    validate_run_name(suite.name)
    if OVERALL in suite.tasks:
        raise InputError(
            f"The task name '{OVERALL}' is reserved for the overall ranking. Rename the task."
        )
    _validate_pipeline_targets(evaluations)
    if writes_future:
        check_replaceable(suite.run_directory, FUTURE_FILES, archived=True)
    check_replaceable(suite.run_directory, _list_run_files(suite))
    check_replaceable(suite.report_directory, REPORT_FILES)
    if suite.publish:
        check_replaceable(suite.report_directory.parent, INDEX_RENDERERS)
    check_writable(suite.run_directory.parent)
    check_writable(suite.cache_directory)
    check_writable(suite.report_directory.parent)


def validate_future_output(suite: Suite, evaluation: TaskEvaluation) -> None:
    """Raise InputError if a forecast without a backtest is invalid or cannot be written."""
    validate_run_name(suite.name)
    _validate_pipeline_targets([evaluation])
    check_replaceable(suite.run_directory, FUTURE_FILES, archived=True)
    check_writable(suite.run_directory.parent)
    check_writable(suite.cache_directory)


def validate_run_name(name: str) -> None:
    if (
        not name.strip()
        or name.startswith(".")
        or CONTROL_CHARACTER.search(name)
        or set(name) & set("/\\")
        or name.casefold() == PUBLISHED_DIRECTORY
        or len(name.encode()) > MAX_RUN_NAME_BYTES
    ):
        raise InputError(
            f"Invalid run name '{name}'. Pass --name with a directory name of at most "
            f"{MAX_RUN_NAME_BYTES} bytes that is not hidden and is not '{PUBLISHED_DIRECTORY}'."
        )


def _validate_pipeline_targets(evaluations: Sequence[TaskEvaluation]) -> None:
    """Require each target in a network's `pipeline` setting to be a target of some task."""
    targets = {target for evaluation in evaluations for target in evaluation.task.dataset.targets}
    for name, model in evaluations[0].model_set.models.items():
        if not model.uses_pipeline:
            continue
        pipeline = PipelineSettings.model_validate(model.settings.get("pipeline", {}))
        for target in pipeline.targets:
            if target not in targets:
                raise make_unknown_name_error("target", target, targets, f"[settings.{name}]")


def _list_run_files(suite: Suite) -> list[str]:
    """Return the names of the files that saving the run will write."""
    names = list(RUN_FILES)
    for field, name in (*DATAFRAME_FILES.items(), *DATAFRAME_PARQUET_FILES.items()):
        sources = [getattr(config, field) for config in suite.tasks.values()]
        if any(isinstance(source, pd.DataFrame | pd.Series) for source in sources):
            names.append(name)
    if any(callable(settings.get("model")) for settings in suite.settings.values()):
        names.append(OBJECT_MODULE_FILE)
    return names
