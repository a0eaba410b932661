"""Infer the frequency of a set of timestamps."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.data.calendars.frequency import (
    BusinessDayFrequency,
    FixedFrequency,
    Frequency,
    MonthlyFrequency,
    get_unique_times,
    get_weekdays,
    shift_times,
)
from benchmarks.data.calendars.units import DAY, HOUR, MINUTE, WEEK
from forecasters.interface import IntArray, TimeArray

ROUND_STEPS = np.array([*(minutes * MINUTE for minutes in (1, 2, 5, 10, 15, 30)), HOUR, 6 * HOUR])
BUSINESS_WEEKMASKS = ("1111100", "1111001")  # Monday to Friday, and Sunday to Thursday
MIN_RULE_GAIN = 2  # the additional dates that a weekday rule must match, unless it matches all


def find_mode(numbers: IntArray) -> int:
    values, counts = np.unique(numbers, return_counts=True)
    return int(values[np.argmax(counts)])


def compute_intervals(series: IntArray, times: TimeArray) -> IntArray:
    """Return the positive intervals within each series, or across series if there are none."""
    order = np.lexsort((times, series))
    intervals = np.diff(times[order]).astype(np.int64)[np.diff(series[order]) == 0]
    return (
        intervals[intervals > 0]
        if intervals.any()
        else np.diff(get_unique_times(times)).astype(np.int64)
    )


def has_irregular_time_of_day(series: IntArray, times: TimeArray) -> bool:
    """Return whether the times are dates with an incidental, varying time of day."""
    if times.dtype.kind != "M" or np.ptp(times.astype(np.int64) % DAY) == 0:
        return False
    intervals = compute_intervals(series, times)
    is_regular = intervals.min() % DAY and not (intervals % intervals.min()).any()
    return bool(np.median(intervals) > 20 * HOUR and not is_regular)


def truncate_to_dates(times: TimeArray) -> TimeArray:
    """Truncate `times` to midnight. European midnights in UTC map to the local date."""
    is_midnight = np.isin(times.astype(np.int64) % DAY, (0, 22 * HOUR, 23 * HOUR)).all()
    local_times = shift_times(times, 2 * HOUR) if is_midnight else times
    return local_times.astype("M8[D]").astype("M8[s]")


def infer_frequency(series: IntArray, times: TimeArray) -> Frequency:
    """Infer the frequency of `times`, which must have at least two unique values."""
    intervals, unique_times = compute_intervals(series, times), get_unique_times(times)
    if times.dtype.kind != "M":
        return _build_fixed_frequency(unique_times, _infer_step(intervals))
    if _is_monthly(intervals, unique_times):
        return _infer_monthly_frequency(series, times, unique_times)
    step = _infer_step(intervals)
    if step == DAY and (weekmask := _infer_weekmask(unique_times)) in BUSINESS_WEEKMASKS:
        anchor = np.busday_offset(unique_times[0].astype("M8[D]"), 0, "forward", weekmask=weekmask)
        return BusinessDayFrequency(anchor, weekmask, _infer_time_of_day(unique_times))
    return _build_fixed_frequency(
        unique_times, step if step >= DAY else _round_step(step, intervals)
    )


def _infer_step(intervals: IntArray) -> int:
    """Return the modal interval or, if many rows are absent, its smallest frequent divisor."""
    lengths, counts = np.unique(intervals, return_counts=True)
    mode = lengths[np.argmax(counts)]
    divisors = lengths[(mode % lengths == 0) & (counts >= max(2, 0.1 * len(intervals)))]
    step = divisors[0] if divisors.size and counts.max() < 0.7 * len(intervals) else mode
    # Irregular intervals of whole days, as in intermittent sales, indicate daily data.
    is_daily = np.gcd.reduce(lengths) == DAY and step != WEEK and (step < WEEK or lengths[0] == DAY)
    return DAY if is_daily else int(step)


def _round_step(step: int, intervals: IntArray) -> int:
    """Return the round step around which the intervals jitter, or else `step`."""
    if not (intervals % step).any():
        return step
    nearby_steps = ROUND_STEPS[np.abs(ROUND_STEPS - np.median(intervals)) <= 0.05 * ROUND_STEPS]
    return int(nearby_steps[0]) if nearby_steps.size else step


def _build_fixed_frequency(unique_times: TimeArray, step: int) -> FixedFrequency:
    phases = (unique_times - unique_times[0]).astype(np.int64) % step
    frequency = FixedFrequency(shift_times(unique_times[0], find_mode(phases)), step)
    if unique_times.dtype.kind == "M" and step < DAY and (phases != find_mode(phases)).mean() > 0.5:
        from_midnight = FixedFrequency(unique_times[0].astype("M8[D]").astype("M8[s]"), step)
        return from_midnight if from_midnight.find_steps(unique_times)[1].all() else frequency
    return frequency


def _is_monthly(intervals: IntArray, unique_times: TimeArray) -> bool:
    if np.quantile(intervals, 0.25) < 27 * DAY:
        return False
    # A fixed step of 28 or 30 days is not monthly: its day of the month drifts.
    return bool((intervals % intervals.min()).any() or np.ptp(get_day_of_month(unique_times)) == 0)


def _infer_monthly_frequency(
    series: IntArray, times: TimeArray, unique_times: TimeArray
) -> MonthlyFrequency:
    months = np.unique(unique_times.astype("M8[M]"))
    intervals = compute_intervals(series, times.astype("M8[M]"))
    step = _infer_step(intervals) if intervals.size else 1
    anchor = shift_times(months[0], find_mode((months - months[0]).astype(np.int64) % step))
    frequency = MonthlyFrequency(
        anchor, step, find_mode(get_day_of_month(unique_times)), _infer_time_of_day(unique_times)
    )
    return _select_day_rule(frequency, unique_times)


def _select_day_rule(frequency: MonthlyFrequency, unique_times: TimeArray) -> MonthlyFrequency:
    """Return the rule for the day of the month that matches the most `unique_times`."""
    steps, days = frequency.find_steps(unique_times)[0], unique_times.astype("M8[D]")
    count_mismatches = partial(_count_mismatches, steps=steps, days=days)
    if not (mismatch_count := count_mismatches(frequency)):
        return frequency
    best_rule = min(_iter_day_rules(frequency, days), key=count_mismatches)
    is_better = count_mismatches(best_rule) <= max(mismatch_count - MIN_RULE_GAIN, 0)
    return best_rule if is_better else frequency


def add_rule_holidays(
    frequency: MonthlyFrequency, unique_times: TimeArray, holiday_code: str
) -> MonthlyFrequency:
    """Make a business-day rule skip holidays, unless that matches fewer `unique_times`."""
    if frequency.weekmask not in BUSINESS_WEEKMASKS:
        return frequency
    steps, days = frequency.find_steps(unique_times)[0], unique_times.astype("M8[D]")
    rules = (replace(frequency, holiday_code=holiday_code), frequency)
    return min(rules, key=partial(_count_mismatches, steps=steps, days=days))


def _count_mismatches(rule: MonthlyFrequency, steps: IntArray, days: TimeArray) -> int:
    return int(np.count_nonzero(rule.get_times(steps).astype("M8[D]") != days))


def _iter_day_rules(frequency: MonthlyFrequency, days: TimeArray) -> Iterator[MonthlyFrequency]:
    """Yield a day that rolls off weekends, the nth business day, and the nth given weekday."""
    weekday = find_mode(get_weekdays(days))
    single_day_mask = "".join("1" if index == weekday else "0" for index in range(7))
    for weekmask in (*BUSINESS_WEEKMASKS, single_day_mask):
        for day in dict.fromkeys([31, 1, frequency.day, *get_day_of_month(days).tolist()]):
            yield replace(frequency, day=day, weekmask=weekmask, roll="modifiedpreceding")
            yield replace(frequency, day=day, weekmask=weekmask, roll="modifiedfollowing")
            if day in (1, 31):
                for count in range(1, 4 if weekmask == single_day_mask else 10):
                    offset = count if day == 1 else -count
                    yield replace(frequency, day=day, weekmask=weekmask, offset=offset)


def get_day_of_month(times: TimeArray) -> IntArray:
    """Return the day of the month from 1, with 31 for the last day of any month."""
    days, months = times.astype("M8[D]"), times.astype("M8[M]")
    is_last = shift_times(days, 1).astype("M8[M]") != months
    return np.where(is_last, 31, (days - months).astype(np.int64) + 1)


def _infer_time_of_day(unique_times: TimeArray) -> int:
    return find_mode(unique_times.astype(np.int64) % DAY)


def _infer_weekmask(unique_times: TimeArray) -> str:
    days = unique_times.astype("M8[D]")
    counts = np.bincount(get_weekdays(days), minlength=7)
    is_open = (counts > 0.1 * counts.max()) | (counts.max() < 2)
    # A weekday with rows in three of the last four weeks has opened recently.
    recent_days = np.unique(days[days > shift_times(days[-1], -28)])
    is_open |= np.bincount(get_weekdays(recent_days), minlength=7) >= 3
    return "".join(map(str, is_open.astype(int)))
