"""The metrics. A metric function returns one value per forecast window, NaN where undefined.

Whether a metric is defined depends only on the data, so a window counts for all models or none.
The mean of the values over all windows is the score; for RMSSE, it is the score's square.
To add a metric, write its function and append a `Metric` to `METRICS`, whose order is that
of the output columns. In a run that was stored before the metric existed, it is NaN.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Self

import numpy as np

from benchmarks.errors import make_unknown_name_error
from benchmarks.scoring.nan_arithmetic import safe_divide
from forecasters.interface import QUANTILE_LEVELS, BoolArray, FloatArray, IntArray
from forecasters.quantiles import PREDICTION_INTERVALS

DECILES = slice(1, -1)  # of QUANTILE_LEVELS


@dataclass(frozen=True)
class MetricInputs:
    actual: FloatArray  # (window, horizon): NaN where missing
    forecast: FloatArray  # (window, horizon)
    quantiles: FloatArray | None  # (window, horizon, level)
    seasonal_scale: FloatArray  # (window,): the history's mean absolute seasonal-naive error
    squared_seasonal_scale: FloatArray  # (window,): its mean squared seasonal-naive error
    target_indices: IntArray  # (window,)

    def select_windows(self, rows: IntArray | slice) -> Self:
        """Return the windows at `rows`, which may repeat."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(
            self, **{name: array[rows] for name, array in arrays.items() if array is not None}
        )

    @cached_property
    def error(self) -> FloatArray:
        return self.actual - self.forecast

    @cached_property
    def mean_absolute_error(self) -> FloatArray:
        return self.average_steps(np.abs(self.error))

    @cached_property
    def mean_squared_error(self) -> FloatArray:
        return self.average_steps(self.error**2)

    @cached_property
    def mean_error(self) -> FloatArray:
        return self.average_steps(self.error)

    @cached_property
    def mean_quantile_loss(self) -> FloatArray:
        """(window,): twice the mean pinball loss over the nine deciles."""
        if self.quantiles is None:
            return np.full(len(self.actual), np.nan)
        levels = np.array(QUANTILE_LEVELS[DECILES])
        errors = self.actual[..., None] - self.quantiles[..., DECILES]
        # NumPy broadcasts slowly along a short last axis, so the levels are tiled over the steps.
        weights = np.tile(levels, self.actual.shape[1]).reshape(-1, len(levels))
        pinball = np.maximum(weights * errors, (weights - 1) * errors, out=errors).mean(axis=-1)
        return 2 * self.average_steps(pinball)

    @cached_property
    def absolute_actual_sum(self) -> FloatArray:
        return self.average_steps(np.abs(self.actual)) * self.observed_counts

    @cached_property
    def absolute_actual_total(self) -> FloatArray:
        return np.abs(self.average_steps(self.actual)) * self.observed_counts

    @cached_property
    def scalable_step_counts(self) -> FloatArray:
        """(window,): `observed_counts`, and NaN where `squared_seasonal_scale` is not positive."""
        return np.where(self.squared_seasonal_scale > 0, self.observed_counts, np.nan)

    @cached_property
    def _is_missing(self) -> BoolArray:
        return np.isnan(self.actual)

    @cached_property
    def observed_counts(self) -> FloatArray:
        """(window,): NaN in place of 0, so that a mean over no steps is undefined."""
        counts = (~self._is_missing).sum(axis=1)
        return np.where(counts > 0, counts, np.nan)

    def average_steps(self, values: FloatArray) -> FloatArray:
        """Return (window,): the mean of `values` over the steps that have an actual."""
        totals = np.where(self._is_missing, 0.0, values).sum(axis=1)
        return np.asarray(totals / self.observed_counts)

    def normalize(self, values: FloatArray, weights: FloatArray) -> FloatArray:
        """Divide (window,) `values` by a constant per target, so that the targets count equally.

        The mean of the result is the mean over targets of `sum(values) / sum(weights)`. It is NaN
        for a target whose `weights` sum to 0.
        """
        target_totals = np.bincount(self.target_indices, np.nan_to_num(weights))
        totals = target_totals[self.target_indices]
        window_count = np.count_nonzero((totals > 0) & ~np.isnan(weights))
        return safe_divide(values * window_count, totals * np.count_nonzero(target_totals))


def mse(windows: MetricInputs) -> FloatArray:
    return windows.mean_squared_error


def rmse(windows: MetricInputs) -> FloatArray:
    return np.sqrt(mse(windows))


