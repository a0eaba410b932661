"""Build a panel's time axis, and map each row to a step on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.calendars.frequency import BusinessDayFrequency, Frequency, get_unique_times
from benchmarks.data.calendars.holiday_dates import get_holiday_dates
from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.panel.cutoff import Cutoff
from benchmarks.data.reading.panel.observations import Observations
from benchmarks.data.reading.table import find_first_index
from benchmarks.data.time_index import format_time
from benchmarks.errors import InputError
from benchmarks.formatting import format_count
from forecasters.interface import BoolArray, FloatArray, IntArray, TimeArray

MIN_OBSERVED_FRACTION = 0.02  # of the steps from the first time to the last
NO_INDEX = -1


@dataclass(frozen=True)
class AxisConfig:
    """The choices that determine a time axis."""

    frequency: Frequency
    seasons: tuple[float, ...]
    skips_closed_days: bool = False  # whether only the dates with a value are steps
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TimeAxis:
    times: TimeArray  # (length + future,)
    length: int  # up to the last observed target
    steps: IntArray  # (row,): NO_INDEX for a row that is not on the axis
    notes: tuple[str, ...] = ()

    def count_history_steps(self, cutoff: Cutoff) -> int:
        if cutoff is None:
            return self.length
        return int(np.searchsorted(self.times[: self.length], cutoff, side="right"))


def build_axis(
    rows: Observations,
    axis_config: AxisConfig,
    options: ReadOptions,
    cutoff: Cutoff = None,
    future_step_count: int = 0,
    covariate_times: TimeArray | None = None,
) -> TimeAxis:
    """Build the axis. `covariate_times` are the times that have known-future covariates."""
    frequency = axis_config.frequency
    if axis_config.skips_closed_days and isinstance(frequency, BusinessDayFrequency):
        covariate_times = rows.times[:0] if covariate_times is None else covariate_times
        return _build_trading_axis(
            rows, frequency, cutoff, future_step_count, covariate_times, options.holidays
        )
    return _build_regular_axis(
        rows, frequency, future_step_count, fills_zeros=options.absent_rows == "zero"
    )


def pivot_to_panel(
    rows: Observations, axis: TimeAxis, values: FloatArray, aggregation: str | None
) -> FloatArray:
    """Pivot (row, column) `values` to (series, time, column), merging steps by `aggregation`."""
    is_on_axis = axis.steps != NO_INDEX
    keys, values = (rows.series * len(axis.times) + axis.steps)[is_on_axis], values[is_on_axis]
    if aggregation is not None and values.size:
        groups = pd.DataFrame(values).groupby(keys)
        merged = groups.sum(min_count=1) if aggregation == "sum" else groups.agg(aggregation)
        keys, values = merged.index.to_numpy(), merged.to_numpy()
    panel = np.full((len(rows.ids) * len(axis.times), values.shape[1]), np.nan)
    panel[keys] = values
    return panel.reshape(len(rows.ids), len(axis.times), values.shape[1])


def _build_regular_axis(
    rows: Observations, frequency: Frequency, future_step_count: int, fills_zeros: bool
) -> TimeAxis:
    steps, is_on_grid = frequency.find_steps(rows.times)
    is_off_grid = rows.is_observed & ~is_on_grid
    if is_off_grid.any() and not isinstance(frequency, BusinessDayFrequency):
        row = find_first_index(is_off_grid)
        raise rows.table.make_row_error(
            row,
            f"{format_time(rows.times[row], rows.time_zone)} does not match the frequency of the "
            f"other times ({frequency.label}). Correct it, or number the rows with --time ''.",
        )
    notes = _describe_weekend_rows(rows, is_off_grid)
    is_used = rows.is_observed & is_on_grid
    first_step = int(steps[is_used].min())
    length = int(steps[is_used].max()) - first_step + 1
    _check_span(rows, frequency, steps[is_used], length + future_step_count, fills_zeros)
    times = frequency.get_times(first_step + np.arange(length + future_step_count))
    steps = steps - first_step
    steps[~is_on_grid | (steps < 0) | (steps >= len(times))] = NO_INDEX
    if fills_zeros:
        notes.append("A step without a row is 0, from each series' first row on.")
    elif absent_count := length - int(np.count_nonzero(np.bincount(steps[is_used]))):
        notes.append(f"Of the {length:,} steps, {absent_count:,} without a value are kept as gaps.")
    is_shifted = (steps != NO_INDEX) & (times[steps] != rows.times)
    if is_shifted.any():
        example = format_time(rows.times[find_first_index(is_shifted)], rows.time_zone)
        notes.append(
            f"Assigned to the nearest step: {format_count(int(is_shifted.sum()), 'row')} with an "
            f"irregular day or time, such as {example}."
        )
        # Keep the file's timestamp for a step unless another series has the regular one.
        is_regular = np.bincount(steps[(steps != NO_INDEX) & ~is_shifted], minlength=len(times)) > 0
        is_shifted &= ~is_regular[steps]
        times[steps[is_shifted]] = rows.times[is_shifted]
    return TimeAxis(times, length, steps, tuple(notes))


def _describe_weekend_rows(rows: Observations, is_excluded: BoolArray) -> list[str]:
    if not is_excluded.any():
        return []
    example = format_time(rows.times[find_first_index(is_excluded)], rows.time_zone)
    return [
        f"Excluded: {format_count(int(is_excluded.sum()), 'row')} at weekends, such as {example}. "
        "--season 7 makes every day a step."
    ]


def _check_span(
    rows: Observations,
    frequency: Frequency,
    steps: IntArray,
    length: int,
    fills_zeros: bool = False,
) -> None:
    """Raise InputError if the axis is too large or almost empty, as after a mistyped year."""
    observed_count = np.count_nonzero(np.diff(np.sort(steps))) + 1
    unique_times = get_unique_times(rows.times[rows.is_observed])
    gap_index = int(np.argmax(np.diff(unique_times)))
    gap_start, gap_end = (
        format_time(time, rows.time_zone) for time in unique_times[gap_index : gap_index + 2]
    )
    gap_description = f"The longest gap is from {gap_start} to {gap_end}"
    subject = f"{rows.table.name}, {frequency.label}, would span"
    value_count = len(rows.ids) * length * rows.values.shape[1]
    advice = f"{gap_description}. Check the times, or use a part of the data."
    check_limit("values", value_count, subject, advice)
    span = int(np.ptp(steps)) + 1
    # Omitted zeros are spread over the span, whereas a mistyped year makes one dominant gap.
    is_sparse = fills_zeros and np.diff(unique_times)[gap_index] < np.ptp(unique_times) / 2
    if observed_count < MIN_OBSERVED_FRACTION * span and not is_sparse:
        raise InputError(
            f"{subject} {span:,} steps, and only {observed_count:,} have a value. "
            f"{gap_description}. Check the times, use --start, or number the rows with --time ''."
        )


def _build_trading_axis(
    rows: Observations,
    frequency: BusinessDayFrequency,
    cutoff: Cutoff,
    future_step_count: int,
    covariate_times: TimeArray,
    holiday_code: str | None,
) -> TimeAxis:
    """Concatenate the observed dates, later `covariate_times`, and further business days."""
    is_excluded = (
        rows.is_observed & ~rows.mask_history(cutoff) & ~frequency.find_steps(rows.times)[1]
    )
    # One special session does not change the frequency, whereas opening at weekends would.
    is_excluded &= len(np.unique(rows.times[is_excluded])) > 1
    observed_times = get_unique_times(rows.times[rows.is_observed & ~is_excluded])
    steps = frequency.find_steps(observed_times)[0]
    _check_span(rows, frequency, steps, len(observed_times) + future_step_count)
    times = np.append(
        observed_times, np.unique(covariate_times[covariate_times > observed_times[-1]])
    )
    future_times = _list_business_days(frequency, times[-1:], future_step_count, holiday_code)
    times = np.append(times, future_times)[: len(observed_times) + future_step_count]
    nearest = np.searchsorted(times, rows.times).clip(max=len(times) - 1)
    notes = ["The steps are the dates with a value, so weekends and holidays are not gaps."]
    notes += _describe_weekend_rows(rows, is_excluded)
    gap_index = int(np.argmax(np.diff(steps)))
    if steps[gap_index + 1] - steps[gap_index] > 7:
        gap_start, gap_end = (
            format_time(time, rows.time_zone) for time in observed_times[gap_index : gap_index + 2]
        )
        notes.append(f"{gap_start} is followed by {gap_end}; --season 5 would make that a gap.")
    steps = np.where(times[nearest] == rows.times, nearest, NO_INDEX)
    return TimeAxis(times, len(observed_times), steps, tuple(notes))


def _list_business_days(
    frequency: BusinessDayFrequency, last_time: TimeArray, count: int, holiday_code: str | None
) -> TimeArray:
    """Return at least `count` business days after `last_time` (1,), without holidays."""
    margin = count // 4 + 10  # for the holidays
    times = frequency.get_times(frequency.find_steps(last_time)[0] + np.arange(count + margin))
    times = times[times > last_time[0]]
    if holiday_code:
        times = times[~np.isin(times.astype("M8[D]"), get_holiday_dates(holiday_code, times))]
    return np.asarray(times)
