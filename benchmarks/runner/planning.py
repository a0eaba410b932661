"""Plan the fits of a run, and map each fit to its result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

from benchmarks.data.task import Task
from benchmarks.runner.cache_keys import (
    compute_cache_key,
    compute_model_fingerprint,
    hash_model_source,
)
from benchmarks.runner.fitting import FitSpec, Job
from benchmarks.store.fit_result import FitFailure, FitResult, concatenate_results
from benchmarks.store.forecast_cache import ForecastCache
from forecasters.model_spec import ModelSpec
from forecasters.neural.settings import PipelineSettings

MAX_PANEL_SHARDS = 32  # constant, so that cache keys do not depend on the worker count
CALIBRATION_SEED = 0  # constant, so that prediction intervals do not depend on the other seeds


@dataclass(frozen=True)
class ModelPlan:
    """The fits of one model on one task."""

    model: ModelSpec
    fits: Mapping[int, tuple[FitSpec, ...]]  # by seed; one fit per shard of the panel
    calibration_fits: tuple[FitSpec, ...] = ()  # one per shard
    calibrates: bool = False  # whether `calibration_fits` run together with `fits`

    @property
    def all_fits(self) -> list[FitSpec]:
        return list(chain(*self.fits.values(), self.calibration_fits if self.calibrates else ()))

    def select_calibration_fits(self) -> Self:
        """Return a plan that runs only `calibration_fits`."""
        return replace(self, fits={}, calibrates=True)

    def build_jobs(self, pending_keys: set[str], worker_count: int) -> list[Job]:
        """Return a job per worker for a per-series model, and a single job for any other."""
        fits = tuple(fit for fit in self.all_fits if fit.key in pending_keys)
        job_count = min(len(fits), worker_count if self.model.per_series else 1)
        return [Job(self.model, fits[start::job_count]) for start in range(job_count)]


@dataclass(frozen=True)
class ExecutionResult:
    """The results of all fits. Failures are not cached, so the next run retries them."""

    store: ForecastCache
    stored_keys: Mapping[str, str]  # by `FitSpec.key`
    failures: Mapping[str, FitFailure]  # by `FitSpec.key`
    trained_count: int
    reused_count: int
    seconds: float

    def merge(self, other: Self) -> Self:
        """Return the results of both executions, as if they had been one."""
        return replace(
            self,
            stored_keys={**self.stored_keys, **other.stored_keys},
            failures={**self.failures, **other.failures},
            trained_count=self.trained_count + other.trained_count,
            reused_count=self.reused_count + other.reused_count,
            seconds=self.seconds + other.seconds,
        )

    def has_result(self, shard_fits: tuple[FitSpec, ...]) -> bool:
        return all(fit.key in self.stored_keys or fit.key in self.failures for fit in shard_fits)

    def identify_result(self, key: str) -> str | None:
        """Return a text that changes with the result of the fit `key`; None if it has no result."""
        if failure := self.failures.get(key):
            return f"{failure.status}: {failure.reason}"
        return self.store.read_checksum(self.stored_keys[key]) if key in self.stored_keys else None

    def load_result(self, shard_fits: tuple[FitSpec, ...]) -> FitResult:
        """Return the results of `shard_fits`, concatenated along the series axis."""
        return concatenate_results([self._load_shard_result(fit.key) for fit in shard_fits])

    def _load_shard_result(self, key: str) -> FitResult:
        return (
            self.failures.get(key)
            or self.store.load(self.stored_keys[key])
            or FitFailure("the cached forecast was deleted during the run")
        )


class FitPlanner:
    """Creates the `ModelPlan` of each model on one task."""

    def __init__(self, task: Task, calibration_task: Task | None, seeds: tuple[int, ...]) -> None:
        self.task = task
        self.calibration_task = calibration_task
        self.seeds = seeds
        self._source_hashes: dict[tuple[str, ...], str] = {}  # by `ModelSpec.source_packages`
        # All models share the shards, so the data of each is hashed once.
        self._shards = _split_into_shards(task)
        self._calibration_shards = _split_into_shards(calibration_task) if calibration_task else []

    def plan_model(
        self, model: ModelSpec, pipeline: PipelineSettings | None, calibrate: bool
    ) -> ModelPlan:
        """Return the plan of `model`. Its calibration fit is deferred unless `calibrate` is set."""
        model = _merge_pipeline_settings(model, pipeline)
        if model.source_packages not in self._source_hashes:
            self._source_hashes[model.source_packages] = hash_model_source(model)
        fingerprint = compute_model_fingerprint(model, self._source_hashes[model.source_packages])

        def build_fit(task: Task, seed: int) -> FitSpec:
            identity = fingerprint + task.names_hash if model.is_plugin else fingerprint
            return FitSpec(compute_cache_key(identity, task, seed), task, seed)

        def build_fits(task: Task, shards: list[Task], seed: int) -> tuple[FitSpec, ...]:
            seed = seed if model.stochastic else 0
            fit_tasks = shards if model.per_series else [task]
            return tuple(build_fit(fit_task, seed) for fit_task in fit_tasks)

        seeds = self.seeds if model.stochastic else self.seeds[:1]
        fits = {seed: build_fits(self.task, self._shards, seed) for seed in seeds}
        if self.calibration_task is None:
            return ModelPlan(model, fits)
        calibration_fits = build_fits(
            self.calibration_task, self._calibration_shards, CALIBRATION_SEED
        )
        return ModelPlan(model, fits, calibration_fits, calibrate)


def _split_into_shards(task: Task) -> list[Task]:
    series_count = len(task.dataset.ids)
    shard_size = math.ceil(series_count / MAX_PANEL_SHARDS)
    starts = range(0, series_count, shard_size)
    panel = replace(task, panel_size=series_count)
    return [panel.select_series(slice(start, start + shard_size)) for start in starts]


def _merge_pipeline_settings(model: ModelSpec, pipeline: PipelineSettings | None) -> ModelSpec:
    """Add the task's `pipeline` settings to the model's own, which take precedence."""
    if not model.uses_pipeline or pipeline is None:
        return model
    overrides = PipelineSettings.model_validate(model.settings.get("pipeline", {}))
    return replace(model, settings={**model.settings, "pipeline": overrides.merge_over(pipeline)})
