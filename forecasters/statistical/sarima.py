"""Regression with seasonal ARIMA errors, with automatic selection of orders and regressors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from statsmodels.tsa.arima_process import arma2ma

from forecasters.interface import BoolArray, FloatArray
from forecasters.statistical.arma import (
    Arma,
    ArmaOrders,
    fit_arma,
    fit_initial_arma,
    search_arma_orders,
)
from forecasters.statistical.base import (
    LocalForecaster,
    UnivariateForecast,
    UnivariateSeries,
    compute_student_t_quantiles,
)
from forecasters.statistical.differencing import (
    DifferencingOrders,
    needs_ordinary_difference,
    needs_seasonal_difference,
)
from forecasters.statistical.likelihood import VARIANCE_EPSILON, NotConvergedError
from forecasters.statistical.log_transform import LogTransform
from forecasters.statistical.regression import (
    CONSTANT_COLUMN,
    DRIFT_COLUMN,
    FIRST_COVARIATE_COLUMN,
    DesignMatrixBuilder,
    LeastSquares,
)
from forecasters.statistical.seasonality import (
    SeasonalIndices,
    get_min_period,
    get_usable_seasons,
    interpolate_seasonally,
)

MAX_PERIOD = 24  # a longer season gets Fourier terms, since seasonal lags need a state per step
MAX_ARMA_OBSERVATIONS = 1000  # only the regression needs a longer history
MAX_ORDER = 3  # of p and q
MIN_OBSERVATIONS_PER_ORDER = 8


@dataclass(frozen=True)
class SarimaFit:
    log_transform: LogTransform
    design: DesignMatrixBuilder
    coefficients: FloatArray  # (column,): 0 for excluded columns
    differencing: DifferencingOrders
    arma: Arma
    error_seasonal: SeasonalIndices  # of the regression errors, to fill their gaps
    innovation_variance: float
    drift_variance: float  # of the estimated mean of the differenced series
    degrees_of_freedom: int

    @property
    def description(self) -> str:
        orders, differencing = self.arma.orders, self.differencing
        name = f"SARIMA({orders.ar},{differencing.ordinary},{orders.ma})"
        if any(seasonal_order := (orders.seasonal_ar, differencing.seasonal, orders.seasonal_ma)):
            name += "({},{},{})[{}]".format(*seasonal_order, differencing.period)
        name += self.log_transform.description_suffix
        is_included = self.coefficients != 0
        terms = ["drift"] if is_included[DRIFT_COLUMN] else []
        for season, columns in self.design.fourier_columns.items():
            if harmonic_count := is_included[columns][::2].sum():
                terms.append(f"Fourier[{season:g}]×{harmonic_count}")
        if covariate_count := is_included[self.design.covariate_columns].sum():
            terms.append(f"{covariate_count} of {len(self.design.covariate_columns)} covariates")
        return f"{name} with {', '.join(terms)}" if terms else name

    def forecast(self, series: UnivariateSeries) -> UnivariateForecast:
        start = int(np.flatnonzero(~np.isnan(series.values))[-MAX_ARMA_OBSERVATIONS:][0])
        values = self.log_transform.transform(series.values[start:])
        regression = self.design.build_matrix(series.known[start:], start) @ self.coefficients
        errors = self.error_seasonal.fill_gaps(values - regression[: len(values)], start)
        arma_forecast = self.arma.process.forecast(
            self.differencing.difference(errors), series.horizon
        )
        mean = regression[len(values) :] + self.differencing.integrate(arma_forecast, errors)
        variance = self._compute_forecast_variance(series.horizon)
        quantiles = compute_student_t_quantiles(mean, variance, self.degrees_of_freedom)
        return UnivariateForecast(
            self.log_transform.inverse_transform(mean, series.values),
            self.log_transform.inverse_transform(quantiles, series.values),
        )

    def _compute_forecast_variance(self, horizon: int) -> FloatArray:
        """Return the variance due to future innovations and to the error in the drift estimate."""
        ar_polynomial = np.convolve(self.arma.process.ar_polynomial, self.differencing.polynomial)
        psi_weights = arma2ma(ar_polynomial, self.arma.process.ma_polynomial, horizon)
        drift_weights = self.differencing.integrate(np.ones(horizon), past_values=np.zeros(1))
        return np.asarray(
            self.innovation_variance * np.cumsum(psi_weights**2)
            + self.drift_variance * drift_weights**2
        )


class Sarima(LocalForecaster):
    """`order` (p, d, q), `seasonal_order` (P, D, Q) and `log` are selected if they are None."""

    def __init__(
        self,
        *,
        order: Sequence[int] | None = None,
        seasonal_order: Sequence[int] | None = None,
        log: bool | None = None,
        max_points: int = 30_000,
    ) -> None:
        super().__init__(max_points)
        for name, value in {"order": order, "seasonal_order": seasonal_order}.items():
            if value is not None and (np.shape(value) != (3,) or min(value) < 0):
                raise ValueError(
                    f"{name} must be three non-negative integers, such as [0, 1, 1], not {value}."
                )
        self.order, self.seasonal_order, self.log = order, seasonal_order, log

    def fit_series(self, series: UnivariateSeries) -> SarimaFit:
        seasons, min_period = get_usable_seasons(series), get_min_period(series)
        period = min_period if min_period in seasons and min_period <= MAX_PERIOD else 1
        log_transform = LogTransform.fit(series.values, min_period, self.log)
        values = log_transform.transform(series.values)
        known = series.known[: len(values)]

        # The differencing tests run on the errors of a preliminary regression.
        fourier_seasons = [season for season in seasons if season != period]
        design = DesignMatrixBuilder.fit(known, seasons, fourier_seasons)
        effects = estimate_regression_effects(
            interpolate_seasonally(values, min_period), known, design
        )
        errors = interpolate_seasonally(values - effects, period)
        differencing = self._select_differencing(errors, period)

        if self.seasonal_order is None and differencing.seasonal == 0:
            design = DesignMatrixBuilder.fit(known, seasons, fourier_seasons=seasons)
        matrix = design.build_matrix(known)
        target = differencing.difference(effects + errors)
        if not len(target):
            raise ValueError(
                f"Differencing with d = {differencing.ordinary} and D = {differencing.seasonal} "
                f"requires more than {len(values)} observations."
            )
        differenced_matrix = differencing.difference(matrix)
        coefficients, arma = self._fit_gls(differenced_matrix, target, design, differencing)
        residuals = compute_recent_residuals(differenced_matrix, target, coefficients)

        observation_count = np.count_nonzero(~np.isnan(values[-len(residuals) :]))
        # The regression uses all rows, so its coefficients count in proportion to the recent ones.
        regressor_count = np.count_nonzero(coefficients) * len(residuals) / len(target)
        parameter_count = sum(arma.orders) + regressor_count
        degrees_of_freedom = max(round(observation_count - parameter_count), 1)
        variance = np.sum(arma.process.whiten(residuals) ** 2) / degrees_of_freedom
        variance *= 1 + parameter_count / observation_count  # Akaike's final prediction error
        drift_precision = np.sum(arma.process.whiten(np.ones(len(residuals))) ** 2)
        return SarimaFit(
            log_transform=log_transform,
            design=design,
            coefficients=coefficients,
            differencing=differencing,
            arma=arma,
            error_seasonal=SeasonalIndices.fit(values - matrix @ coefficients, period),
            innovation_variance=variance,
            drift_variance=variance / drift_precision if differencing.total < 2 else 0.0,
            degrees_of_freedom=degrees_of_freedom,
        )

    def _fit_gls(
        self,
        matrix: FloatArray,
        target: FloatArray,
        design: DesignMatrixBuilder,
        differencing: DifferencingOrders,
    ) -> tuple[FloatArray, Arma]:
        """Return the coefficients and the ARMA errors, by feasible generalized least squares."""

        def compute_residuals(regression: LeastSquares, column_mask: BoolArray) -> FloatArray:
            coefficients, _ = regression.solve(column_mask)
            return compute_recent_residuals(matrix, target, coefficients)

        def whiten_regression(arma: Arma, column_mask: BoolArray) -> LeastSquares:
            whitened = arma.process.whiten(np.column_stack([target, matrix[:, column_mask]]))
            whitened_matrix = np.zeros_like(matrix)  # an excluded column is never restored
            whitened_matrix[:, column_mask] = whitened[:, 1:]
            return LeastSquares.from_design_matrix(whitened_matrix, whitened[:, 0])

        regression = LeastSquares.from_design_matrix(matrix, target)
        column_mask = select_initial_columns(regression, design, differencing)
        if column_mask[FIRST_COVARIATE_COLUMN:].any():
            # Prune before the order search: seasonal lags would fit the residual pattern that
            # unnecessary Fourier terms leave.
            initial_arma = fit_initial_arma(compute_residuals(regression, column_mask))
            regression = whiten_regression(initial_arma, column_mask)
            column_mask = regression.prune_columns(column_mask, design, design.covariate_columns)
        arma = self._select_arma(compute_residuals(regression, column_mask), differencing.period)
        regression = whiten_regression(arma, column_mask)
        column_mask = regression.prune_columns(column_mask, design, [DRIFT_COLUMN])
        coefficients, _ = regression.solve(column_mask)
        residuals = compute_recent_residuals(matrix, target, coefficients)
        return coefficients, fit_arma(residuals, arma.orders, warm_start=arma) or arma

    def _select_differencing(self, errors: FloatArray, period: int) -> DifferencingOrders:
        if self.seasonal_order is None:
            seasonal = 1 if needs_seasonal_difference(errors, period) else 0
        elif period == 1 and any(self.seasonal_order):
            raise ValueError(
                f"seasonal_order = {list(self.seasonal_order)} requires two cycles of "
                f"observations of an integer season of at most {MAX_PERIOD} steps."
            )
        else:
            seasonal = self.seasonal_order[1]

        if self.order is not None:
            ordinary = self.order[1]
        elif errors.var() < VARIANCE_EPSILON:
            # A random walk adapts if a constant series changes after training.
            ordinary = 1 if len(errors) > 1 else 0
        else:
            seasonal_differences = DifferencingOrders(0, seasonal, period).difference(errors)
            ordinary = 1 if needs_ordinary_difference(seasonal_differences) else 0
        return DifferencingOrders(ordinary, seasonal, period)

    def _select_arma(self, residuals: FloatArray, period: int) -> Arma:
        # A lag cannot be both non-seasonal and seasonal, so p and q must be below `period`.
        if self.order is None:
            max_order = min(MAX_ORDER, len(residuals) // MIN_OBSERVATIONS_PER_ORDER)
            if period > 1:
                max_order = min(max_order, period - 1)
            min_ordinary, max_ordinary = (0, 0), (max_order, max_order)
        else:
            min_ordinary = max_ordinary = (self.order[0], self.order[2])

        if self.seasonal_order is None:
            allows_seasonal_lags = max(1, *max_ordinary) < period <= len(residuals) / 2
            min_seasonal = (0, 0)
            max_seasonal = (1, 1) if allows_seasonal_lags else (0, 0)
        else:
            min_seasonal = max_seasonal = (self.seasonal_order[0], self.seasonal_order[2])

        min_orders = ArmaOrders(*min_ordinary, *min_seasonal)
        max_orders = ArmaOrders(*max_ordinary, *max_seasonal)
        arma = search_arma_orders(residuals, period, min_orders, max_orders)
        if arma is None:
            raise NotConvergedError(
                "SARIMA did not converge with the specified order and seasonal_order."
            )
        return arma


def compute_recent_residuals(
    matrix: FloatArray, target: FloatArray, coefficients: FloatArray
) -> FloatArray:
    return (target - matrix @ coefficients)[-MAX_ARMA_OBSERVATIONS:]


def select_initial_columns(
    regression: LeastSquares, design: DesignMatrixBuilder, differencing: DifferencingOrders
) -> BoolArray:
    """Return the mask of the Fourier terms, the screened covariates, and a constant or drift."""
    column_mask = np.ones(len(regression.column_norms), dtype=bool)
    column_mask[CONSTANT_COLUMN] = differencing.total == 0
    column_mask[DRIFT_COLUMN] = differencing.total == 1
    column_mask[design.covariate_columns] = False
    column_mask[regression.screen_columns(design.covariate_columns)] = True
    return column_mask


def estimate_regression_effects(
    values: FloatArray, known: FloatArray, design: DesignMatrixBuilder
) -> FloatArray:
    """Return a preliminary estimate of the effect of the covariates and the Fourier terms."""
    matrix = design.build_matrix(known)
    if matrix.shape[1] == FIRST_COVARIATE_COLUMN:
        return np.zeros(len(values))
    # First differences avoid a spurious regression on a non-stationary level.
    regression = LeastSquares.from_design_matrix(np.diff(matrix, axis=0), np.diff(values))
    column_mask = select_initial_columns(regression, design, DifferencingOrders(ordinary=1))
    coefficients, _ = regression.solve(column_mask)
    coefficients[DRIFT_COLUMN] = 0
    return matrix @ coefficients
