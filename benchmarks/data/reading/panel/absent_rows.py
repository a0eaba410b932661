"""Steps without a row: missing values, or zeros that a table of transactions omits."""

import numpy as np

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.calendars.frequency import BusinessDayFrequency, FixedFrequency, Frequency
from benchmarks.data.calendars.units import DAY, WEEK
from benchmarks.data.reading.panel.observations import Observations
from benchmarks.data.reading.panel.time_axis import NO_INDEX, TimeAxis, pivot_to_panel
from benchmarks.data.series_names import format_id_suffix
from benchmarks.data.time_index import format_time
from benchmarks.errors import InputError
from forecasters.interface import FloatArray

MAX_ABSENT_FRACTION = 0.1  # public holidays remove up to 8% of weekdays
MIN_ABSENT_RUN_COUNT = 4  # after each series' first run, which may be an outage
MIN_POSITIVE_FRACTION = 0.9  # returns make a few counts negative


def pivot_targets(
    rows: Observations, axis: TimeAxis, aggregation: str | None, options: ReadOptions
) -> FloatArray:
    """Return the (series, time, target) values.

    With --absent-rows zero, a step without a row is 0 from the series' first row on.
    """
    values = pivot_to_panel(rows, axis, rows.values, aggregation)[:, : axis.length]
    if options.absent_rows != "zero":
        return values
    is_on_axis = (axis.steps != NO_INDEX) & (axis.steps < axis.length)
    has_row = np.zeros(values.shape[:2], dtype=bool)
    has_row[rows.series[is_on_axis], axis.steps[is_on_axis]] = True
    is_absent = np.logical_or.accumulate(has_row, axis=1) & ~has_row
    return np.where(is_absent[..., None], 0.0, values)


def check_absent_rows(rows: Observations, frequency: Frequency, options: ReadOptions) -> None:
    """Raise InputError if absent rows could be either zeros or missing values.

    A step counts as absent only if its series has a row one cycle earlier. That exempts fixed
    schedules, such as two days a week, and most of a long outage.
    """
    is_summed = options.duplicates == "sum"
    if options.absent_rows or not any(_omits_zeros(values, is_summed) for values in rows.values.T):
        return
    steps, is_on_grid = frequency.find_steps(rows.times)
    is_used = is_on_grid & (rows.times <= rows.times[rows.is_observed].max())
    is_used &= rows.times >= rows.times[rows.is_observed].min()
    first_step = int(steps[is_used].min())
    steps = steps[is_used] - first_step
    length = int(steps.max()) + 1
    # Sorted keys, since a (series, time) mask may be far larger than the table. The stride keeps
    # a key plus a lag within its series.
    stride = 2 * length
    keys = np.unique(rows.series[is_used] * stride + steps)
    is_last = np.diff(keys // stride, append=-1) != 0
    last_keys = keys[is_last][np.cumsum(is_last) - is_last]  # (key,): that of the same series
    lags = [lag for lag in _get_cycle_lengths(frequency) if 2 * lag <= length] or [1]
    for lag in lags:
        expected_keys = keys[keys + lag <= last_keys] + lag
        dropped_keys = expected_keys[keys[np.searchsorted(keys, expected_keys)] != expected_keys]
        is_run_start = (np.diff(dropped_keys, prepend=-1) > 1) & (dropped_keys % stride > lag)
        run_counts = np.bincount(dropped_keys[is_run_start] // stride)
        has_few_runs = (run_counts - 1).clip(min=0).sum() < MIN_ABSENT_RUN_COUNT
        if has_few_runs or len(dropped_keys) <= MAX_ABSENT_FRACTION * len(expected_keys):
            return
    absent_counts = np.where(is_last[:-1], 0, np.diff(keys) - 1)  # after each key
    absent_count = int(absent_counts.sum())
    series, step = divmod(keys[np.argmax(absent_counts > 0)] + 1, stride)
    example = format_time(frequency.get_times(np.array([first_step + step]))[0], rows.time_zone)
    example += format_id_suffix(rows.ids, int(series))
    raise InputError(
        f"{rows.table.name} has no row for {absent_count:,} of {len(keys) + absent_count:,} steps, "
        f"such as {example}, and no value is 0, so absent rows may be zeros or missing values. "
        "Add --absent-rows zero|missing."
    )


def _omits_zeros(values: FloatArray, is_summed: bool) -> bool:
    """Return whether `values` are counts or summed amounts, none of which is 0."""
    values = values[~np.isnan(values)]
    if not values.all() or (values > 0).mean() < MIN_POSITIVE_FRACTION:
        return False
    return is_summed or np.array_equal(values, values.round())


def _get_cycle_lengths(frequency: Frequency) -> list[int]:
    """Return the periods, in steps, with which a fixed schedule of rows may repeat."""
    if isinstance(frequency, BusinessDayFrequency):
        return [10]
    if isinstance(frequency, FixedFrequency) and frequency.is_dated and frequency.step < WEEK:
        return [cycle // frequency.step for cycle in (DAY, 2 * WEEK) if cycle > frequency.step]
    return [12]
