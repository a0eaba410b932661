"""Align external forecasts with a dataset by series, origin and time, and validate them."""

from dataclasses import dataclass

import numpy as np

from benchmarks.data.dataset import Dataset
from benchmarks.data.local_times import format_time_for_message
from benchmarks.data.reading.external_forecasts.columns import (
    ModelForecastRows,
    find_forecast_columns,
    iter_model_forecasts,
)
from benchmarks.data.reading.external_forecasts.keys import ForecastRowIndex, read_row_index
from benchmarks.data.reading.formats.loader import TableSource, load_table
from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.parsing.numbers import read_numbers
from benchmarks.data.reading.table import RawTable, find_first_index
from benchmarks.errors import InputError
from benchmarks.formatting import format_count, format_list
from forecasters.interface import QUANTILE_LEVELS, BoolArray, FloatArray, IntArray

ACTUALS_RELATIVE_TOLERANCE = 1e-5  # neuralforecast writes its actuals in single precision
MAX_EXAMPLE_COUNT = 3


@dataclass(frozen=True)
class ExternalForecasts:
    origins: tuple[int, ...]  # ascending indices on the dataset's time axis
    gap: int  # the steps between an origin and the first scored step
    horizon: int
    # (origin, series, horizon): the steps that are both in the table and in the dataset
    evaluation_mask: BoolArray
    # By model and seed: the mean (origin, series, horizon, target), and the quantiles (..., level)
    # at QUANTILE_LEVELS. NaN outside `evaluation_mask`, and at levels that the table lacks.
    forecasts: dict[tuple[str, int | None], tuple[FloatArray, FloatArray | None]]
    notes: tuple[str, ...] = ()


def read_external_forecasts(
    source: TableSource | RawTable, dataset: Dataset, min_gap: int = 0
) -> ExternalForecasts:
    """Read a cross-validation table of statsforecast or neuralforecast, or a `future.csv`.

    The first `min_gap` steps after each origin are dropped. The table may have a longer gap.
    """
    table = source if isinstance(source, RawTable) else load_table(source)
    columns = find_forecast_columns(table, dataset.id_names)
    index = read_row_index(table, columns, dataset)
    is_in_dataset = index.times >= 0
    if not is_in_dataset.any():
        last_time = dataset.times[:, dataset.length - 1].max()
        raise InputError(
            f"No actuals have arrived for the forecasts in {table.name}: {dataset.name} ends at "
            f"{format_time_for_message(dataset, last_time)}. Use newer data."
        )
    is_scored = is_in_dataset & (index.times - index.origins > min_gap)
    if not is_scored.any():
        raise InputError(
            f"{table.name} has no forecast with an actual after --gap {min_gap}. Lower --gap."
        )
    table, index = table.filter_rows(is_scored), index.filter_rows(is_scored)
    if columns.actual:
        _check_actuals(table, columns.actual, index, dataset)

    origins, window_indices = np.unique(index.origins, return_inverse=True)
    lead_times = index.times - index.origins
    gap = int(lead_times.min()) - 1
    steps = lead_times - gap - 1
    horizon = int(steps.max()) + 1
    shape = (len(origins), len(dataset.ids), horizon, len(dataset.targets))
    check_limit("values", int(np.prod(shape)), f"The forecasts in {table.name} would span")
    flat_indices = np.ravel_multi_index((window_indices, index.series, steps, index.targets), shape)
    evaluation_mask = np.asarray(_count_rows(flat_indices, shape).any(axis=3))
    is_required = _compute_required_mask(evaluation_mask, origins, gap, dataset)
    if dataset.is_business_daily and columns.actual is None:
        # A future forecast may omit a holiday on which the market turned out to be open.
        is_required &= evaluation_mask[..., None]

    forecasts = {}
    for forecast in iter_model_forecasts(table, columns):
        forecast_indices = flat_indices[forecast.rows]
        row_counts = _count_rows(forecast_indices, shape)
        if row_counts.max() > 1:
            raise _make_duplicate_error(table, forecast.rows, forecast_indices)
        if (is_missing := is_required & (row_counts == 0)).any():
            raise _make_missing_rows_error(table, forecast, is_missing, origins, gap, dataset)
        forecasts[forecast.model, forecast.seed] = _to_arrays(forecast, forecast_indices, shape)
    notes = _describe_exclusions(table, int((~is_in_dataset).sum()), evaluation_mask, dataset)
    return ExternalForecasts(
        tuple(origins.tolist()), gap, horizon, evaluation_mask, forecasts, notes
    )


def _count_rows(flat_indices: IntArray, shape: tuple[int, ...]) -> IntArray:
    """Return the number of table rows at each element of an array of `shape`."""
    return np.bincount(flat_indices, minlength=int(np.prod(shape))).reshape(shape)


def _check_actuals(table: RawTable, column: str, index: ForecastRowIndex, dataset: Dataset) -> None:
    table_values = read_numbers(table, column).values
    dataset_values = dataset.values[index.series, index.times, index.targets]
    magnitudes = np.maximum(np.abs(table_values), np.abs(dataset_values))
    is_mismatch = np.abs(table_values - dataset_values) > ACTUALS_RELATIVE_TOLERANCE * magnitudes
    if is_mismatch.any():
        row = find_first_index(is_mismatch)
        series = index.series[row]
        raise table.make_row_error(
            row,
            f"{column} is {table_values[row]:.10g}, but {dataset.name} has "
            f"{dataset_values[row]:.10g} for {dataset.ids[series]} at "
            f"{_format_time(dataset, series, index.times[row])}. The actuals differ in "
            f"{format_count(int(is_mismatch.sum()), 'row')}. "
            "Check that the forecasts were made for this data.",
        )


