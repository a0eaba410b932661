"""Convert between UTC and local time, for observed timestamps and for the steps around them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from benchmarks.data.calendars.frequency import shift_times
from benchmarks.data.calendars.units import DAY, WEEK
from forecasters.interface import IntArray, TimeArray

OFFSET_SAMPLE_SIZE = 50  # DST transitions, and evenly spaced instants, checked per candidate zone
# Data within one DST period matches zones with different rules; these populous ones take priority.
PREFERRED_ZONES = (
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "America/New_York",
    "Australia/Sydney",
    "Europe/Berlin",
    "Europe/London",
    "Pacific/Auckland",
)


@dataclass(frozen=True)
class TimeZone:
    """UTC offsets from the IANA zone `name`, or if it is None, forward-filled from `offsets`."""

    instants: TimeArray  # unique, ascending, in UTC
    offsets: IntArray  # (instant,): seconds to add for local time
    name: str | None = None
    notes: tuple[str, ...] = ()

    def get_offsets(self, times: TimeArray) -> IntArray:
        if self.name is not None:
            return _get_iana_offsets(self.name, times)
        previous = np.searchsorted(self.instants, times, side="right") - 1
        return np.asarray(self.offsets[previous.clip(min=0)])

    def convert_to_local(self, times: TimeArray) -> TimeArray:
        return shift_times(times, self.get_offsets(times))

    def convert_to_utc(self, local_times: TimeArray) -> tuple[TimeArray, TimeArray]:
        """Return the earliest and the latest instant of each local time; NaT if DST skips it."""
        candidates = []
        for shift in (-DAY, DAY):
            times = shift_times(local_times, -self.get_offsets(shift_times(local_times, shift)))
            is_valid = self.convert_to_local(times) == local_times
            candidates.append(np.where(is_valid, times, np.datetime64("NaT", "s")))
        return np.fmin(*candidates), np.fmax(*candidates)


@dataclass(frozen=True)
class PanelTimeZones:
    zones: tuple[TimeZone, ...]  # by descending row count; the time axis follows the first
    zone_indices: IntArray  # (series,): indices into `zones`


def infer_time_zones(
    series_indices: IntArray, times: TimeArray, offsets: IntArray, declared_name: str | None
) -> PanelTimeZones:
    """Return one zone, unless two series have different UTC offsets at the same instant.

    `series_indices`, `times` and `offsets` have one element per table row.
    """
    rows = pd.DataFrame({"series": series_indices, "time": times, "offset": offsets})
    if not rows.drop_duplicates(["time", "offset"])["time"].duplicated().any():
        zone = _infer_time_zone(times, offsets, declared_name)
        return PanelTimeZones((zone,), np.zeros(series_indices.max() + 1, dtype=np.int64))
    offset_ranges = rows.groupby("series")["offset"].agg(["min", "max"]).to_numpy()
    groups = np.unique(offset_ranges, axis=0, return_inverse=True)[1]
    row_groups = groups[series_indices]
    order = np.argsort(-np.bincount(row_groups), kind="stable")
    zones = tuple(
        _infer_time_zone(times[row_groups == group], offsets[row_groups == group], None)
        for group in order
    )
    return PanelTimeZones(zones, np.argsort(order)[groups])


def _infer_time_zone(times: TimeArray, offsets: IntArray, declared_name: str | None) -> TimeZone:
    instants, indices = np.unique(times, return_index=True)
    offsets = offsets[indices]
    if declared_name is not None:
        return TimeZone(instants, offsets, declared_name)
    if not offsets.any():
        return TimeZone(instants, offsets)
    for name in _rank_matching_zones(instants, offsets):
        if np.array_equal(_get_iana_offsets(name, instants), offsets):
            next_year = shift_times(instants[-1], WEEK * np.arange(53))
            is_fixed = np.ptp(np.append(offsets, _get_iana_offsets(name, next_year))) == 0
            rule = (
                "keep the same UTC offset" if is_fixed else f"follow the matching time zone {name}"
            )
            note = f"Steps without a row are assumed to {rule}."
            return TimeZone(instants, offsets, name, (note,))
    note = "No time zone matches the UTC offsets, so steps without a row keep the previous offset."
    return TimeZone(instants, offsets, notes=(note,))


def _rank_matching_zones(instants: TimeArray, offsets: IntArray) -> list[str]:
    """Return the IANA zones that match a sample of `offsets`.

    Zones with equal offsets over the next year form a group. Groups with one of `PREFERRED_ZONES`
    come first, then larger groups.
    """
    transitions = np.flatnonzero(np.diff(offsets))[-OFFSET_SAMPLE_SIZE:]
    evenly_spaced = np.linspace(0, len(instants) - 1, OFFSET_SAMPLE_SIZE).astype(np.int64)
    indices = np.concatenate([transitions, transitions + 1, evenly_spaced])
    seconds = instants.astype(np.int64)
    sample = list(zip(seconds[indices].tolist(), offsets[indices].tolist(), strict=True))
    next_year = range(int(seconds[-1]), int(seconds[-1]) + 53 * WEEK, WEEK)
    # Names without a "/", such as "Japan", are aliases, which would inflate the group sizes.
    names = sorted(name for name in available_timezones() if "/" in name)
    names_by_rules = defaultdict(list)
    for name in sorted(names, key=lambda name: name not in PREFERRED_ZONES):
        zone = ZoneInfo(name)
        if all(_get_offset(zone, second) == offset for second, offset in sample):
            names_by_rules[tuple(_get_offset(zone, second) for second in next_year)].append(name)
    groups = sorted(
        names_by_rules.values(), key=lambda group: (group[0] not in PREFERRED_ZONES, -len(group))
    )
    return [name for group in groups for name in group]


def _get_offset(zone: ZoneInfo, epoch_seconds: int) -> float | None:
    offset = datetime.fromtimestamp(epoch_seconds, zone).utcoffset()
    return None if offset is None else offset.total_seconds()


def _get_iana_offsets(name: str, times: TimeArray) -> IntArray:
    local_times = pd.DatetimeIndex(times, tz="UTC").tz_convert(ZoneInfo(name)).tz_localize(None)
    return np.asarray((local_times.to_numpy() - times).astype("m8[s]").astype(np.int64))
