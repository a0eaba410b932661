"""Fit a model, forecast from every origin, and validate the forecasts."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import batched, chain, starmap
from typing import Any

import numpy as np

from benchmarks.data.task import Task
from benchmarks.errors import format_exception
from benchmarks.runner.resolution import compute_resolution
from benchmarks.store.fit_result import BacktestForecasts, FitFailure, FitResult
from forecasters.interface import (
    QUANTILE_LEVELS,
    FitSummary,
    FloatArray,
    Forecast,
    Forecaster,
    History,
    StagedForecaster,
    UnsuitableError,
)
from forecasters.model_spec import ModelSpec
from forecasters.preprocessing.local_time import HorizonMapping
from forecasters.preprocessing.preprocessor import Preprocessor, restore_horizon

MAX_FORECAST_MAGNITUDE = 1e150  # squared errors remain finite
DENSE_BATCH_SIZE = 256  # origins per prediction call in a dense task


@dataclass(frozen=True)
class FitSpec:
    """One backtest: a task, or a shard of one, with one seed."""

    key: str  # the cache key of its result
    task: Task
    seed: int
    settings: Mapping[str, Any] | None = None  # if set, these replace those of the job's model


@dataclass(frozen=True)
class Job:
    """Fits of one model that run in one process, so that they share its compiled programs."""

    model: ModelSpec
    fits: tuple[FitSpec, ...]


class InvalidForecastError(Exception):
    """Raised if a forecast has the wrong shape or non-finite values."""


@dataclass(frozen=True)
class PreparedFit:
    """The seed-independent state of a staged forecaster on one task."""

    task: Task
    origins: tuple[int, ...]
    forecaster: StagedForecaster[Any]
    inputs: tuple[Any, ...]  # one per origin
    mappings: tuple[HorizonMapping | None, ...]  # one per origin

    def run(self, seed: int) -> tuple[Forecaster, Iterable[Any]]:
        self.forecaster.train(seed)
        predict = self._predict_dense if self.task.is_dense else self.forecaster.predict_batch
        forecasts = predict(self.inputs)
        return self.forecaster, map(restore_horizon, forecasts, self.mappings, strict=True)

    def _predict_dense(self, inputs: Sequence[Any]) -> Iterable[Forecast]:
        """Predict in batches. Only the sampled origins need quantiles."""
        predict_batch = self.forecaster.predict_batch
        predict_points = getattr(self.forecaster, "predict_point_batch", predict_batch)
        sampled_origins = set(self.task.select_sampled_origins().origins)
        sampled_inputs = {
            origin: model_input
            for origin, model_input in zip(self.origins, inputs, strict=True)
            if origin in sampled_origins
        }
        sampled_forecasts = _predict_in_batches(predict_batch, sampled_inputs.values())
        forecasts_by_origin = dict(zip(sampled_inputs, sampled_forecasts, strict=True))
        point_forecasts = _predict_in_batches(predict_points, inputs)
        return map(forecasts_by_origin.get, self.origins, point_forecasts, strict=True)


def _predict_in_batches(
    predict: Callable[[Sequence[Any]], Sequence[Forecast]], inputs: Iterable[Any]
) -> Iterator[Forecast]:
    return chain.from_iterable(map(predict, batched(inputs, DENSE_BATCH_SIZE, strict=False)))


class ModelRunner:
    """Runs the fits of one model. Consecutive seeds of a `StagedForecaster` share `prepare`."""

    def __init__(self, model: ModelSpec) -> None:
        self.model = model
        self._prepared: PreparedFit | None = None

    @cached_property
    def _source_object(self) -> Any:
        return self.model.load_object()

    def replace_settings(self, settings: Mapping[str, Any]) -> None:
        """Change the model's settings. Its source object, a key of compiled programs, is kept."""
        self.model, self._prepared = replace(self.model, settings=settings), None

    def run(
        self, task: Task, origins: tuple[int, ...], seed: int
    ) -> tuple[Forecaster, Iterable[Any]]:
        """Return the forecaster, fitted at `origins[0]`, and its forecast at each origin."""
        if self._prepared and self._prepared.task is task and self._prepared.origins == origins:
            return self._prepared.run(seed)

        forecaster = self.model.build(self._source_object)
        history = task.get_fit_history(origins[0])
        if not getattr(forecaster, "uses_validation", False):
            history = history.drop_validation()
        preprocessor = Preprocessor.fit(self.model.preprocessing, history.drop_validation())
        training_history, _ = preprocessor.transform(history)
        # Lazy, because the history at a later origin contains the future of an earlier one.
        histories = (preprocessor.transform(task.get_history(origin)) for origin in origins)

        if isinstance(forecaster, StagedForecaster):
            forecaster.prepare(training_history)
            pairs = [(forecaster.make_input(history), mapping) for history, mapping in histories]
            inputs, mappings = zip(*pairs, strict=True)
            self._prepared = PreparedFit(task, origins, forecaster, inputs, mappings)
            return self._prepared.run(seed)

        forecaster.fit(training_history, seed)
        return forecaster, starmap(partial(_predict, forecaster), histories)


