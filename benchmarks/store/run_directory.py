"""Read the directory of a finished run, `results/NAME`."""

import io
import json
import math
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.errors import InputError
from benchmarks.store.inventory import INVENTORY_FILE, parse_inventory
from benchmarks.store.manifest import FORMAT_VERSION, Manifest, TaskRecord
from benchmarks.store.parquet_reader import read_matching_rows
from benchmarks.store.safe_csv import read_csv
from benchmarks.store.schema import (
    CURVES_FILE,
    FIT_KEYS,
    FORECASTS_FILE,
    FORMAT_1_METRICS,
    MANIFEST_FILE,
    RUN_FILES,
    SCORES_FILE,
    SEED_AVERAGED_FILE,
    SERIES_FILE,
    STATUS_COLUMNS,
    STEP_ERRORS_FILE,
    TARGET_SCORES_FILE,
    TEXT_COLUMNS,
    TRACKED_FILES,
    TRIALS_COLUMNS,
    TRIALS_FILE,
    WEIGHTS_FILE,
    WINDOWS_FILE,
)
from benchmarks.store.snapshot import FileSnapshot, snapshot_files
from forecasters.interface import FloatArray, IntArray, TimeArray

MAX_READ_BATCH_ROWS = 1_000_000
STREAM_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class SeriesSelection:
    """Some series and targets of a task, each in the task's order."""

    ids: Sequence[str]
    targets: Sequence[str]


@dataclass(frozen=True)
class StoredSeries:
    times: TimeArray  # (series, time): timestamps, step numbers or text
    values: FloatArray  # (series, target, time)


@dataclass(frozen=True)
class WindowIndex:
    """The properties of a task's forecast windows that are the same for every model."""

    ids: tuple[str, ...]
    origin_times: IntArray  # (origin, series): Unix seconds or step numbers
    scale: FloatArray  # (origin, series, target)


