"""Format timestamps, and find them on a time axis."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.data.calendars.frequency import Frequency, MonthlyFrequency, shift_times
from benchmarks.data.calendars.time_zones import TimeZone
from benchmarks.data.calendars.units import MINUTE
from benchmarks.data.dataset import Dataset
from forecasters.interface import IntArray, TimeArray


def format_iso_times(times: TimeArray) -> NDArray[np.str_]:
    """Format `times` in ISO 8601, as dates if all are at midnight. Step numbers stay numbers."""
    if times.dtype.kind != "M":
        return times.astype(str)
    days = times.astype("datetime64[D]")
    return np.datetime_as_string(days if (days == times).all() else times.astype("datetime64[s]"))


def format_time(time: TimeArray, time_zone: TimeZone | None = None) -> str:
    """Format one time for a message: in local time with its UTC offset, if there is a zone."""
    times = np.atleast_1d(time)
    if time_zone is None:
        labels = format_iso_times(times)
    else:
        labels = format_with_offsets(times, time_zone.get_offsets(times))
    return str(labels[0]).replace("T", " ")


def format_with_offsets(times: TimeArray, offsets: IntArray) -> NDArray[np.str_]:
    """Format UTC `times` as ISO 8601 local times with their `offsets`, which are in seconds."""
    codes, unique_minutes = pd.factorize(offsets // MINUTE)
    suffixes = np.array(
        [
            f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
            for minutes in unique_minutes
        ]
    )
    local_times = np.datetime_as_string(shift_times(times, offsets), unit="s")
    return np.asarray(np.strings.add(local_times, suffixes[codes]))


def get_time_zone(dataset: Dataset) -> TimeZone | None:
    offsets = dataset.utc_offsets
    return None if offsets is None else TimeZone(dataset.times[0], offsets)


def find_time_indices(times: TimeArray, axis: TimeArray, frequency: Frequency) -> IntArray:
    """Return the index of each time in `axis`, or -1. Monthly times match on the month alone."""
    if isinstance(frequency, MonthlyFrequency) and times.dtype.kind == "M":
        times, axis = times.astype("M8[M]"), axis.astype("M8[M]")
    nearest = np.searchsorted(axis, times).clip(max=len(axis) - 1)
    return np.where(axis[nearest] == times, nearest, -1)
