"""Convert each forecast row's series, target, origin and time to indices into a dataset."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmarks.data.dataset import Dataset
from benchmarks.data.local_times import format_time_for_message, has_utc_offsets
from benchmarks.data.reading.external_forecasts.columns import (
    ForecastColumns,
    find_forecast_columns,
)
from benchmarks.data.reading.panel.series_ids import read_ids
from benchmarks.data.reading.parsing.time_columns import read_times
from benchmarks.data.reading.table import RawTable, find_first_index, group_rows, quote_cell
from benchmarks.data.time_index import find_time_indices
from benchmarks.errors import InputError
from benchmarks.formatting import escape_formula, format_list
from forecasters.interface import BoolArray, IntArray


@dataclass(frozen=True)
class ForecastRowIndex:
    """Indices into a dataset, each of shape (row,)."""

    series: IntArray
    targets: IntArray
    origins: IntArray
    times: IntArray  # -1 if the time is not on the dataset's time axis

    def filter_rows(self, mask: BoolArray) -> Self:
        return type(self)(*(indices[mask] for indices in vars(self).values()))


def read_row_index(table: RawTable, columns: ForecastColumns, dataset: Dataset) -> ForecastRowIndex:
    series = _match_names(table, columns.id, dataset.ids, "--id", dataset.name)
    target_columns = (columns.target,) if columns.target else ()
    targets = _match_names(table, target_columns, dataset.targets, "--target", dataset.name)
    has_actuals = columns.actual is not None
    origins, is_future_origin = _match_times(table, columns.origin, series, dataset, has_actuals)
    times, is_future_time = _match_times(table, columns.time, series, dataset, has_actuals)
    _reject_unmatched_times(
        table, columns.origin, (origins < 0) & ~is_future_origin, series, dataset
    )
    # A forecast without actuals may include a day on which the market turned out to be closed.
    if has_actuals or not dataset.is_business_daily:
        _reject_unmatched_times(table, columns.time, (times < 0) & ~is_future_time, series, dataset)
    if (is_too_early := (times >= 0) & ((times <= origins) | is_future_origin)).any():
        row = find_first_index(is_too_early)
        raise table.make_cell_error(columns.time, row, f"is not after its {columns.origin}.")
    return ForecastRowIndex(series, targets, origins, times)


def find_first_cutoff(table: RawTable, dataset: Dataset) -> int | None:
    """Return the index of the table's earliest origin on a time axis that all series share."""
    series = np.zeros(len(table), dtype=np.int64)
    columns = find_forecast_columns(table, dataset.id_names)
    origins, _ = _match_times(table, columns.origin, series, dataset, columns.actual is not None)
    return int(origins[origins >= 0].min()) if (origins >= 0).any() else None


def _match_names(
    table: RawTable,
    columns: tuple[str, ...],
    choices: tuple[str, ...],
    flag: str,
    dataset_name: str,
) -> IntArray:
    """Return the index in `choices` of each row's name. A single series matches any id."""
    names, codes = read_ids(table, columns)
    if len(names) == len(choices) == 1 and (flag == "--id" or not columns):
        return codes
    if not columns:
        raise InputError(
            f"{table.name} has no column {flag.removeprefix('--')}, but {dataset_name} is read "
            f"with several: {format_list(choices)}. Add the column, or check {flag}."
        )
    index_by_name = {escape_formula(name): index for index, name in enumerate(choices)}
    index_by_name |= {name: index for index, name in enumerate(choices)}
    indices = np.array([index_by_name.get(name, -1) for name in names])[codes]
    if (indices < 0).any():
        problem = f"is not in {dataset_name}, which has {format_list(choices)}. Check {flag}."
        row = find_first_index(indices < 0)
        name = quote_cell(names[codes[row]])
        raise table.make_row_error(row, f"{name} in {format_list(columns)} {problem}")
    return indices


def _match_times(
    table: RawTable, column: str, series: IntArray, dataset: Dataset, has_actuals: bool
) -> tuple[IntArray, BoolArray]:
    """Return each row's index on its time axis (-1 if absent), and whether it is past the end."""
    axes = dataset.times[:, : dataset.length]
    timestamps = read_times(table, (column,), date_format=None, reference_times=axes.ravel())
    # Without an offset a time is read as UTC, which only a column of actuals can confirm.
    if timestamps.offsets is None and has_utc_offsets(dataset) and not has_actuals:
        problem = f"has no UTC offset, but the times in {dataset.name} do. Add it, or Z for UTC."
        raise table.make_cell_error(column, 0, problem)
    times = timestamps.get_times(dataset.is_utc)
    if times.dtype != axes.dtype:
        problem = f"is not a date, but the times in {dataset.name} are."
        raise table.make_cell_error(column, 0, problem)
    axis_indices = series % len(axes)  # there is one shared axis, or one per series
    indices = np.empty(len(table), dtype=np.int64)
    for rows in group_rows(axis_indices):
        axis = axes[axis_indices[rows[0]]]
        indices[rows] = find_time_indices(times[rows], axis, dataset.frequency)
    return indices, (indices < 0) & (times > axes[axis_indices, -1])


def _reject_unmatched_times(
    table: RawTable, column: str, is_unmatched: BoolArray, series: IntArray, dataset: Dataset
) -> None:
    if not is_unmatched.any():
        return
    row = find_first_index(is_unmatched)
    axis = dataset.times[series[row] % len(dataset.times), : dataset.length]
    start, end = (format_time_for_message(dataset, time) for time in axis[[0, -1]])
    problem = f"is not a time in {dataset.name} ({dataset.frequency.label}, {start} to {end})."
    raise table.make_cell_error(column, row, problem)