def dtw(windows: MetricInputs) -> FloatArray:
    from benchmarks.scoring.dtw import compute_dtw_distances  # slow to import

    actual, forecast = np.ascontiguousarray(windows.actual), np.ascontiguousarray(windows.forecast)
    return np.asarray(compute_dtw_distances(actual, forecast))


def mae(windows: MetricInputs) -> FloatArray:
    return windows.mean_absolute_error


def mase(windows: MetricInputs) -> FloatArray:
    return safe_divide(mae(windows), windows.seasonal_scale)


def smape(windows: MetricInputs) -> FloatArray:
    """Return the symmetric MAPE, from 0 to 200. A forecast of 0 for an actual of 0 scores 0."""
    magnitude = np.abs(windows.actual) + np.abs(windows.forecast)
    return 200 * windows.average_steps(safe_divide(np.abs(windows.error), magnitude, if_zero=0))


def mape(windows: MetricInputs) -> FloatArray:
    return 100 * windows.average_steps(safe_divide(np.abs(windows.error), np.abs(windows.actual)))


def mean_error(windows: MetricInputs) -> FloatArray:
    """Return the mean of actual − forecast, which is positive if the forecast is too low."""
    return windows.mean_error


def nmse(windows: MetricInputs) -> FloatArray:
    """Return the MSE divided by the variance of the window's actuals."""
    # Subtracting the minimum first gives a constant window a variance of exactly 0.
    shifted = windows.actual - np.fmin.reduce(windows.actual, axis=1, keepdims=True)
    deviations = shifted - windows.average_steps(shifted)[:, None]
    return safe_divide(mse(windows), windows.average_steps(deviations**2))


def theil_u(windows: MetricInputs) -> FloatArray:
    """Return Theil's U1, from 0 (perfect) to 1."""
    actual_rms = np.sqrt(windows.average_steps(windows.actual**2))
    forecast_rms = np.sqrt(windows.average_steps(windows.forecast**2))
    return safe_divide(rmse(windows), actual_rms + forecast_rms, if_zero=0)


def quantile_loss(windows: MetricInputs) -> FloatArray:
    """Return twice the mean pinball loss over the nine deciles, scaled like MASE."""
    return safe_divide(windows.mean_quantile_loss, windows.seasonal_scale)


def coverage(windows: MetricInputs, levels: tuple[float, float]) -> FloatArray:
    """Return the fraction of actuals between the quantiles at the two `levels`."""
    if windows.quantiles is None:
        return np.full(len(windows.actual), np.nan)
    lower, upper = (windows.quantiles[..., QUANTILE_LEVELS.index(level)] for level in levels)
    is_covered = (lower <= windows.actual) & (windows.actual <= upper)
    return windows.average_steps(np.where(np.isnan(lower + upper), np.nan, is_covered))


def wape(windows: MetricInputs) -> FloatArray:
    """Return each window's term of sum(|error|) / sum(|actual|)."""
    error_sums = windows.mean_absolute_error * windows.observed_counts
    return windows.normalize(error_sums, windows.absolute_actual_sum)


def total_wape(windows: MetricInputs) -> FloatArray:
    """Return each window's term of the WAPE of the totals over the horizon."""
    total_errors = np.abs(windows.mean_error) * windows.observed_counts
    return windows.normalize(total_errors, windows.absolute_actual_total)


def bias(windows: MetricInputs) -> FloatArray:
    """Return each window's term of sum(forecast − actual) / sum(|actual|)."""
    excess_sums = -windows.mean_error * windows.observed_counts
    return windows.normalize(excess_sums, windows.absolute_actual_sum)


def msse(windows: MetricInputs) -> FloatArray:
    """Return each window's term of the mean squared scaled error over all steps."""
    step_counts = windows.scalable_step_counts
    scaled_errors = safe_divide(windows.mean_squared_error, windows.squared_seasonal_scale)
    return windows.normalize(scaled_errors * step_counts, step_counts)


def wql(windows: MetricInputs) -> FloatArray:
    """Return each window's term of sum(quantile loss) / sum(|actual|)."""
    loss_sums = windows.mean_quantile_loss * windows.observed_counts
    return windows.normalize(loss_sums, windows.absolute_actual_sum)


