"""Load the dataset of a `TaskConfig`, and build its backtest task."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.config.locations import PACKAGED_PREFIX
from benchmarks.config.read_options import ReadOptions
from benchmarks.config.run_options import MAX_HORIZON
from benchmarks.config.suite import TaskConfig
from benchmarks.data.dataset import Dataset
from benchmarks.data.download import resolve_data_path
from benchmarks.data.local_times import format_time_for_message
from benchmarks.data.reading import read_fcompdata, read_train_test_files
from benchmarks.data.reading.formats.competition import CompetitionData
from benchmarks.data.reading.panel.builder import (
    OriginFinder,
    ParsedPanel,
    build_dataset,
    parse_source,
)
from benchmarks.data.reading.panel.time_options import resolve_time_index
from benchmarks.data.sparse_panels import compact_panel
from benchmarks.data.splitting import (
    build_validation_task,
    compute_rolling_origins,
    count_observations,
    describe_horizon,
    drop_short_series,
    get_min_context_length,
)
from benchmarks.data.synthetic import generate_table
from benchmarks.data.task import Task
from benchmarks.errors import InputError, make_unknown_name_error
from forecasters.synthetic.base import TARGET

PARSING_KEYS = (*ReadOptions.model_fields, "sha256", "test_data", "test_sha256")


class DatasetLoader:
    """Parses a task's data once, and builds a dataset for each first origin."""

    def __init__(self, config: TaskConfig, previous: DatasetLoader | None = None) -> None:
        """Reuse the table that `previous` parsed, if it read the same data in the same way."""
        self.config = config
        self._panel: ParsedPanel | CompetitionData = (
            previous._panel
            if previous and _has_same_source(config, previous.config)
            else _parse_data(config)
        )

    @cached_property
    def _task_panel(self) -> ParsedPanel | CompetitionData:
        if isinstance(self._panel, CompetitionData):
            return self._panel
        return compact_panel(self._panel, self.config)

    def build_dataset(
        self,
        future_step_count: int = 0,
        future_data: Any = None,
        find_first_origin: OriginFinder | None = None,
    ) -> Dataset:
        """Select the frequency, seasons and encodings up to the first origin, or from all rows."""
        dataset = build_dataset(
            self._task_panel, self.config, future_step_count, future_data, find_first_origin
        )
        _check_pipeline_targets(self.config, dataset)
        return dataset

    def build_backtest_dataset(
        self, future_step_count: int = 0, future_data: Any = None
    ) -> Dataset:
        return self.build_dataset(
            future_step_count, future_data, partial(_find_last_training_index, self.config)
        )


def load_dataset(
    config: TaskConfig, future_step_count: int = 0, future_data: Any = None
) -> Dataset:
    """Load the dataset for the backtest of `config`. Without a horizon, all rows are history."""
    return DatasetLoader(config).build_backtest_dataset(future_step_count, future_data)


def _has_same_source(config: TaskConfig, other: TaskConfig) -> bool:
    is_same_data = config.data is other.data or (
        isinstance(config.data, str) and isinstance(other.data, str) and config.data == other.data
    )
    return is_same_data and all(getattr(config, key) == getattr(other, key) for key in PARSING_KEYS)


def _parse_data(config: TaskConfig) -> ParsedPanel | CompetitionData:
    source = config.data
    if isinstance(source, str) and source.startswith(PACKAGED_PREFIX):
        return read_fcompdata(source.removeprefix(PACKAGED_PREFIX))
    if config.process_name is not None:
        return _parse_synthetic_data(config.process_name, config)
    if isinstance(source, str | Path):
        source = resolve_data_path(str(source), config.sha256)
    if config.test_data is None:
        return parse_source(source, config)
    if not isinstance(source, Path):
        raise InputError("--test-data requires --data to be a file, not a DataFrame.")
    test_path = resolve_data_path(config.test_data, config.test_sha256, "test_sha256")
    return read_train_test_files(source, test_path, config.encoding)


def _parse_synthetic_data(process_name: str, config: TaskConfig) -> ParsedPanel:
    if config.test_data is not None:
        raise InputError(f"--test-data requires --data to be a file, not {config.data}.")
    options = config.model_copy(update={"target": config.target or (TARGET,)})
    panel = parse_source(generate_table(process_name), options)
    assert isinstance(panel, ParsedPanel)
    table = replace(panel.rows.table, name=config.data)
    return replace(panel, rows=replace(panel.rows, table=table))


def _check_pipeline_targets(config: TaskConfig, dataset: Dataset) -> None:
    if config.pipeline is None:
        return
    for target in config.pipeline.targets:
        if target not in dataset.targets:
            location = f"the pipeline for {dataset.name}"
            raise make_unknown_name_error("target", target, dataset.targets, location)


def _find_last_training_index(config: TaskConfig, dataset: Dataset) -> int | None:
    try:
        return build_backtest_task(dataset.name, config, dataset).last_training_index
    except InputError:
        return None  # raised again if the caller builds a backtest from this dataset


def resolve_horizon(config: TaskConfig, dataset: Dataset) -> int:
    (horizon,) = config.horizon or (dataset.horizon,)  # `select_tasks` has split a list
    if horizon is None or horizon > MAX_HORIZON:
        raise InputError(
            f"Specify the number of steps of {dataset.name} to forecast with --horizon."
        )
    if config.gap + horizon > MAX_HORIZON:
        raise InputError(
            f"--gap {config.gap} plus --horizon {horizon} exceeds the limit of {MAX_HORIZON:,}."
        )
    return horizon


def resolve_train_end(config: TaskConfig, dataset: Dataset) -> int | None:
    if config.train_end is None:
        return None
    return resolve_time_index(config.train_end, dataset, "--train-end")


def set_train_end(task: Task, config: TaskConfig) -> Task:
    """Return `task` with the `train_end` of `config`, which must not follow its first origin."""
    dataset, train_end = task.dataset, resolve_train_end(config, task.dataset)
    if train_end is None:
        return task
    if 0 <= task.origins[0] < train_end:
        first_origin = format_time_for_message(dataset, dataset.times[0, task.origins[0]])
        raise InputError(
            f"--train-end {config.train_end} is after the first origin, {first_origin}. "
            "Choose an earlier --train-end, or a later --first-origin."
        )
    task = replace(task, train_end=train_end)
    _check_training_length(task, train_end, "--train-end")
    return task


def _check_training_length(task: Task, time_index: int, flag: str) -> None:
    min_length = get_min_context_length(task.total_horizon)
    if count_observations(task.dataset, time_index).max() < min_length:
        raise InputError(
            f"{task.dataset.name} needs {min_length} values up to {flag}, for "
            f"{describe_horizon(task)}. Choose a later one."
        )


def build_backtest_task(name: str, config: TaskConfig, dataset: Dataset) -> Task:
    horizon = resolve_horizon(config, dataset)
    first_origin = None
    if config.first_origin:
        first_origin = resolve_time_index(config.first_origin, dataset, "--first-origin")
    origins = compute_rolling_origins(
        dataset, horizon, config.origins, config.step, first_origin, config.gap
    )
    task = Task(name, dataset, horizon, origins, gap=config.gap, standardize=config.standardize)
    if first_origin is not None:
        _check_training_length(task, first_origin, "--first-origin")
    task = set_train_end(task, config)
    task = drop_short_series(build_validation_task(task) if config.validation else task)
    if np.isnan(task.actuals).all():
        raise InputError(f"{dataset.name} has no value in any test window. Increase --origins.")
    return task
