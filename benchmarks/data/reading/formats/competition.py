"""Convert a competition's series, which differ in length and start, to an end-aligned dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.calendars.frequency import (
    FixedFrequency,
    Frequency,
    MonthlyFrequency,
    select_seasons,
)
from benchmarks.data.calendars.frequency_inference import get_day_of_month
from benchmarks.data.calendars.units import DAY, HOUR, MINUTE, WEEK
from benchmarks.data.dataset import Dataset
from benchmarks.data.reading.limits import check_limit
from benchmarks.errors import InputError
from forecasters.interface import FloatArray, TimeArray

MONTHS_PER_STEP = {"yearly": 12, "quarterly": 3, "monthly": 1}
SECONDS_PER_STEP = {
    "weekly": WEEK,
    "daily": DAY,
    "hourly": HOUR,
    "half_hourly": 30 * MINUTE,
    "15_minutes": 15 * MINUTE,
    "10_minutes": 10 * MINUTE,
    "minutely": MINUTE,
    "4_seconds": 4,
}
FREQUENCY_NAMES = (*MONTHS_PER_STEP, *SECONDS_PER_STEP)
SUPPORTED_OPTIONS = ("season", "encoding")
COMPETITION_TARGET = "value"
END_ALIGNMENT_NOTE = "Each series is split relative to its own end, as in a competition."


@dataclass(frozen=True)
class RawSeries:
    id: str
    values: FloatArray
    start: TimeArray | None = None  # a scalar


@dataclass(frozen=True)
class CompetitionData:
    name: str
    panel: Sequence[RawSeries]
    frequency_name: str | None = None  # one of FREQUENCY_NAMES
    horizon: int | None = None
    notes: tuple[str, ...] = ()

    def to_dataset(self, options: ReadOptions, future_step_count: int) -> Dataset:
        """Return the series left-padded with NaN, so that all end at the same index."""
        for field in ReadOptions.model_fields:
            if field not in SUPPORTED_OPTIONS and getattr(options, field):
                raise InputError(f"--{field.replace('_', '-')} does not apply to {self.name}.")
        series_count = len(self.panel)
        length = max(len(series.values) for series in self.panel)
        steps = np.arange(length + future_step_count)
        check_limit("values", series_count * len(steps), f"{self.name} would span")
        values = np.full((series_count, length, 1), np.nan)
        time_axes = []
        for index, series in enumerate(self.panel):
            padding = length - len(series.values)
            values[index, padding:, 0] = series.values
            time_axes.append(self._build_frequency(series.start).get_times(steps - padding))
        if all((axis == time_axes[0]).all() for axis in time_axes):
            time_axes = time_axes[:1]

        frequency = self._build_frequency(np.array(0, "M8[s]"))  # the anchor is arbitrary
        notes = [END_ALIGNMENT_NOTE, *self.notes]
        if self.frequency_name is None or self.panel[0].start is None:
            notes.append("The steps of each series are numbered.")
        return Dataset(
            name=self.name,
            ids=tuple(series.id for series in self.panel),
            targets=(COMPETITION_TARGET,),
            values=values,
            past=np.empty((series_count, length, 0)),
            known=np.empty((series_count, len(steps), 0)),
            times=np.array(time_axes),
            frequency=frequency,
            seasons=select_seasons(options.season, frequency.seasons),
            horizon=self.horizon,
            notes=tuple(notes),
        )

    def _build_frequency(self, start: TimeArray | None) -> FixedFrequency | MonthlyFrequency:
        if self.frequency_name is None or start is None:
            return FixedFrequency(np.array(1), 1)
        if self.frequency_name in SECONDS_PER_STEP:
            return FixedFrequency(start, SECONDS_PER_STEP[self.frequency_name])
        step = MONTHS_PER_STEP[self.frequency_name]
        return MonthlyFrequency(start.astype("M8[M]"), step, int(get_day_of_month(start)))


def restore_frequency(times: TimeArray, frequency: Frequency) -> FixedFrequency | MonthlyFrequency:
    """Return a competition dataset's `frequency`, anchored at the first of one series' `times`."""
    if isinstance(frequency, MonthlyFrequency):
        day = int(get_day_of_month(times).max())
        return MonthlyFrequency(times[0].astype("M8[M]"), frequency.step, day)
    return FixedFrequency(times[0], int((times[1] - times[0]).astype(np.int64)))
