"""Keep the memory of a task proportional to its rows, where most of series × steps is empty."""

import numpy as np
import pandas as pd

from benchmarks.config.suite import TaskConfig
from benchmarks.data.calendars.frequency import Frequency, get_unique_times, select_seasons
from benchmarks.data.calendars.frequency_inference import infer_frequency
from benchmarks.data.discontinued import compute_allowed_lag
from benchmarks.data.reading.panel.builder import ParsedPanel
from benchmarks.data.reading.panel.observations import Observations
from benchmarks.data.reading.panel.time_options import parse_time_option
from benchmarks.data.splitting import MAX_DEFAULT_ORIGIN_COUNT
from benchmarks.data.time_index import format_time
from benchmarks.errors import InputError
from forecasters.interface import BoolArray, IntArray

MIN_SPARSE_SIZE = 2_000_000  # series × distinct times; a smaller panel is pivoted whole
MAX_SPARSE_DENSITY = 0.5
MAX_PADDED_SIZE = 10_000_000  # series × steps × targets, unless `MAX_PADDING_RATIO` allows more
MAX_PADDING_RATIO = 10  # series × steps, per row with a value


def compact_panel(panel: ParsedPanel, config: TaskConfig) -> ParsedPanel:
    """Drop the series of a large, sparse panel that ended before any origin of `config`.

    The time axis then starts with the first remaining series. Raise InputError if those are still
    too sparse to be pivoted.
    """
    # Without a horizon there is no origin, external forecasts may name any series, and a series
    # that is filled with zeros never ends.
    if not config.horizon or config.forecasts is not None or config.absent_rows == "zero":
        return panel
    rows = panel.rows
    if len(rows.ids) * len(rows.times) < MIN_SPARSE_SIZE:
        return panel
    size = len(rows.ids) * len(get_unique_times(rows.times[rows.is_observed]))
    if size < MIN_SPARSE_SIZE or rows.is_observed.sum() > MAX_SPARSE_DENSITY * size:
        return panel
    frequency = infer_frequency(rows.series, rows.times)
    steps = frequency.find_steps(rows.times)[0]
    has_ended = _find_ended_series(rows, steps, frequency, config)
    compacted = panel.drop_ended_series(has_ended)
    _check_padding(compacted.rows, steps[~has_ended[rows.series]])
    return compacted


def _find_ended_series(
    rows: Observations, steps: IntArray, frequency: Frequency, config: TaskConfig
) -> BoolArray:
    """Apply the rule of `find_discontinued` to the rows, at the earliest possible origin."""
    horizon = max(config.horizon or ())
    origin = _find_earliest_origin(rows, steps, config, horizon)
    seasons = select_seasons(config.season, frequency.seasons)
    has_ended = np.ones(len(rows.ids), dtype=bool)
    for is_observed in ~np.isnan(rows.values.T):
        table = pd.DataFrame({"series": rows.series[is_observed], "step": steps[is_observed]})
        table = table.sort_values(["series", "step"])
        table["interval"] = table.groupby("series")["step"].diff().fillna(0)
        statistics = table.groupby("series").agg(
            first=("step", "min"), last=("step", "max"), interval=("interval", "max")
        )
        # NaN for a series without this target, which therefore has not ended.
        first, last, interval = statistics.reindex(range(len(rows.ids))).to_numpy().T
        has_ended &= origin - last > compute_allowed_lag(last - first, interval, horizon, seasons)
    return has_ended


def _find_earliest_origin(
    rows: Observations, steps: IntArray, config: TaskConfig, horizon: int
) -> int:
    """Return a step that is no later than the first origin, on a regular or a trading axis."""
    observed_steps = np.unique(steps[rows.is_observed])

    def count_steps_from(text: str, flag: str) -> int:
        time = parse_time_option(text, rows.times, flag, rows.time_zone)
        return len(np.unique(steps[rows.is_observed & (rows.times >= time)]))

    if config.first_origin:
        test_length = count_steps_from(config.first_origin, "--first-origin")
    else:
        origin_count = config.origins or MAX_DEFAULT_ORIGIN_COUNT
        test_length = (origin_count - 1) * (config.step or horizon) + config.gap + horizon
    if config.validation and config.train_end:
        test_length = count_steps_from(config.train_end, "--train-end")
    elif config.validation:
        test_length *= 2
    return int(observed_steps[max(len(observed_steps) - 1 - test_length, 0)])


def _check_padding(rows: Observations, steps: IntArray) -> None:
    length = int(np.ptp(steps[rows.is_observed])) + 1
    size, row_count = len(rows.ids) * length, int(rows.is_observed.sum())
    if size * rows.values.shape[1] > MAX_PADDED_SIZE and size > MAX_PADDING_RATIO * row_count:
        start = format_time(rows.times[rows.is_observed].min(), rows.time_zone)
        raise InputError(
            f"The {len(rows.ids):,} active series of {rows.table.name} span {length:,} steps from "
            f"{start}, and only {row_count / size:.1%} of those steps have a value. Above "
            f"{MAX_PADDED_SIZE:,} values, the minimum is {1 / MAX_PADDING_RATIO:.0%}. Exclude the "
            "early rows with --start, or run the long series separately."
        )
