"""Adapt a function `(history: 1-D array, horizon: int) -> array` to `Forecaster`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from forecasters.imputation import interpolate_gaps
from forecasters.interface import Forecast, History
from forecasters.model_spec import get_parameters


class FunctionAdapter:
    """Calls `function` for each series and target, with missing values linearly interpolated."""

    def __init__(self, function: Callable[..., Any], /, **settings: Any) -> None:
        self.function, self.settings = function, settings

    def fit(self, history: History, seed: int) -> None:
        optional = {"seed": seed, "season": history.season}
        parameters = get_parameters(self.function)
        self.kwargs = {name: value for name, value in optional.items() if name in parameters}
        self.kwargs |= self.settings

    def predict(self, history: History) -> Forecast:
        filled, starts = interpolate_gaps(history.values), history.observed.argmax(axis=1)
        mean = np.empty(history.forecast_shape)
        for (series, target), start in np.ndenumerate(starts):
            values = filled[series, start:, target].copy()
            forecast = np.asarray(self.function(values, history.horizon, **self.kwargs), float)
            if forecast.shape not in [(history.horizon,), (history.horizon, 1)]:
                raise ValueError(
                    f"the forecast has shape {forecast.shape}, not ({history.horizon},)"
                )
            mean[series, :, target] = forecast.ravel()
        return Forecast(mean)
