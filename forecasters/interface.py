"""The forecaster interface: the input, the output and the methods of every model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
TimeArray = NDArray[Any]  # datetime64, or int64 step numbers if the data has no timestamps

QUANTILE_LEVELS = (0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975)


@dataclass(frozen=True)
class History:
    """The data that is available at a forecast origin, which is the last time step of `values`.

    A single series is a panel with one series. All origins of a task share the first time step,
    so an index on the time axis refers to the same timestamp in every history of that task.

    Attributes:
        values: The targets, with shape (series, time, target). NaN marks a missing value or a
            step before the start of a series.
        past: The `--past` covariates, which are observed only up to the origin, with shape
            (series, time, covariate).
        known: The `--future` covariates and holidays, which are known in advance, with shape
            (series, time + horizon, covariate).
        times: Timestamps (`datetime64`) or step numbers (`int64`), with shape
            (series, time + horizon), or (1, time + horizon) if all series share them.
        horizon: The number of steps to forecast: `--gap` plus `--horizon`.
        seasons: The seasonal periods in steps, in ascending order; empty for non-seasonal data.
            A period may be fractional, such as 365.25.
        targets: The target names, in the order of the last axis of `values`.
        utc_offsets: The seconds to add to `times` to convert UTC to local time, with shape
            (time + horizon,); None if `times` needs no conversion.
        ids: The series ids, in the order of the first axis of `values`.
        past_names: The covariate names, in the order of the last axis of `past`. A text column
            has a covariate per category, such as "weather 'sun'".
        known_names: The same for `known`.
        static: The `--static` attributes by column name, each with shape (series,). A numeric
            column has floats, with NaN if missing; any other has strings, with "" if missing.
        validation_start: The first time index after `--train-end`. The steps from there on may
            select a model, as in early stopping, but must not fit its parameters. It is None
            except in the `fit` of a forecaster with `uses_validation`, if there are such steps.
    """

    values: FloatArray
    past: FloatArray
    known: FloatArray
    times: TimeArray
    horizon: int
    seasons: tuple[float, ...]
    targets: tuple[str, ...]
    utc_offsets: IntArray | None = None
    ids: tuple[str, ...] = ()
    past_names: tuple[str, ...] = ()
    known_names: tuple[str, ...] = ()
    static: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    validation_start: int | None = None

    @classmethod
    def from_array(cls, values: Any, horizon: int, seasons: tuple[float, ...] = ()) -> Self:
        """Return a history with one target, numbered steps and no covariates.

        Args:
            values: An array-like with shape (time,) or (series, time).
            horizon: The number of steps to forecast.
            seasons: The seasonal periods in steps, in ascending order.
        """
        panel = np.atleast_2d(np.array(values, dtype=float))[:, :, None]
        series_count, length, _ = panel.shape
        return cls(
            values=panel,
            past=np.empty((series_count, length, 0)),
            known=np.empty((series_count, length + horizon, 0)),
            times=np.arange(length + horizon)[None],
            horizon=horizon,
            seasons=seasons,
            targets=("y",),
            ids=tuple(map(str, range(series_count))),
        )

    @property
    def length(self) -> int:
        """The number of time steps, including the origin."""
        return int(self.values.shape[1])

    @property
    def observed(self) -> BoolArray:
        """A mask with shape (series, time, target) that is False where `values` is NaN."""
        return ~np.isnan(self.values)

    @property
    def season(self) -> int:
        """The shortest seasonal period, rounded to an integer; 1 for non-seasonal data."""
        return round(self.seasons[0]) if self.seasons else 1

    @property
    def forecast_shape(self) -> tuple[int, int, int]:
        """The required shape of `Forecast.mean`: (series, horizon, target)."""
        series_count, _, target_count = self.values.shape
        return series_count, self.horizon, target_count

    def drop_validation(self) -> Self:
        """Return a copy that ends before `validation_start`, or this history if that is None."""
        if self.validation_start is None:
            return self
        end, offsets = self.validation_start, self.utc_offsets
        return replace(
            self,
            values=self.values[:, :end].copy(),
            past=self.past[:, :end].copy(),
            known=self.known[:, : end + self.horizon].copy(),
            times=self.times[:, : end + self.horizon].copy(),
            utc_offsets=None if offsets is None else offsets[: end + self.horizon].copy(),
            validation_start=None,
        )

    def select_series(self, series: slice) -> Self:
        """Return the history of the series in the slice `series`."""
        return replace(
            self,
            values=self.values[series],
            past=self.past[series],
            known=self.known[series],
            times=self.times if len(self.times) == 1 else self.times[series],
            ids=self.ids[series],
            static={name: values[series] for name, values in self.static.items()},
        )


@dataclass(frozen=True)
class Forecast:
    """The forecast at one origin, in the units of the data. All values must be finite.

    Attributes:
        mean: The point forecast, with shape (series, horizon, target).
        quantiles: Quantile forecasts at the 11 `QUANTILE_LEVELS`, with shape
            (series, horizon, target, level). If None, prediction intervals are calibrated from
            the model's errors at earlier origins.
    """

    mean: FloatArray
    quantiles: FloatArray | None = None


@dataclass(frozen=True)
class FitSummary:
    """A description of a fitted model, for the report.

    A forecaster may assign one to its `fit_summary` attribute in `fit`.

    Attributes:
        text: A one-line description, such as "SARIMA(0,1,1)(0,1,1)[12] on logs".
        curve: The learning curve, as (step, training loss, validation loss) tuples.
        form_counts: For a model that is fitted per series, (model form, series count) pairs.
            The counts are summed when a panel is split between workers.
        parameter_count: The number of trainable weights, if the model has any.
        reached_step_limit: Whether training ended at its step limit, before the validation loss
            had reached a plateau.
    """

    text: str = ""
    curve: tuple[tuple[int, float, float], ...] = ()
    form_counts: tuple[tuple[str, int], ...] = ()
    parameter_count: int | None = None
    reached_step_limit: bool = False

    @classmethod
    def from_form_counts(cls, counts: Counter[str]) -> Self:
        """Return a summary that names the most common form in `counts`, a series count by form."""
        [(form, count)] = counts.most_common(1)
        text = form if counts.total() == 1 else f"{form} ({count} of {counts.total()} series)"
        return cls(text, form_counts=tuple(counts.items()))


class Forecaster(Protocol):
    """The interface of every model. A plug-in class implements it without inheriting from it.

    The runner constructs the class with the model's settings as keyword arguments, calls `fit`
    at the first origin, and calls `predict` at each origin in ascending order. With `--refit`
    or `--refit-every`, it constructs a new instance for each fit.

    A plug-in class may also define these attributes:

    - `stochastic` (default True): if False, the model runs once instead of once per seed.
    - `learns` (default True): False declares that `fit` estimates no parameters.
    - `covariates` (default `()`): which of "past" and "future" it uses, for the report.
    - `pretrained` (default False): True declares that it may have been trained on public test
      data, which the report notes.
    - `uses_validation` (default False): with `--train-end`, the history in `fit` ends at that
      time. True extends it to the first origin, and sets `History.validation_start`.
    - `fit_summary`: a `FitSummary`, set by `fit`.
    """

    def fit(self, history: History, seed: int) -> None:
        """Estimate the model's parameters.

        Args:
            history: The training data.
            seed: The seed for all random numbers; 0 if the model is not stochastic.

        Raises:
            UnsuitableError: If the model does not apply to this data.
        """

    def predict(self, history: History) -> Forecast:
        """Forecast `history.horizon` steps, without modifying the fitted parameters.

        Args:
            history: The data up to the origin of `fit`, or up to a later origin.

        Returns:
            A forecast whose `mean` has the shape `history.forecast_shape`.
        """


@runtime_checkable
class StagedForecaster[Input](Forecaster, Protocol):
    """A forecaster whose seed-independent work can be shared between seeds.

    The runner calls `prepare` once and `make_input` once per origin, then `train` and
    `predict_batch` once per seed. The forecasts must equal those of `fit` and `predict`.

    In a task with dense origins, the runner predicts in several batches. An optional method
    `predict_point_batch(inputs)`, which may omit the quantiles, then replaces `predict_batch` at
    the origins whose quantiles are not stored.
    """

    def prepare(self, history: History) -> None:
        """Run the part of `fit` that does not depend on the seed."""

    def train(self, seed: int) -> None:
        """Run the rest of `fit`, discarding the result of any earlier call."""

    def make_input(self, history: History) -> Input:
        """Return the model input at the origin of `history`. It must not depend on `train`."""

    def predict_batch(self, inputs: Sequence[Input]) -> Sequence[Forecast]:
        """Return one forecast per input. Each must depend only on its own input."""


class UnsuitableError(Exception):
    """Raised by a forecaster that does not apply to a task.

    The fit gets the status `skipped` instead of `failed`, with the message as its reason.
    """
