"""Adapt any model of Nixtla's statsforecast, fitted to each series and target."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import qr
from statsforecast.models import AutoTheta
from statsforecast.theta import auto_theta, forecast_theta

from forecasters.imputation import interpolate_gaps
from forecasters.interface import FloatArray, Forecast, History, IntArray
from forecasters.model_spec import get_parameters

RANK_TOLERANCE = 1e-7  # the residual norm of a unit column after projecting out the others


class StatsForecastAdapter:
    """At later origins, a model with `forward` keeps its parameters; any other is refitted."""

    def __init__(self, model_class: Any, /, **settings: Any) -> None:
        self.model_class, self.settings = model_class, settings

    def fit(self, history: History, seed: int) -> None:
        is_seasonal = "season_length" in get_parameters(self.model_class)
        kwargs = ({"season_length": history.season} if is_seasonal else {}) | self.settings
        self.training_length = history.length
        self.fitted_models = []
        for values, regressors, _ in self._iter_series(history):
            columns = select_independent_columns(regressors)
            model = self.model_class(**kwargs).fit(values, X=take_columns(regressors, columns))
            self.fitted_models.append((model, columns))

    def predict(self, history: History) -> Forecast:
        means = []
        inputs = zip(self.fitted_models, self._iter_series(history), strict=True)
        for (model, columns), (values, past_regressors, future_regressors) in inputs:
            past = take_columns(past_regressors, columns)
            future = take_columns(future_regressors, columns)
            if history.length == self.training_length:
                prediction = model.predict(history.horizon, X=future)
            elif isinstance(model, AutoTheta):
                prediction = forward_theta(model, values, history.horizon)
            else:
                forward = getattr(model, "forward", model.forecast)
                prediction = forward(values, history.horizon, X=past, X_future=future)
            means.append(prediction["mean"])
        series_count, horizon, target_count = history.forecast_shape
        return Forecast(np.reshape(means, (series_count, target_count, horizon)).swapaxes(1, 2))

    def _iter_series(self, history: History) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
        """Yield the imputed values, and the known covariates up to and after the origin."""
        known = history.known if self.model_class.uses_exog else history.known[:, :, :0]
        values, known = interpolate_gaps(history.values), np.nan_to_num(interpolate_gaps(known))
        for (series, target), start in np.ndenumerate(history.observed.argmax(axis=1)):
            past, future = np.split(known[series, start:], [history.length - start])
            yield values[series, start:, target].copy(), past, future


def select_independent_columns(regressors: FloatArray) -> IntArray:
    """Return a maximal set of columns that is linearly independent of a constant.

    The indicators of a text column sum to 1, and AutoARIMA rejects a rank-deficient matrix.
    """
    varying = np.flatnonzero(np.ptp(regressors, axis=0) > 0)
    if not len(varying):
        return varying
    centered = regressors[:, varying] - regressors[:, varying].mean(axis=0)
    triangle, order = qr(centered / np.linalg.norm(centered, axis=0), mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(np.diag(triangle)) > RANK_TOLERANCE)
    return np.asarray(np.sort(varying[order[:rank]]))


def take_columns(regressors: FloatArray, columns: IntArray) -> FloatArray | None:
    return regressors[:, columns] if len(columns) else None


def forward_theta(model: Any, values: FloatArray, horizon: int) -> Any:
    """Forecast like `AutoTheta.forward`, but keep `decomposition_type`, which that resets."""
    fitted = model.model_
    updated = auto_theta(
        values,
        fitted["m"],
        model=fitted["modeltype"],
        decomposition_type=fitted.get("decomposition_type", model.decomposition_type),
        **{name: fitted["par"][name] for name in ("initial_smoothed", "alpha", "theta")},
    )
    return forecast_theta(updated, horizon)
