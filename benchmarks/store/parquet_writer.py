"""Write the long-format Parquet tables of a run incrementally."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.data.local_times import format_times, has_utc_offsets
from benchmarks.data.task import Task
from benchmarks.store.fit_result import BacktestForecasts
from benchmarks.store.schema import (
    CURVES_FILE,
    FORECASTS_FILE,
    PARQUET_COLUMNS,
    SERIES_FILE,
    WINDOWS_FILE,
    format_quantile_column,
)
from forecasters.interface import QUANTILE_LEVELS, FitSummary, FloatArray, IntArray, TimeArray

MIN_ROW_GROUP_SIZE = 50_000  # many small row groups are slow to write and to read
MAX_PENDING_ROW_COUNT = 500_000  # about 75 MB of forecasts
FORECAST_VALUE_COLUMNS = ("forecast", *map(format_quantile_column, QUANTILE_LEVELS))
FAST_COMPRESSION_LEVEL = -1  # zstd without entropy coding
SINGLE_PRECISION_MASK = -(1 << 29)  # keeps 24 significant bits of a float64, and its range


def build_long_table(
    shape: tuple[int, ...], columns: Mapping[str, Any], *, encodes_text: bool = False
) -> Any:
    """Return an Arrow table with a row per cell of `shape`, to which `columns` broadcast.

    With `encodes_text`, text columns are dictionary arrays, as a Parquet file stores them.
    """
    arrays = {}
    for name, column in columns.items():
        values = np.asarray(column, dtype=object if isinstance(column, str) else None)
        if values.dtype.kind in "OU":  # text is converted once, and repeated by index
            text = pa.array(values.ravel(), pa.string())
            indices = np.arange(values.size, dtype=np.int32).reshape(values.shape)
            text = text.dictionary_encode() if encodes_text else text
            arrays[name] = text.take(np.broadcast_to(indices, shape).ravel())
        else:
            arrays[name] = pa.array(np.broadcast_to(values, shape).reshape(math.prod(shape)))
    return pa.table(arrays)


def build_series_table(task: Task, times: TimeArray) -> Any:
    dataset = task.dataset
    values = dataset.values.swapaxes(1, 2)  # (series, target, time)
    columns = {
        "task": task.name,
        "id": np.array(dataset.ids, dtype=object)[:, None, None],
        "target": np.array(dataset.targets, dtype=object)[:, None],
        "time": times[:, None, : dataset.length],
        "position": np.arange(dataset.length),
        "value": values,
    }
    return build_long_table(values.shape, columns)


def open_parquet_writer(path: Path, schema: Any) -> Any:
    """Forecasts are most of a run's bytes, and only their leading bytes are compressible."""
    forecast_columns = [name for name in schema.names if name in FORECAST_VALUE_COLUMNS]
    key_columns = [field.name for field in schema if not pa.types.is_floating(field.type)]
    return pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        compression_level=dict.fromkeys(forecast_columns, FAST_COMPRESSION_LEVEL),
        use_byte_stream_split=forecast_columns,
        use_dictionary=[name for name in key_columns if name not in ("time", "position")],
        write_statistics=key_columns,
        store_schema=False,  # so that dictionary arrays are read as plain text
    )


def _join_columns(tables: Sequence[Any], leading_names: Sequence[str]) -> Any:
    """Return the columns of `tables` as one table, starting with `leading_names`."""
    columns: dict[str, Any] = dict.fromkeys(leading_names)
    for table in tables:
        columns |= zip(table.column_names, table.columns, strict=True)
    # A missing float is NaN, and a column without a null mask is faster to write.
    schema = pa.schema(
        pa.field(name, column.type, nullable=not pa.types.is_floating(column.type))
        for name, column in columns.items()
    )
    return pa.Table.from_arrays(list(columns.values()), schema=schema)


def _truncate_precision(values: FloatArray) -> FloatArray:
    return (values.view(np.int64) & SINGLE_PRECISION_MASK).view(np.float64)