@dataclass(frozen=True)
class RunDirectory:
    """A run as it was at the first read, even if another run later replaces the files at `path`."""

    path: Path

    @cached_property
    def _snapshots(self) -> dict[str, FileSnapshot]:
        return snapshot_files(self.path, (*RUN_FILES, INVENTORY_FILE), marker=MANIFEST_FILE)

    @cached_property
    def _has_stale_tables(self) -> bool:
        """Whether the other files are from another run than TRACKED_FILES, as after `git pull`."""
        if (file := self._snapshots.get(WINDOWS_FILE)) is None:
            return False
        source = file.open()
        with _translate_read_errors(file):
            row_count = pq.read_metadata(source).num_rows
        successful_tasks = Counter(self.read_scores([]).query("status == 'ok'")["task"])
        tasks = self.manifest.tasks
        if row_count != sum(task.windows * successful_tasks[task.name] for task in tasks):
            return True
        # Another run differs in both files. One that differs alone has only been edited.
        return all(map(self._differs_from_inventory, (TARGET_SCORES_FILE, WINDOWS_FILE)))

    def _differs_from_inventory(self, name: str) -> bool:
        if not {name, INVENTORY_FILE} <= self._snapshots.keys():
            return False
        inventory = parse_inventory(self._snapshots[INVENTORY_FILE].read_bytes()) or {}
        return name in inventory and self._snapshots[name].compute_digest() not in inventory[name]

    @cached_property
    def manifest(self) -> Manifest:
        file = self._get_snapshot(MANIFEST_FILE)
        try:
            content = json.loads(file.read_bytes())
            version = int(content["format_version"])
            if version <= FORMAT_VERSION:
                return Manifest.model_validate(content)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file.path} is corrupt, or is not a run manifest.") from error
        raise InputError(
            f"{self.path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade to open it."
        )

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per task, model and seed: status, reason, every metric, seconds."""
        return self.read_csv(SCORES_FILE)

    @cached_property
    def seed_averaged(self) -> pd.DataFrame:
        """A row per task and model with several seeds: the scores of its mean forecast."""
        return self.read_csv(SEED_AVERAGED_FILE)

    @cached_property
    def target_scores(self) -> pd.DataFrame:
        """A row per task, model, seed and target."""
        return self.read_csv(TARGET_SCORES_FILE)

    @cached_property
    def step_errors(self) -> pd.DataFrame:
        """A row per task, model and step: `mae` and `scaled_mae`, over all windows and seeds."""
        return self.read_csv(STEP_ERRORS_FILE)

    @cached_property
    def ensemble_weights(self) -> pd.DataFrame:
        """A row per task, weighted ensemble, seed, origin and member with a positive weight."""
        return self.read_csv(WEIGHTS_FILE)

    @cached_property
    def _window_columns(self) -> list[str]:
        return list(self.read_schema(WINDOWS_FILE).names)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per task, model and hyperparameter trial."""
        if not self.has_file(TRIALS_FILE):
            return pd.DataFrame(columns=list(TRIALS_COLUMNS))
        return self.read_csv(TRIALS_FILE)

    def read_scores(self, numeric_columns: Sequence[str]) -> pd.DataFrame:
        """Return `scores`, with NaN for each metric in `numeric_columns` that postdates the run.

        Raise InputError if a key or any other of `numeric_columns` is missing or not numeric.
        """
        newer_metrics = _find_newer_metrics(numeric_columns, self.scores.columns)
        scores = self.scores.assign(**dict.fromkeys(newer_metrics, np.nan))
        has_keys = {*FIT_KEYS, *STATUS_COLUMNS} <= {*scores}
        if has_keys and {*numeric_columns} <= {*scores.select_dtypes("number")}:
            return scores
        raise _make_corrupt_file_error(self.path / SCORES_FILE)

    def read_series(
        self, task: TaskRecord, start_index: int = 0, selection: SeriesSelection | None = None
    ) -> StoredSeries:
        """Return the series of `task` from the time index `start_index` on."""
        filters, shape = _build_series_filters(task, selection)
        if start_index:
            filters["position"] = range(start_index, task.length)
        table = self.read_table(SERIES_FILE, ["time", "value"], **filters)
        times, values = (column.to_numpy().reshape(*shape, -1) for column in table.columns)
        return StoredSeries(times[:, 0], values)

    def iter_forecast_arrays(
        self, task: TaskRecord, columns: Sequence[str], selection: SeriesSelection | None = None
    ) -> Iterator[tuple[str, FloatArray]]:
        """Yield each model, and its forecasts' (column, seed, origin, series, target, horizon).

        The origins are `task.forecast_origins`.
        """
        filters, shape = _build_series_filters(task, selection)
        fit_shape = (len(task.forecast_origins), *shape, task.horizon)
        for batch in self._batch_models(task, rows_per_fit=math.prod(fit_shape)):
            table = self.read_table(FORECASTS_FILE, ["model", *columns], model=batch, **filters)
            for model, values in _group_by_model(table, columns):
                yield model, values.reshape(len(columns), -1, *fit_shape)

    def iter_window_errors(
        self, task: TaskRecord, metrics: Sequence[str]
    ) -> Iterator[tuple[str, FloatArray]]:
        """Yield each model that has forecasts, and its (metric, seed, origin, series, target).

        A metric that postdates the run is NaN.
        """
        newer_metrics = _find_newer_metrics(metrics, self._window_columns)
        stored_metrics = [metric for metric in metrics if metric not in newer_metrics]
        for batch in self._batch_models(task, rows_per_fit=task.windows):
            table = self.read_table(
                WINDOWS_FILE, ["model", *stored_metrics], task=[task.name], model=batch
            )
            for metric in newer_metrics:
                table = table.append_column(metric, [np.full(len(table), np.nan)])
            for model, values in _group_by_model(table, metrics):
                yield model, values.reshape(len(metrics), -1, *_get_window_shape(task))

    def read_windows(
        self, task: TaskRecord, columns: Sequence[str], model: str | None = None
    ) -> pd.DataFrame:
        """Return `columns` of the first fit of `model`, or of any model.

        Row `i` is element `i` of a flattened (origin, series, target) array.
        """
        fits = self._get_successful_fits(task)
        if model is not None:
            fits = fits[fits["model"] == model]
        filters = {key: fits[key].head(1).tolist() for key in FIT_KEYS}
        windows: pd.DataFrame = self.read_table(WINDOWS_FILE, columns, **filters).to_pandas()
        return windows

    def read_window_index(self, task: TaskRecord) -> WindowIndex:
        windows, shape = self.read_windows(task, ["id", "origin", "scale"]), _get_window_shape(task)
        return WindowIndex(
            ids=tuple(windows["id"].unique()),
            origin_times=to_time_numbers(windows["origin"]).reshape(shape)[..., 0],
            scale=windows["scale"].to_numpy().reshape(shape),
        )

    def read_learning_curves(self, task: TaskRecord) -> pd.DataFrame:
        """Return a row per model, seed and training step."""
        curves: pd.DataFrame = self.read_table(CURVES_FILE, task=[task.name]).to_pandas()
        return curves

    def read_table(
        self, name: str, columns: Sequence[str] | None = None, **allowed_values: Sequence[Any]
    ) -> Any:
        """Return `columns` of the Parquet file `name` as Arrow, filtered by `allowed_values`."""
        file = self._get_snapshot(name)
        source = file.open()
        column_list = None if columns is None else list(columns)
        with _translate_read_errors(file):
            return read_matching_rows(source, column_list, allowed_values)

    def read_schema(self, name: str) -> Any:
        """Return the Arrow schema of the Parquet file `name`."""
        file = self._get_snapshot(name)
        source = file.open()
        with _translate_read_errors(file):
            return pq.read_schema(source)

    def iter_batches(self, name: str) -> Iterator[Any]:
        """Yield the Parquet file `name` as Arrow tables of at most `STREAM_BATCH_ROWS` rows."""
        file = self._get_snapshot(name)
        source = file.open()
        with _translate_read_errors(file):
            for batch in pq.ParquetFile(source, pre_buffer=False).iter_batches(STREAM_BATCH_ROWS):
                yield pa.table(batch)

    def read_forecasts(self, **column_values: Any) -> pd.DataFrame:
        """Return the rows of the forecast table that match `column_values`."""
        allowed_values = {column: [value] for column, value in column_values.items()}
        return pd.DataFrame(self.read_table(FORECASTS_FILE, None, **allowed_values).to_pandas())

    def read_csv(self, name: str) -> pd.DataFrame:
        file = self._get_snapshot(name)
        try:
            return read_csv(io.BytesIO(file.read_bytes()), TEXT_COLUMNS)
        except ValueError as error:
            raise _make_corrupt_file_error(file.path) from error

    def has_file(self, name: str) -> bool:
        """A run with stale tables has scores only."""
        return name in self._snapshots and (name in TRACKED_FILES or not self._has_stale_tables)

    def _get_successful_fits(self, task: TaskRecord) -> pd.DataFrame:
        return self.scores[(self.scores["task"] == task.name) & (self.scores["status"] == "ok")]

    def _batch_models(self, task: TaskRecord, rows_per_fit: int) -> Iterator[tuple[str, ...]]:
        """Group the models that have forecasts, so that a read of each group has bounded memory."""
        fit_counts = Counter(self._get_successful_fits(task)["model"])
        rows_per_model = rows_per_fit * max(fit_counts.values(), default=1)
        return batched(fit_counts, max(MAX_READ_BATCH_ROWS // rows_per_model, 1), strict=False)

    def _get_snapshot(self, name: str) -> FileSnapshot:
        if name not in self._snapshots:
            raise InputError(
                f"{self.path} has no {name}. Pass the directory of a finished run, results/NAME."
            )
        if not self.has_file(name):
            raise InputError(
                f"{self.path / name} is not from the run in {MANIFEST_FILE}. Delete the directory "
                "and repeat the run."
            )
        return self._snapshots[name]


def to_time_numbers(times: TimeArray | pd.Series[Any]) -> IntArray:
    """Return stored times as Unix seconds or step numbers. Mixed suites store them as text."""
    codes, unique_times = pd.factorize(times if isinstance(times, pd.Series) else times.ravel())
    unique_series = pd.Series(unique_times)
    if unique_series.dtype.kind == "i" or str(unique_series[0]).removeprefix("-").isdecimal():
        numbers = unique_series.astype(np.int64).to_numpy()
    else:
        timestamps = pd.to_datetime(unique_series, format="ISO8601", utc=True)
        numbers = timestamps.to_numpy("datetime64[s]").astype(np.int64)
    return np.asarray(numbers[codes], np.int64).reshape(times.shape)


def _find_newer_metrics(columns: Sequence[str], stored_columns: Container[str]) -> list[str]:
    """Return the `columns` that a run lacks because it was stored before they were metrics."""
    required_columns = (*FORMAT_1_METRICS, "seconds")
    return [name for name in columns if name not in stored_columns and name not in required_columns]


def _get_window_shape(task: TaskRecord) -> tuple[int, int, int]:
    return len(task.origins), task.series, len(task.targets)


def _build_series_filters(
    task: TaskRecord, selection: SeriesSelection | None
) -> tuple[dict[str, Sequence[Any]], tuple[int, int]]:
    """Return the row filters for `selection`, and its (series, target) shape."""
    if selection is None:
        return {"task": [task.name]}, (task.series, len(task.targets))
    shape = (len(selection.ids), len(selection.targets))
    return {"task": [task.name], "id": selection.ids, "target": selection.targets}, shape


def _group_by_model(table: Any, columns: Sequence[str]) -> Iterator[tuple[str, FloatArray]]:
    """Yield each model in `table`, whose rows are consecutive, and its (column, row) values."""
    values = np.stack([table[column].to_numpy() for column in columns])
    models, start = pc.run_end_encode(table["model"].combine_chunks()), 0
    for model, stop in zip(models.values.to_pylist(), models.run_ends.to_pylist(), strict=True):
        yield model, values[:, start:stop]
        start = stop


@contextmanager
def _translate_read_errors(file: FileSnapshot) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError) as error:
        raise _make_corrupt_file_error(file.path) from error


def _make_corrupt_file_error(file: Path) -> InputError:
    return InputError(f"{file} is corrupt. Delete it and repeat the run.")