def _compute_required_mask(
    evaluation_mask: BoolArray, origins: IntArray, gap: int, dataset: Dataset
) -> BoolArray:
    """Return the (origin, series, horizon, target) mask of values that every model must forecast.

    These are the steps that have an actual, in the windows that a series is expected to have.
    """
    steps = np.arange(evaluation_mask.shape[2])
    time_indices = origins[:, None] + gap + 1 + steps  # (origin, horizon)
    is_observed = ~np.isnan(dataset.values)
    has_actual = is_observed[:, time_indices.clip(max=dataset.length - 1)].transpose(1, 0, 2, 3)
    has_actual &= (time_indices < dataset.length)[:, None, :, None]

    # Series may have different cutoffs. But if the cutoffs of one are a subset of those of the
    # series with the most windows, it must have all of them that lie within its observed range.
    has_window = np.asarray(evaluation_mask.any(axis=2))  # (origin, series)
    reference_windows = has_window[:, [np.argmax(has_window.sum(axis=0))]]
    is_subset = has_window.any(axis=0) & ~(has_window & ~reference_windows).any(axis=0)
    has_value = np.asarray(is_observed.any(axis=2))  # (series, time)
    is_after_start = origins[:, None] >= has_value.argmax(axis=1)
    is_before_end = time_indices[:, -1:] < dataset.length - has_value[:, ::-1].argmax(axis=1)
    needs_window = has_window | (reference_windows & is_subset & is_after_start & is_before_end)

    # A library that measures the horizon in rows forecasts beyond the nominal horizon when a window
    # has missing rows. Those extra steps are required only in that window.
    is_nominal_step = steps < evaluation_mask.sum(axis=2).max()
    is_within_window = np.logical_or.accumulate(evaluation_mask[:, :, ::-1], axis=2)[:, :, ::-1]
    needs_step = (needs_window[:, :, None] & is_nominal_step) | is_within_window
    return np.asarray(has_actual & needs_step[..., None])


def _to_arrays(
    forecast: ModelForecastRows, flat_indices: IntArray, shape: tuple[int, ...]
) -> tuple[FloatArray, FloatArray | None]:
    """Return the mean and the quantiles of `forecast`, scattered into NaN-filled arrays."""
    mean = np.full(shape, np.nan)
    mean.flat[flat_indices] = forecast.mean
    if not forecast.quantiles:
        return mean, None
    quantiles = np.full((mean.size, len(QUANTILE_LEVELS)), np.nan)
    for level, values in forecast.quantiles.items():
        quantiles[flat_indices, QUANTILE_LEVELS.index(level)] = values
    return mean, quantiles.reshape(*shape, -1)


def _describe_exclusions(
    table: RawTable, excluded_row_count: int, evaluation_mask: BoolArray, dataset: Dataset
) -> tuple[str, ...]:
    notes = []
    if excluded_row_count:
        rows = format_count(excluded_row_count, "row")
        notes.append(f"{rows} of {table.name} have no actual yet.")
    if (is_excluded := ~evaluation_mask.any(axis=(0, 2))).any():
        ids = format_list(np.array(dataset.ids, dtype=object)[is_excluded])
        notes.append(f"Excluded, because {table.name} has no forecast to score for them: {ids}.")
    return tuple(notes)


def _format_time(dataset: Dataset, series: int, time_index: int) -> str:
    return format_time_for_message(dataset, dataset.times[series % len(dataset.times), time_index])


def _make_duplicate_error(table: RawTable, rows: IntArray, flat_indices: IntArray) -> InputError:
    is_duplicate = np.bincount(flat_indices)[flat_indices] > 1
    first_row, second_row = rows[flat_indices == flat_indices[find_first_index(is_duplicate)]][:2]
    return table.make_row_error(
        second_row,
        f"this repeats the series, origin and time of {table.format_location(first_row)}. "
        "Remove one, or distinguish them with a seed column.",
    )


def _make_missing_rows_error(
    table: RawTable,
    forecast: ModelForecastRows,
    is_missing: BoolArray,
    origins: IntArray,
    gap: int,
    dataset: Dataset,
) -> InputError:
    missing_indices = np.argwhere(is_missing)
    examples = [
        f"{dataset.targets[target]} of {dataset.ids[series]} "
        f"at {_format_time(dataset, series, origins[window] + gap + 1 + step)} "
        f"from {_format_time(dataset, series, origins[window])}"
        for window, series, step, target in missing_indices[:MAX_EXAMPLE_COUNT]
    ]
    label = forecast.model if forecast.seed is None else f"{forecast.model}, seed {forecast.seed}"
    ending = "; …" if len(missing_indices) > len(examples) else "."
    return InputError(
        f"{table.name} is missing {format_count(len(missing_indices), 'row')} ({label}): "
        f"{'; '.join(examples)}{ending}"
    )
