"""The sampling schedule of a sparse series, such as two days a week or every third month.

Models are fitted on the sampled steps only, because imputed values between them are too smooth.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasters.interface import FloatArray, IntArray

INTERVAL_TOLERANCE = 0.15  # of the interval between observations: months differ in length
CALENDAR_PERIODS = (7, 24)  # tested in addition to the seasons
MIN_CYCLE_COUNT = 3
MIN_PHASE_FREQUENCY = 0.25  # a sampled phase's observation count, relative to the maximum
MAX_SAMPLED_FRACTION = 7 / 8  # of the phases; above it, missing phases are treated as gaps
SEASON_TOLERANCE = 0.02  # a season this close to an integer number of samples is rounded


@dataclass(frozen=True)
class SamplingSchedule:
    """Samples lie at `phases` in each cycle of `period` steps. The default is every step."""

    period: float = 1
    phases: tuple[int, ...] = (0,)
    tolerance: int = 0  # steps by which an observation may precede its sample

    @classmethod
    def infer(cls, steps: IntArray, seasons: tuple[float, ...]) -> Self:
        """Infer the schedule from the `steps` of the observations, the first of which is 0."""
        intervals = np.diff(steps)
        if len(intervals) < 2 or len(steps) > MAX_SAMPLED_FRACTION * (steps[-1] + 1):
            return cls()
        sparsest_schedule = cls()
        for period in (*seasons, *CALENDAR_PERIODS):
            if period % 1 == 0 and steps[-1] >= MIN_CYCLE_COUNT * period:
                counts = np.bincount(steps % int(period))
                phases = np.flatnonzero(counts >= MIN_PHASE_FREQUENCY * counts.max())
                if len(phases) / period <= MAX_SAMPLED_FRACTION * sparsest_schedule.density:
                    sparsest_schedule = cls(period, tuple(phases.tolist()))
        interval = np.median(intervals)
        multiples = np.maximum(np.round(intervals / interval), 1)
        is_regular = (np.abs(intervals / interval - multiples) <= INTERVAL_TOLERANCE).all()
        if is_regular and 1 / interval <= MAX_SAMPLED_FRACTION * sparsest_schedule.density:
            mean_interval = float(steps[-1] / multiples.sum())
            return cls(mean_interval, tolerance=int(INTERVAL_TOLERANCE * mean_interval))
        return sparsest_schedule

    @property
    def density(self) -> float:
        """The number of samples per step."""
        return len(self.phases) / self.period

    def to_samples(self, steps: IntArray) -> IntArray:
        """Return the index of the last sample at or before each step, or 0 if there is none."""
        cycles, phases = np.divmod(steps + self.tolerance, self.period)
        phase_indices = np.searchsorted(self.phases, phases, side="right") - 1
        return np.asarray(np.maximum(cycles * len(self.phases) + phase_indices, 0), dtype=np.int64)

    def to_steps(self, samples: IntArray) -> IntArray:
        cycles, phase_indices = np.divmod(samples, len(self.phases))
        steps = np.round(cycles * self.period) + np.take(self.phases, phase_indices)
        return np.asarray(steps, dtype=np.int64)

    def resample(self, values: FloatArray, known: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each sample's first observation, and the rows of `known` at all samples."""
        if self.period == 1:
            return values, known
        steps = np.flatnonzero(~np.isnan(values))
        samples, first_indices = np.unique(self.to_samples(steps), return_index=True)
        resampled = np.full(samples[-1] + 1, np.nan)
        resampled[samples] = values[steps[first_indices]]
        last_sample = self.to_samples(np.array([len(known) - 1]))[0]
        rows = self.to_steps(np.arange(max(last_sample, len(resampled)) + 1))
        rows[samples] = steps[first_indices]
        return resampled, known[np.minimum(rows, len(known) - 1)]

    def convert_seasons(self, seasons: tuple[float, ...]) -> tuple[float, ...]:
        """Return the seasons in samples, excluding those that the schedule cannot resolve."""
        if self.period == 1:
            return seasons
        lengths = []
        for season in seasons:
            if season >= self.period:
                length = season * self.density
                is_integer = abs(length - round(length)) < SEASON_TOLERANCE
                lengths.append(round(length) if is_integer else length)
            elif self.period % season == 0:  # such as a daily season in a weekly schedule
                phase_count = len({phase % season for phase in self.phases})
                if len(self.phases) % phase_count == 0:
                    lengths.append(phase_count)
        return tuple(sorted({length for length in lengths if length >= 2}))
