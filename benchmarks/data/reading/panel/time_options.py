"""Parse the value of an option that is a time, such as --start, --end or --first-origin."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa

from benchmarks.data.calendars.time_zones import TimeZone
from benchmarks.data.dataset import Dataset
from benchmarks.data.reading.parsing.dates import FIELD_ORDERS, tokenize_date
from benchmarks.data.reading.parsing.time_columns import read_times
from benchmarks.data.reading.table import RawTable, quote_cell, to_trimmed_text
from benchmarks.data.time_index import find_time_indices, format_time, get_time_zone
from benchmarks.errors import InputError
from forecasters.interface import BoolArray, TimeArray

type Period = tuple[Literal["Y", "M", "D"], int]  # a NumPy unit and a count

# By the finest field of a date, so in ascending length.
PERIOD_BY_FIELD: dict[str, Period] = {"d": ("D", 1), "w": ("D", 7), "m": ("M", 1), "q": ("M", 3)}


def parse_time_option(
    text: str, axis: TimeArray, flag: str, time_zone: TimeZone | None
) -> TimeArray:
    """Parse the value of `flag` as a scalar like those of `axis`. Without an offset it is local."""
    table = RawTable(
        flag, {flag: to_trimmed_text(pa.array([text]))}, line_numbers=np.zeros(1, dtype=np.int64)
    )
    example = format_time(axis[0], time_zone)
    parse_error = InputError(f"{flag} {quote_cell(text)} is not a time such as {example}.")
    try:
        # Dates get no reference times, so an ambiguous 01/02/2020 is always rejected.
        timestamps = read_times(table, (flag,), None, None if axis.dtype.kind == "M" else axis)
    except InputError as error:
        raise parse_error from error
    if timestamps.local.dtype != axis.dtype:
        raise parse_error
    if time_zone is None or timestamps.offsets is not None:
        return np.asarray(timestamps.get_times(utc=time_zone is not None)[0])
    (earliest,), (latest,) = time_zone.convert_to_utc(timestamps.local)
    if np.isnat(earliest):
        raise InputError(f"{flag} {text} does not exist in local time: a DST transition skips it.")
    if earliest != latest:
        choices = " or ".join(format_time(time, time_zone) for time in (earliest, latest))
        raise InputError(f"{flag} {text} occurs twice in local time. Write {choices}.")
    return np.asarray(earliest)


def mask_after_end(text: str, times: TimeArray, time_zone: TimeZone | None) -> BoolArray:
    """Return whether each of `times` is after `text`, the value of --end.

    A value without a time of day includes its whole day, week, month, quarter or year.
    """
    end = parse_time_option(text, times, "--end", time_zone)
    period = _infer_period(text) if times.dtype.kind == "M" else None
    if period is None:
        return np.asarray(times > end)
    if time_zone is not None:
        times, end = time_zone.convert_to_local(times), time_zone.convert_to_local(end[None])[0]
    unit, count = period
    return np.asarray(times >= end.astype(f"M8[{unit}]") + np.timedelta64(count, unit))


def _infer_period(text: str) -> Period | None:
    """Return the length of the period that `text` names, or None if it is an instant."""
    shape, _ = tokenize_date(re.sub(r"^(\d{4})(\d\d)$", r"\1-\2", text.strip()))
    if shape == "Y":
        return "Y", 1
    if ":" in text or shape not in FIELD_ORDERS:
        return None
    fields = FIELD_ORDERS[shape][0]
    return next(period for field, period in PERIOD_BY_FIELD.items() if field in fields)


def resolve_time_index(text: str, dataset: Dataset, flag: str) -> int:
    """Return the index on the time axis of `text`, which is the value of `flag`."""
    if len(dataset.times) > 1:
        raise InputError(f"{flag} does not apply to {dataset.name}: each series has its own times.")
    axis = dataset.times[0, : dataset.length]
    time_zone = get_time_zone(dataset)
    time = parse_time_option(text, axis, flag, time_zone)
    time_index = int(find_time_indices(time, axis, dataset.frequency))
    if time_index >= 0:
        return time_index
    next_index = int(np.searchsorted(axis, time))
    if 0 < next_index < len(axis):
        previous, following = (
            format_time(axis[index], time_zone) for index in (next_index - 1, next_index)
        )
        advice = f"The nearest are {previous} and {following}."
    else:
        start, end = (format_time(axis[index], time_zone) for index in (0, -1))
        advice = f"It runs from {start} to {end}."
    raise InputError(f"{flag} {text} is not a time in {dataset.name}. {advice}")
