"""A panel of series on a regular time axis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.data.calendars.frequency import BusinessDayFrequency, Frequency
from forecasters.interface import BoolArray, FloatArray, IntArray, TimeArray


@dataclass(frozen=True)
class Dataset:
    """A panel of one or more series. NaN marks a missing value, also outside a series' span.

    The series of a table share one time axis. Those of a competition file have one each, and are
    aligned at their ends. `values` ends with the last observed target; `times` and `known`
    continue for the requested number of future steps.
    """

    name: str  # the file name, for messages
    ids: tuple[str, ...]
    targets: tuple[str, ...]
    values: FloatArray  # (series, time, target)
    past: FloatArray  # (series, time, covariate): the --past covariates, known up to the origin
    known: FloatArray  # (series, time + future, covariate): the --future covariates and holidays
    times: TimeArray  # (1 or series, time + future)
    frequency: Frequency  # if the series have separate time axes, only its step size applies
    seasons: tuple[float, ...]  # in steps, ascending; empty for non-seasonal data
    past_names: tuple[str, ...] = ()  # source columns; a text column becomes several covariates
    known_names: tuple[str, ...] = ()
    horizon: int | None = None  # if the file declares one
    notes: tuple[str, ...] = ()  # one sentence per assumption
    is_utc: bool = False  # whether timestamps with an offset were converted to UTC
    utc_offsets: IntArray | None = None  # (time + future,): seconds to add to UTC `times`
    past_labels: tuple[str, ...] = ()  # one per covariate of `past`: "price", "weather 'sun'"
    known_labels: tuple[str, ...] = ()
    id_names: tuple[str, ...] = ()  # the source columns of `ids`
    static: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # as `History.static`
    ended_ids: tuple[str, ...] = ()  # discontinued series that were never added to the arrays

    @property
    def length(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_business_daily(self) -> bool:
        return isinstance(self.frequency, BusinessDayFrequency)

    @property
    def local_times(self) -> TimeArray:
        """Return `times` as local times, which repeat or skip an hour at a DST transition."""
        if self.utc_offsets is None:
            return self.times
        return np.asarray(self.times + self.utc_offsets.astype("timedelta64[s]"))


def compute_span_mask(is_observed: BoolArray) -> BoolArray:
    """Return true from each series' first observation to its last, along axis 1 (time)."""
    has_started = np.logical_or.accumulate(is_observed, axis=1)
    has_not_ended = np.logical_or.accumulate(is_observed[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(has_started & has_not_ended)
