"""Read and check the known-future covariates of the steps beyond the data."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.calendars.frequency import get_unique_times
from benchmarks.data.calendars.frequency_inference import infer_frequency
from benchmarks.data.calendars.time_zones import PanelTimeZones
from benchmarks.data.dataset import Dataset
from benchmarks.data.reading.formats.base import FileOptions
from benchmarks.data.reading.formats.loader import TableSource, load_table
from benchmarks.data.reading.panel.column_roles import ColumnRoles, find_time_columns
from benchmarks.data.reading.panel.covariates import CovariateEncoding, encode_covariates
from benchmarks.data.reading.panel.observations import Observations, compute_row_numbers
from benchmarks.data.reading.panel.series_ids import read_ids
from benchmarks.data.reading.parsing.cell_types import infer_majority_type
from benchmarks.data.reading.parsing.time_columns import read_times
from benchmarks.data.reading.table import RawTable, find_first_index, sample_cells
from benchmarks.data.series_names import format_id_suffix
from benchmarks.data.time_index import find_time_indices, format_time, get_time_zone
from benchmarks.errors import InputError
from benchmarks.formatting import format_list
from forecasters.interface import FloatArray, IntArray, TimeArray


@dataclass(frozen=True)
class FutureCovariates:
    table: RawTable
    series: IntArray | None  # (row,): -1 for an unknown id; None if rows apply to all series
    times: TimeArray  # (row,)
    known: FloatArray  # (row, covariate)


def read_future_covariates(
    source: TableSource,
    rows: Observations,
    roles: ColumnRoles,
    encodings: list[CovariateEncoding],
    options: ReadOptions,
    future_step_count: int,
) -> FutureCovariates:
    if not encodings:
        raise InputError("--future-data requires --future, to name the columns that it holds.")
    table = load_table(source, FileOptions(roles.future, encoding=options.encoding))
    table_encodings = [
        replace(encoding, column=table.resolve_column(encoding.column, "--future"))
        for encoding in encodings
    ]
    series = None
    if roles.id and (id_columns := _find_id_columns(table, roles.id)):
        ids, codes = read_ids(table, id_columns)
        index_by_id = {name: index for index, name in enumerate(rows.ids)}
        series = np.array([index_by_id.get(name, -1) for name in ids])[codes]
    if roles.time:
        times = _read_future_times(
            table, series, rows, roles, options.date_format, future_step_count
        )
    else:
        row_numbers = compute_row_numbers(
            np.zeros(len(table), dtype=np.int64) if series is None else series + 1
        )
        times = rows.times[rows.is_observed].max() + row_numbers
    return FutureCovariates(
        table, series, times, encode_covariates(table, table_encodings, options.decimal).values
    )


def _find_id_columns(table: RawTable, id_names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the data's id columns or a column of whole ids; none if rows apply to all series."""
    columns = table.match_columns(id_names)
    if len(columns) == len(id_names):
        return columns
    whole_id_columns = table.find_columns(["id", "unique_id"])
    if columns and not whole_id_columns:
        raise InputError(
            f"--future-data {table.name} has only {format_list(columns)} of the id columns "
            f"{format_list(id_names)}. Add the others."
        )
    return tuple(whole_id_columns[:1])


def _read_future_times(
    table: RawTable,
    series: IntArray | None,
    rows: Observations,
    roles: ColumnRoles,
    date_format: str | None,
    future_step_count: int,
) -> TimeArray:
    columns = table.match_columns(roles.time)
    if len(columns) != len(roles.time):
        other_columns = [name for name in table.columns if name not in roles.future]
        columns = find_time_columns(
            table,
            {
                name: infer_majority_type(sample_cells(table.columns[name]))
                for name in other_columns
            },
        )
    if not columns:
        raise InputError(f"--future-data {table.name} needs a column of times, as in the data.")
    timestamps = read_times(
        table, columns, date_format, _get_expected_times(rows, future_step_count)
    )
    if timestamps.local.dtype != rows.times.dtype:
        raise InputError(f"--future-data {table.name} needs dates in {columns[0]}, as in the data.")
    if rows.time_zones is None or timestamps.offsets is not None:
        return timestamps.get_times(utc=rows.time_zones is not None)
    return _convert_to_utc(timestamps.local, series, rows.time_zones)


def _convert_to_utc(
    local_times: TimeArray, series: IntArray | None, time_zones: PanelTimeZones
) -> TimeArray:
    """Convert to UTC. If a DST transition repeats a local time, its second row is the later one."""
    is_repeat = pd.DataFrame({"series": series, "time": local_times}).duplicated().to_numpy()
    zone_indices = 0 if series is None else time_zones.zone_indices[series]
    times = local_times
    for index, zone in enumerate(time_zones.zones):
        earliest, latest = zone.convert_to_utc(local_times)
        times = np.where(zone_indices == index, np.where(is_repeat, latest, earliest), times)
    return times


def _get_expected_times(rows: Observations, future_step_count: int) -> TimeArray:
    """Return the observed and future times, which disambiguate the order of day and month."""
    unique_times = get_unique_times(rows.times[rows.is_observed])
    if len(unique_times) < 2:
        return unique_times
    frequency = infer_frequency(rows.series, rows.times)
    return np.append(
        unique_times,
        frequency.get_times(
            frequency.find_steps(unique_times[-1:])[0] + np.arange(future_step_count + 1)
        ),
    )


def add_future_covariates(dataset: Dataset, future: FutureCovariates) -> Dataset:
    """Return `dataset` with the values of `future` at the steps beyond the data only."""
    steps = find_time_indices(future.times, dataset.times[0], dataset.frequency)
    series = np.zeros_like(steps) if future.series is None else future.series
    rows = np.flatnonzero((steps >= dataset.length) & (series >= 0))
    is_repeat = pd.Index(series[rows] * dataset.times.size + steps[rows]).duplicated()
    if is_repeat.any():
        row = rows[find_first_index(is_repeat)]
        time = format_time(future.times[row], get_time_zone(dataset))
        raise future.table.make_row_error(row, f"{time} occurs a second time.")
    known = dataset.known.copy()
    series_indices = slice(None) if future.series is None else series[rows]
    cells = (series_indices, steps[rows], slice(future.known.shape[1]))
    known[cells] = np.where(np.isnan(future.known[rows]), known[cells], future.known[rows])
    return replace(dataset, known=known)


def check_future_covariates(dataset: Dataset, columns: list[str], source: str) -> None:
    """Raise InputError if a series with recent observations lacks a known-future value."""
    future_step_count = dataset.known.shape[1] - dataset.length
    is_active = np.asarray(~np.isnan(dataset.values[:, -future_step_count:]).all(axis=(1, 2)))
    is_missing = np.isnan(dataset.known[:, dataset.length :]) & is_active[:, None, None]
    if is_missing.any():
        series, step, covariate = np.argwhere(is_missing)[0]
        name = columns[covariate] + format_id_suffix(dataset.ids, series)
        times = dataset.times[0, dataset.length :]
        time, start, end = (
            format_time(times[index], get_time_zone(dataset)) for index in (step, 0, -1)
        )
        advice = ""
        if (end_index := dataset.length - 1 - future_step_count + step) >= future_step_count:
            earlier_end = format_time(dataset.times[0, end_index], get_time_zone(dataset))
            advice = f" To forecast from an earlier time, pass --end {shlex.quote(earlier_end)}."
        raise InputError(
            f"{source} has no {name} for {time}. --future columns are needed from {start} to "
            f"{end}: add rows with an empty target at the end of the data, or pass them in "
            f"--future-data FILE.{advice}"
        )
