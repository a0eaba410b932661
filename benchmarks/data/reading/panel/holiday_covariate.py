"""Add public holidays as a known-future covariate."""

from dataclasses import replace

import numpy as np

from benchmarks.data.calendars.frequency import MonthlyFrequency, shift_times
from benchmarks.data.calendars.holiday_dates import get_holiday_dates
from benchmarks.data.calendars.time_zones import PanelTimeZones
from benchmarks.data.calendars.week_labels import infer_week_end
from benchmarks.data.dataset import Dataset
from benchmarks.data.time_index import format_time
from forecasters.interface import FloatArray, TimeArray


def add_holidays(
    dataset: Dataset,
    code: str,
    *,
    history_length: int,
    time_columns: tuple[str, ...],
    time_zones: PanelTimeZones | None,
    skips_closed_days: bool,
) -> Dataset:
    """Append the number of holidays in the local days of each step to `dataset.known`."""
    times = dataset.local_times[0]
    dates = get_holiday_dates(code, times)
    days = times.astype("M8[D]")
    step_days = max(1, int(np.median(np.diff(days[:history_length]).astype(np.int64))))
    notes = []
    if skips_closed_days:  # a holiday is not a step, so the next step counts it
        counts = _count_between(
            dates, np.append(days[0], shift_times(days[:-1], 1)), shift_times(days, 1)
        )
        if (open_holidays := np.intersect1d(days[: dataset.length], dates)).size:
            notes.append(
                f"There are values on {open_holidays.size:,} of the holidays of {code}, such as "
                f"{format_time(open_holidays[-1])}. For an exchange, use its calendar: "
                "--holidays NYSE."
            )
    elif isinstance(dataset.frequency, MonthlyFrequency):
        counts = _count_in_periods(code, days, *_get_month_bounds(days, history_length))
    elif step_days > 1 and not dataset.is_business_daily:
        counts_if_start = _count_in_periods(code, days, days, shift_times(days, step_days))
        counts_if_end = _count_in_periods(
            code, days, shift_times(days, 1 - step_days), shift_times(days, 1)
        )
        history = dataset.values[:, :history_length]
        is_end, evidence = infer_week_end(
            time_columns, days, history, counts_if_start, counts_if_end
        )
        counts = counts_if_end if is_end else counts_if_start
        notes.append(
            f"For --holidays, each date {'ends' if is_end else 'starts'} its "
            f"{'week' if step_days == 7 else f'{step_days} days'}, as inferred from {evidence}."
        )
    elif time_zones is not None:
        local_times = np.stack(
            [zone.convert_to_local(dataset.times[0]) for zone in time_zones.zones]
        )
        counts = np.isin(local_times.astype("M8[D]"), dates)[time_zones.zone_indices].astype(float)
    else:
        counts = np.isin(days, dates).astype(float)
    covariate = np.broadcast_to(counts[..., None], (*dataset.known.shape[:2], 1))
    return replace(
        dataset,
        known=np.concatenate([dataset.known, covariate], axis=2),
        known_names=(*dataset.known_names, f"holidays ({code})"),
        known_labels=(*dataset.known_labels, f"holidays ({code})"),
        notes=(*dataset.notes, *notes),
    )


def _get_month_bounds(days: TimeArray, history_length: int) -> tuple[TimeArray, TimeArray]:
    months = days.astype("M8[M]")
    step = months[1] - months[0]
    # A date late in its month ends its period.
    is_end = (days - months)[:history_length].astype(np.int64).min() > 20
    starts = shift_times(months, 1) - step if is_end else months
    return starts.astype("M8[D]"), (starts + step).astype("M8[D]")


def _count_in_periods(
    code: str, days: TimeArray, starts: TimeArray, stops: TimeArray
) -> FloatArray:
    """Count the holidays per period. A holiday and its substitute in one period count once."""
    dates = get_holiday_dates(code, days)
    is_substitute = ~np.isin(dates, get_holiday_dates(code, days, observed=False))
    return np.maximum(
        _count_between(dates[~is_substitute], starts, stops),
        _count_between(dates[is_substitute], starts, stops),
    )


def _count_between(dates: TimeArray, starts: TimeArray, stops: TimeArray) -> FloatArray:
    return np.asarray(np.searchsorted(dates, stops) - np.searchsorted(dates, starts), dtype=float)
