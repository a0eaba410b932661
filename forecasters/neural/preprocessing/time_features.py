"""Seasonal phases, Fourier terms and calendar features of a time axis."""

from dataclasses import dataclass

import numpy as np

from forecasters.interface import FloatArray, IntArray, TimeArray

DAYS_PER_YEAR = 365.25
DAYS_PER_COMMON_YEAR = 365
DAYS_BEFORE_MONTH = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])


@dataclass(frozen=True)
class TimeFeatures:
    """Computes features for a contiguous range of a history's time axis."""

    positions: IntArray  # (time,): indices in the full history
    times: TimeArray  # (1 or series, time)

    @property
    def has_timestamps(self) -> bool:
        return self.times.dtype.kind == "M"

    def is_annual_by_date(self, period: float) -> bool:
        """Return whether `period` steps are one year, at a daily or higher frequency."""
        if not self.has_timestamps or period < DAYS_PER_COMMON_YEAR:
            return False
        mean_step = (self.times[0, -1] - self.times[0, 0]) / (len(self.positions) - 1)
        return bool(abs(period * (mean_step / np.timedelta64(1, "D")) - DAYS_PER_YEAR) < 1)

    def compute_day_of_year(self) -> IntArray:
        """Return (1 or series, time), from 0 to 364. 29 February has the number of 1 March."""
        months = self.times.astype("datetime64[M]")
        day_of_month = (self.times.astype("datetime64[D]") - months).astype(np.int64)
        return np.asarray(DAYS_BEFORE_MONTH[months.astype(np.int64) % 12] + day_of_month)

    def compute_phase(self, period: float) -> IntArray:
        """Return the index within the cycle, (1, time), from 0 to `round(period) - 1`."""
        phase_count = round(period)
        phases = self.positions % period * (phase_count / period)
        # The epsilon keeps a rounding error from truncating to the previous phase.
        return ((phases + 1e-9).astype(np.int64) % phase_count)[None]

    def compute_fourier_terms(self, periods: tuple[float, ...], harmonic_count: int) -> FloatArray:
        """Return (1, time, term): sines and cosines, up to the Nyquist frequency."""
        frequencies = [
            harmonic / period
            for period in periods
            for harmonic in range(1, harmonic_count + 1)
            if 2 * harmonic <= period
        ]
        angles = 2 * np.pi * np.multiply.outer(self.positions, frequencies)
        return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)[None]

    def compute_calendar_terms(self) -> FloatArray:
        """Return a weekend indicator, and cyclical encodings of the time of day, month and year.

        The shape is (1 or series, time, term), with no terms if there are no timestamps.
        """
        if not self.has_timestamps:
            return np.empty((1, len(self.positions), 0))
        terms = [~np.is_busday(self.times.astype("datetime64[D]"))]
        for unit in "DMY":
            start = self.times.astype(f"datetime64[{unit}]")
            end = (start + np.timedelta64(1, unit)).astype(self.times.dtype)  # type: ignore[call-overload]
            angle = 2 * np.pi * ((self.times - start) / (end - start))
            terms += [np.sin(angle), np.cos(angle)]
        return np.stack(terms, axis=-1)
