"""MSTL decomposition, with an ETS forecast of the seasonally adjusted series."""

from dataclasses import dataclass, replace

import numpy as np

from forecasters.interface import FloatArray
from forecasters.statistical.base import LocalForecaster, UnivariateForecast, UnivariateSeries
from forecasters.statistical.ets import AveragedEtsFit, Ets
from forecasters.statistical.log_transform import LogTransform
from forecasters.statistical.seasonality import (
    SeasonalIndices,
    get_min_period,
    get_usable_seasons,
    interpolate_seasonally,
)
from forecasters.statistical.stl import decompose_mstl

MAX_ETS_OBSERVATIONS = 3000  # only the seasonal components need a longer history


@dataclass(frozen=True)
class MstlFit:
    log_transform: LogTransform
    last_cycles: tuple[SeasonalIndices, ...]  # one per seasonal component
    ets: AveragedEtsFit
    ets_start: int  # the time index of the first value that `ets` was fitted on

    @property
    def description(self) -> str:
        periods = ", ".join(str(cycle.period) for cycle in self.last_cycles) or "no season"
        return f"MSTL[{periods}]{self.log_transform.description_suffix} with {self.ets.description}"

    def forecast(self, series: UnivariateSeries) -> UnivariateForecast:
        values = self.log_transform.transform(series.values[self.ets_start :])
        seasonal = np.zeros(len(values) + series.horizon)
        for cycle in self.last_cycles:
            seasonal += cycle.get_component(self.ets_start, len(seasonal))
        adjusted_series = replace(series, values=values - seasonal[: len(values)])
        mean = self.ets.forecast(adjusted_series).mean + seasonal[len(values) :]
        return UnivariateForecast(self.log_transform.inverse_transform(mean, series.values))


class Mstl(LocalForecaster):
    """MSTL with ETS. If `log` is None, the log transform is selected from the data."""

    def __init__(self, *, log: bool | None = None, max_points: int = 30_000) -> None:
        super().__init__(max_points)
        self.log = log

    def fit_series(self, series: UnivariateSeries) -> MstlFit:
        min_period = get_min_period(series)
        log_transform = LogTransform.fit(series.values, min_period, self.log)
        values = log_transform.transform(series.values)
        periods = sorted({round(season) for season in get_usable_seasons(series)})
        components = decompose_mstl(interpolate_seasonally(values, min_period), periods)
        last_cycles = tuple(map(extract_last_cycle, components, periods, strict=True))
        adjusted = values - components.sum(axis=0)
        ets_start = int(np.flatnonzero(~np.isnan(values))[-MAX_ETS_OBSERVATIONS:][0])
        ets = Ets(error="A").fit_series(replace(series, values=adjusted[ets_start:], seasons=()))
        return MstlFit(log_transform, last_cycles, ets, ets_start)


def extract_last_cycle(component: FloatArray, period: int) -> SeasonalIndices:
    return SeasonalIndices(np.roll(component[-period:], len(component)))