@dataclass(frozen=True)
class Metric:
    """The mean of a per-window function, or the mean skill score of other metrics.

    With a `weight`, it is the mean over targets of `(sum(values) / sum(weights)) ** exponent`.
    """

    label: str
    per_window: Callable[[MetricInputs], FloatArray] | None = None
    skill_components: tuple[str, ...] = ()
    weight: str | None = None  # a key of WINDOW_WEIGHTS
    exponent: float = 1.0
    has_units: bool = False  # tasks are then averaged by the ratio to `naive`
    is_rankable: bool = True  # false where neither a higher nor a lower score is better
    is_seasonally_scaled: bool = False
    uses_quantiles: bool = False
    nominal_coverage: float | None = None
    counts_undefined_windows: bool = False  # in run.json and the report

    @property
    def is_skill_score(self) -> bool:
        return bool(self.skill_components)

    @property
    def higher_is_better(self) -> bool:
        return self.is_skill_score

    @property
    def has_relative_tolerance(self) -> bool:
        """Whether the tolerance of `check` is a fraction of the score, and not a difference."""
        return not self.is_skill_score and self.nominal_coverage is None

    def to_error(self, scores: FloatArray) -> FloatArray:
        """Return 1 − `scores` for a skill score, and `scores` otherwise. It is its own inverse."""
        return 1 - scores if self.is_skill_score else scores


COVERAGE_METRICS = {
    f"coverage_{percent}": Metric(
        f"{percent}% coverage",
        partial(coverage, levels=levels),
        is_rankable=False,
        uses_quantiles=True,
        nominal_coverage=percent / 100,
    )
    for percent, levels in PREDICTION_INTERVALS.items()
}
METRICS = {
    # RdR: the mean of the RMSE and DTW skill scores against the random walk.
    "rdr": Metric("RdR", skill_components=("rmse", "dtw"), counts_undefined_windows=True),
    "rmse": Metric("RMSE", rmse, has_units=True),
    "dtw": Metric("DTW", dtw, has_units=True),
    "mae": Metric("MAE", mae, has_units=True),
    "mase": Metric("MASE", mase, is_seasonally_scaled=True, counts_undefined_windows=True),
    "smape": Metric("sMAPE", smape),
    "rmse_skill": Metric("RMSE skill", skill_components=("rmse",)),
    "mse": Metric("MSE", mse, has_units=True),
    "mape": Metric("MAPE", mape, counts_undefined_windows=True),
    "me": Metric("Mean error", mean_error, has_units=True, is_rankable=False),
    "nmse": Metric("NMSE", nmse, counts_undefined_windows=True),
    "theil_u": Metric("Theil's U", theil_u),
    "quantile_loss": Metric(
        "Quantile loss", quantile_loss, is_seasonally_scaled=True, uses_quantiles=True
    ),
    **COVERAGE_METRICS,
    "wape": Metric("WAPE", wape, weight="wape_weight"),
    "total_wape": Metric("Total WAPE", total_wape, weight="total_wape_weight"),
    "bias": Metric("Bias", bias, weight="wape_weight", is_rankable=False),
    "rmsse": Metric("RMSSE", msse, weight="rmsse_weight", exponent=0.5),
    "wql": Metric("WQL", wql, weight="wql_weight", uses_quantiles=True),
}
SKILL_COMPONENTS = METRICS["rdr"].skill_components
# The denominators of the weighted metrics, which are the same for every model.
WINDOW_WEIGHTS: dict[str, Callable[[MetricInputs], FloatArray]] = {
    "wape_weight": attrgetter("absolute_actual_sum"),
    "total_wape_weight": attrgetter("absolute_actual_total"),
    "rmsse_weight": attrgetter("scalable_step_counts"),
    "wql_weight": attrgetter("absolute_actual_sum"),
}
# In a dense task, these are NaN except at the sampled origins.
SAMPLED_COLUMNS = (
    *(name for name, metric in METRICS.items() if metric.uses_quantiles),
    *("dtw", "wql_weight"),
)
RANKING_METRICS = [name for name, metric in METRICS.items() if metric.is_rankable]


def list_window_columns() -> list[str]:
    """Return the names of the per-window metrics and the weights."""
    return [*(name for name, metric in METRICS.items() if metric.per_window), *WINDOW_WEIGHTS]


def compute_window_column(name: str, windows: MetricInputs) -> FloatArray:
    """Return the values of `name`, one of `list_window_columns`."""
    if name in WINDOW_WEIGHTS:
        weights = WINDOW_WEIGHTS[name](windows)
        return windows.normalize(weights, weights)
    per_window = METRICS[name].per_window
    assert per_window is not None
    return per_window(windows)


def validate_metric_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in METRICS:
            raise make_unknown_name_error("metric", name, METRICS)


def validate_ranking_metric(metric: str) -> None:
    if metric not in RANKING_METRICS:
        raise make_unknown_name_error("metric", metric, RANKING_METRICS)