def _predict(forecaster: Forecaster, history: History, mapping: HorizonMapping | None) -> Any:
    return restore_horizon(forecaster.predict(history), mapping)


def run_job(job: Job, start_index: int = 0) -> Iterator[FitResult]:
    """Yield the result of each fit from `start_index` on. An exception fails only its fit."""
    runner = ModelRunner(job.model)
    for fit in job.fits[start_index:]:
        if fit.settings is not None:
            runner.replace_settings(fit.settings)
        try:
            yield _run_backtest(runner, fit)
        except UnsuitableError as error:
            yield FitFailure(str(error), "skipped")
        except InvalidForecastError as error:
            yield FitFailure(str(error))
        except Exception as error:
            yield FitFailure(format_exception(error))


def _run_backtest(runner: ModelRunner, fit: FitSpec) -> BacktestForecasts:
    task, start_time = fit.task, time.perf_counter()
    sampled_origins = set(task.select_sampled_origins().origins)
    means, quantiles, summaries = [], [], []
    for origins in task.origins_by_fit:
        random.seed(fit.seed)
        np.random.seed(fit.seed)  # noqa: NPY002 - for plug-ins that draw from the global state
        forecaster, predictions = runner.run(task, origins, fit.seed)
        summaries.append(getattr(forecaster, "fit_summary", FitSummary()))
        for origin, prediction in zip(origins, predictions, strict=True):
            forecast = _validate_forecast(prediction, task, origin in sampled_origins)
            means.append(forecast.mean)
            if forecast.quantiles is not None:
                quantiles.append(forecast.quantiles)
    mean = np.array(means)
    sorted_quantiles = np.sort(quantiles) if len(quantiles) == len(sampled_origins) else None
    reached_step_limit = any(summary.reached_step_limit for summary in summaries)
    summary = replace(summaries[0], reached_step_limit=reached_step_limit)
    seconds = time.perf_counter() - start_time
    resolution = compute_resolution(task, runner.model) if task.is_dense else None
    return BacktestForecasts(mean, sorted_quantiles, seconds, summary, resolution=resolution)


def _validate_forecast(prediction: Any, task: Task, keep_quantiles: bool) -> Forecast:
    """Return the scored steps of `prediction`, which must also cover the gap."""
    forecast = prediction if isinstance(prediction, Forecast) else Forecast(prediction)
    _, series_count, _, target_count = task.forecast_shape
    shape = (series_count, task.total_horizon, target_count)
    mean = _validate_array(forecast.mean, shape, "forecast")[:, task.gap :]
    if forecast.quantiles is None or not keep_quantiles:
        return Forecast(mean)
    quantiles = _validate_array(forecast.quantiles, (*shape, len(QUANTILE_LEVELS)), "quantiles")
    return Forecast(mean, quantiles[:, task.gap :])


def _validate_array(values: Any, shape: tuple[int, ...], name: str) -> FloatArray:
    array = np.array(values, dtype=float)
    if array.shape != shape:
        raise InvalidForecastError(f"the shape of the {name} is {array.shape}, not {shape}")
    if not (np.abs(array) < MAX_FORECAST_MAGNITUDE).all():
        raise InvalidForecastError(f"some values of the {name} are not finite")
    return array