class ParquetTableWriter(ExitStack):
    """Buffers rows into row groups, which a thread encodes and writes while the caller scores.

    Exiting the context flushes and closes the files.
    """

    def __init__(self, directory: Path, tasks: Sequence[Task]) -> None:
        super().__init__()
        self.directory = directory
        self.writers: dict[str, Any] = {}
        self.buffered_tables: dict[str, list[Any]] = defaultdict(list)
        self.buffered_row_counts: Counter[str] = Counter()
        # Exited in reverse order, so that no file closes during a write, even after an error.
        self._open_files = self.enter_context(ExitStack())
        self._thread_pool = self.enter_context(ThreadPoolExecutor(max_workers=1))
        self.callback(self._wait_for_writes)
        self._pending_writes: deque[tuple[Future[None], int]] = deque()  # with the row count
        self._shared_columns: dict[str, Any] = {}  # by file: those equal for all fits of a task
        # Only text can hold both dates and step numbers, or times with varying UTC offsets.
        has_mixed_types = len({task.dataset.times.dtype for task in tasks}) > 1
        self.times_as_text = has_mixed_types or any(has_utc_offsets(task.dataset) for task in tasks)

    def start_task(self, task: Task) -> None:
        """Write the series of `task`. The fits that are added next must be of this task."""
        times = self._get_times(task, np.arange(task.dataset.length))
        self._append_table(SERIES_FILE, build_series_table(task, times))
        self._shared_columns = {
            FORECASTS_FILE: self._build_forecast_keys(task),
            WINDOWS_FILE: self._build_window_keys(task),
        }

    def add_forecasts(self, task: Task, model: str, seed: int, backtest: BacktestForecasts) -> None:
        mean = backtest.mean[task.sampled_indices].swapaxes(2, 3)
        if backtest.quantiles is None:
            quantiles = np.full((1, 1, 1, 1, len(QUANTILE_LEVELS)), np.nan)
        else:
            quantiles = backtest.quantiles.swapaxes(2, 3)
        values = [mean, *np.moveaxis(quantiles, -1, 0)]  # (origin, series, target, horizon)
        columns = dict(zip(FORECAST_VALUE_COLUMNS, values, strict=True))
        self._append_fit(FORECASTS_FILE, mean.shape, {"model": model, "seed": seed} | columns)

    def add_windows(
        self, task: Task, model: str, seed: int, errors: Mapping[str, FloatArray]
    ) -> None:
        if task.is_dense:  # halves the compressed size
            errors = {name: _truncate_precision(values) for name, values in errors.items()}
        shape = (math.prod(task.forecast_shape) // task.horizon,)
        self._append_fit(WINDOWS_FILE, shape, {"model": model, "seed": seed, **errors})

    def add_curve(self, task: Task, model: str, seed: int, summary: FitSummary) -> None:
        step, training, validation = np.array(summary.curve, dtype=float).reshape(-1, 3).T
        columns = {"task": task.name, "model": model, "seed": seed, "step": step.astype(int)}
        losses = {"training": training, "validation": validation}
        self._append_table(CURVES_FILE, build_long_table(step.shape, columns | losses))

    def _build_forecast_keys(self, task: Task) -> Any:
        task = task.select_sampled_origins()
        actuals = task.actuals.swapaxes(2, 3)
        columns = self._build_key_columns(task) | {
            "time": self._get_times(task, task.steps).swapaxes(0, 1)[:, :, None],
            "step": task.lead_times,
            "actual": actuals,
        }
        return build_long_table(actuals.shape, columns, encodes_text=True)

    def _build_window_keys(self, task: Task) -> Any:
        origin_count, series_count, _, target_count = task.forecast_shape
        columns = self._build_key_columns(task)
        columns["position"] = np.array(task.origins)[:, None, None, None]
        shape = (origin_count, series_count, target_count, 1)
        return build_long_table(shape, columns, encodes_text=True)

    def _build_key_columns(self, task: Task) -> dict[str, Any]:
        return {
            "task": task.name,
            "id": np.array(task.dataset.ids, dtype=object)[:, None, None],
            "target": np.array(task.dataset.targets, dtype=object)[:, None],
            "origin": self._get_times(task, np.array(task.origins)).T[:, :, None, None],
        }

    def _get_times(self, task: Task, time_indices: IntArray) -> TimeArray:
        """Return the times as stored, with shape (1 or series, *time_indices.shape)."""
        times = task.dataset.times[:, time_indices]
        return format_times(task.dataset, times) if self.times_as_text else times

    def _append_fit(self, file_name: str, shape: tuple[int, ...], columns: dict[str, Any]) -> None:
        fit_columns = build_long_table(shape, columns, encodes_text=True)
        self._append_table(file_name, self._shared_columns[file_name], fit_columns)

    def _append_table(self, file_name: str, *parts: Any) -> None:
        """Buffer the table that has the columns of all `parts`."""
        table = _join_columns(parts, PARQUET_COLUMNS[file_name])
        if file_name not in self.writers:
            writer = open_parquet_writer(self.directory / file_name, table.schema)
            self.writers[file_name] = self._open_files.enter_context(writer)
            self.callback(self._flush, file_name)
        self.buffered_tables[file_name].append(table)
        self.buffered_row_counts[file_name] += len(table)
        if self.buffered_row_counts[file_name] >= MIN_ROW_GROUP_SIZE:
            self._flush(file_name)

    def _flush(self, file_name: str) -> None:
        tables = self.buffered_tables.pop(file_name, [])
        if row_count := self.buffered_row_counts.pop(file_name, 0):
            table = pa.concat_tables(tables).unify_dictionaries()
            write = self._thread_pool.submit(self.writers[file_name].write_table, table)
            self._pending_writes.append((write, row_count))
            self._wait_for_writes(MAX_PENDING_ROW_COUNT)

    def _wait_for_writes(self, max_row_count: int = 0) -> None:
        """Block until at most `max_row_count` rows are pending. Raise the error of a write."""
        while sum(row_count for _, row_count in self._pending_writes) > max_row_count:
            write, _ = self._pending_writes.popleft()
            write.result()
