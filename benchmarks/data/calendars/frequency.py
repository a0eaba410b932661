"""Frequencies, which map integer steps to times and times to their nearest steps.

`find_steps` also returns whether each time is on the grid, within a tolerance.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from benchmarks.data.calendars.holiday_dates import get_holiday_dates
from benchmarks.data.calendars.units import DAY, HOUR, MINUTE, WEEK, YEAR
from forecasters.interface import BoolArray, IntArray, TimeArray

UNIT_LABELS = {  # seconds per unit: (plural, label for a step of one unit)
    WEEK: ("weeks", "weekly"),
    DAY: ("days", "daily"),
    HOUR: ("hours", "hourly"),
    MINUTE: ("minutes", "every minute"),
    1: ("seconds", "every second"),
}
EVERY_DAY = "1111111"
NO_DATES = np.array([], dtype="M8[D]")
MONTHLY_LABELS = {1: "monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"}


@dataclass(frozen=True)
class FixedFrequency:
    """A constant `step`: in seconds, or in step numbers if `anchor` is an integer."""

    anchor: TimeArray  # a scalar
    step: int

    @property
    def is_dated(self) -> bool:
        return self.anchor.dtype.kind == "M"

    @property
    def label(self) -> str:
        if not self.is_dated:
            return "numbered steps"
        unit = next(unit for unit in UNIT_LABELS if self.step % unit == 0)
        plural, unit_label = UNIT_LABELS[unit]
        return unit_label if self.step == unit else f"every {self.step // unit} {plural}"

    @property
    def seasons(self) -> tuple[float, ...]:
        if not self.is_dated:
            return ()
        cycles = (HOUR, DAY, WEEK) if self.step < MINUTE else (DAY, WEEK, YEAR)
        periods = [cycle for cycle in cycles if cycle % self.step == 0 or cycle == YEAR]
        return tuple(round(cycle / self.step, 2) for cycle in periods if cycle >= 2 * self.step)

    def get_times(self, steps: IntArray) -> TimeArray:
        return shift_times(self.anchor, steps * self.step)

    def find_steps(self, times: TimeArray) -> tuple[IntArray, BoolArray]:
        elapsed = (times - self.anchor).astype(np.int64)
        steps = (elapsed + self.step // 2) // self.step
        return steps, np.abs(elapsed - steps * self.step) <= self._tolerance

    @property
    def _tolerance(self) -> int:
        if not self.is_dated:
            return 0
        # A holiday shifts a weekly timestamp by days; a logger's timestamps jitter by seconds.
        return 3 * DAY if self.step == WEEK else min(self.step // 10, DAY - 1)


@dataclass(frozen=True)
class MonthlyFrequency:
    """One step every `step` months, on a day of the month that a rule selects."""

    anchor: TimeArray  # a scalar month
    step: int
    day: int  # from 1; 31 means the last day of any month
    time_of_day: int = 0  # in seconds
    # As in np.busday_offset: `day` rolls to a day of `weekmask`, then moves by `offset` of them.
    weekmask: str = EVERY_DAY
    roll: Literal["modifiedpreceding", "modifiedfollowing"] = "modifiedpreceding"
    offset: int = 0
    holiday_code: str | None = None  # the calendar whose holidays are not business days

    @property
    def label(self) -> str:
        return MONTHLY_LABELS.get(self.step, f"every {self.step} months")

    @property
    def seasons(self) -> tuple[float, ...]:
        return (12 / self.step,) if self.step <= 6 and 12 % self.step == 0 else ()

    def get_times(self, steps: IntArray) -> TimeArray:
        months = shift_times(self.anchor, steps * self.step)
        last_days = shift_times(shift_times(months, 1).astype("M8[D]"), -1)
        days = np.minimum(shift_times(months.astype("M8[D]"), self.day - 1), last_days)
        holidays = get_holiday_dates(self.holiday_code, days) if self.holiday_code else NO_DATES
        days = np.busday_offset(days, self.offset, self.roll, self.weekmask, holidays)
        return shift_times(days.astype("M8[s]"), self.time_of_day)

    def find_steps(self, times: TimeArray) -> tuple[IntArray, BoolArray]:
        steps, remainders = np.divmod(
            (times.astype("M8[M]") - self.anchor).astype(np.int64), self.step
        )
        return steps, remainders == 0


@dataclass(frozen=True)
class BusinessDayFrequency:
    """One step on each weekday of `weekmask`."""

    anchor: TimeArray  # a scalar business day
    weekmask: str  # from Monday, as in "1111100"
    time_of_day: int = 0  # in seconds

    label = "trading days"
    seasons = ()

    def get_times(self, steps: IntArray) -> TimeArray:
        days = np.busday_offset(self.anchor, steps, weekmask=self.weekmask)
        return shift_times(days.astype("M8[s]"), self.time_of_day)

    def find_steps(self, times: TimeArray) -> tuple[IntArray, BoolArray]:
        days = times.astype("M8[D]")
        start = min(days.min(), self.anchor)  # busday_count includes other end points if reversed
        counts = np.busday_count(start, np.append(days, self.anchor), weekmask=self.weekmask)
        return counts[:-1] - counts[-1], np.is_busday(days, weekmask=self.weekmask)


type Frequency = FixedFrequency | MonthlyFrequency | BusinessDayFrequency


def shift_times(times: TimeArray, offsets: IntArray | int) -> TimeArray:
    """Add `offsets` in the unit of the dtype of `times`: months, days, seconds or steps."""
    return (times.astype(np.int64) + offsets).astype(times.dtype)


def get_unique_times(times: TimeArray) -> TimeArray:
    """Return the sorted unique times. `return_counts` makes NumPy sort, which is faster here."""
    return np.unique(times, return_counts=True)[0]


def get_weekdays(times: TimeArray) -> IntArray:
    """Return the weekday of each time, from 0 for Monday."""
    return (times.astype("M8[D]").astype(np.int64) + 3) % 7  # 1970 began on a Thursday


def select_seasons(
    requested: tuple[float, ...] | None, default: tuple[float, ...]
) -> tuple[float, ...]:
    """Return the season lengths above 1 in ascending order: `requested`, or else `default`."""
    seasons = default if requested is None else requested
    return tuple(sorted({float(season) for season in seasons if season > 1}))
