"""Select the frequency and the seasons from the rows up to a cutoff."""

import math
from dataclasses import replace

import numpy as np

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.calendars.frequency import (
    BusinessDayFrequency,
    FixedFrequency,
    Frequency,
    MonthlyFrequency,
    get_unique_times,
    select_seasons,
)
from benchmarks.data.calendars.frequency_inference import add_rule_holidays, infer_frequency
from benchmarks.data.calendars.units import DAY
from benchmarks.data.calendars.weekday_season import WEEKDAY_COUNT, has_weekday_season
from benchmarks.data.reading.panel.absent_rows import pivot_targets
from benchmarks.data.reading.panel.cutoff import Cutoff
from benchmarks.data.reading.panel.observations import Observations
from benchmarks.data.reading.panel.time_axis import AxisConfig, build_axis
from benchmarks.data.time_index import format_time
from benchmarks.errors import InputError
from forecasters.interface import BoolArray

MAX_WEEKDAY_TEST_SIZE = 10_000_000  # series × steps; a larger panel is tested on a sample of series


def select_axis_config(rows: Observations, options: ReadOptions, cutoff: Cutoff) -> AxisConfig:
    is_history = rows.mask_history(cutoff)
    frequency = _infer_history_frequency(rows, is_history)
    if isinstance(frequency, BusinessDayFrequency) and 7 in (options.season or ()):
        frequency = FixedFrequency(frequency.get_times(np.zeros(1, dtype=np.int64))[0], DAY)
    if isinstance(frequency, MonthlyFrequency) and options.holidays:
        unique_times = get_unique_times(rows.times[is_history])
        frequency = add_rule_holidays(frequency, unique_times, options.holidays)
    seasons = select_seasons(options.season, frequency.seasons)
    if not isinstance(frequency, BusinessDayFrequency) or seasons:
        return AxisConfig(frequency, seasons)
    if options.season is None and _detect_weekday_season(rows, frequency, options, cutoff):
        note = "The history has a weekday pattern, so the season is 5; --season 1 removes it."
        return AxisConfig(frequency, (float(WEEKDAY_COUNT),), notes=(note,))
    return AxisConfig(frequency, (), skips_closed_days=options.absent_rows != "zero")


def check_frequency_change(
    rows: Observations,
    history_config: AxisConfig,
    overall_config: AxisConfig,
    cutoff: Cutoff,
    options: ReadOptions,
) -> None:
    """Raise InputError if the rows after `cutoff` are more frequent than the history's steps."""
    frequency = history_config.frequency
    if frequency.label == overall_config.frequency.label or isinstance(
        frequency, BusinessDayFrequency
    ):
        return
    times = rows.times[rows.is_observed]
    steps, is_on_grid = frequency.find_steps(times)
    has_collisions = len(np.unique(steps)) < len(
        np.unique(overall_config.frequency.find_steps(times)[0])
    )
    if not is_on_grid.all() or (has_collisions and options.duplicates is None):
        raise InputError(
            f"The frequency of {rows.table.name} changes: it is {frequency.label} up to the "
            f"first origin, {format_time(np.asarray(cutoff), rows.time_zone)}, but "
            f"{overall_config.frequency.label} overall. Use --start to exclude the earlier rows, "
            "or set a later --first-origin."
        )


def _infer_history_frequency(rows: Observations, is_history: BoolArray) -> Frequency:
    is_observed = rows.is_observed & is_history
    observed_times = rows.times[is_observed]
    if observed_times.min() == observed_times.max():
        raise InputError(
            f"{rows.table.name} has values at one time only, "
            f"{format_time(observed_times[0], rows.time_zone)}. A series needs several; "
            "check --time."
        )
    frequency = infer_frequency(rows.series[is_history], rows.times[is_history])
    # A file may list every day and leave the weekends empty.
    is_daily = (
        isinstance(frequency, FixedFrequency) and frequency.is_dated and frequency.step == DAY
    )
    if is_daily and len(observed_times) < is_history.sum():
        observed_frequency = infer_frequency(rows.series[is_observed], observed_times)
        if isinstance(observed_frequency, BusinessDayFrequency):
            return observed_frequency
    return frequency


def _detect_weekday_season(
    rows: Observations, frequency: BusinessDayFrequency, options: ReadOptions, cutoff: Cutoff
) -> bool:
    axis = build_axis(rows, AxisConfig(frequency, ()), options)
    step_count = axis.count_history_steps(cutoff)
    if len(rows.ids) * step_count > MAX_WEEKDAY_TEST_SIZE:
        series = np.flatnonzero(rows.mask_series(rows.mask_history(cutoff)))
        stride = math.ceil(len(series) * step_count / MAX_WEEKDAY_TEST_SIZE)
        is_sampled = np.isin(np.arange(len(rows.ids)), series[::stride])
        axis = replace(axis, steps=axis.steps[is_sampled[rows.series]])
        rows = rows.filter_series(is_sampled)
    values = pivot_targets(rows, axis, options.duplicates, options)
    return has_weekday_season(values[:, :step_count])
