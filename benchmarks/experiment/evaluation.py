"""The evaluation of a model set on one task: its planned fits and its calibrated forecasts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from benchmarks.config.suite import Suite, TaskConfig
from benchmarks.data.alignment import align_series
from benchmarks.data.dataset import Dataset
from benchmarks.data.loading import build_backtest_task
from benchmarks.data.splitting import build_calibration_task, drop_short_series
from benchmarks.data.task import Task
from benchmarks.experiment.lazy_results import LazyResults
from benchmarks.experiment.tuning.study import Study, apply_best_trials
from benchmarks.model_loading.resolution import ModelSet
from benchmarks.runner.planning import ExecutionResult, FitPlanner, ModelPlan
from benchmarks.scoring.bounds import ForecastClipper, set_bounds
from benchmarks.scoring.calibration import QuantileCalibrator
from benchmarks.scoring.ensembles import combine_forecasts
from benchmarks.store.fit_result import BacktestForecasts, FitResult
from forecasters.model_spec import ModelSpec
from forecasters.registry import ORACLE

MAX_UNINFORMED_FRACTION = 0.25  # of the origins, at which a weighted ensemble has equal weights

type ResultsBySeed = Mapping[int, FitResult]


@dataclass(frozen=True)
class TaskEvaluation:
    task: Task
    calibration_task: Task | None  # earlier windows, whose residuals calibrate the quantiles
    model_set: ModelSet
    model_plans: Mapping[str, ModelPlan]
    external_results: Mapping[str, ResultsBySeed] = field(default_factory=dict)
    studies: tuple[Study, ...] = ()  # only `model_plans` has their selected settings

    @classmethod
    def from_task(
        cls, task: Task, model_set: ModelSet, suite: Suite, calibrate: bool = True
    ) -> Self:
        """Plan the fits of every model, including the calibration fits if `calibrate` is true."""
        config = suite.tasks[task.name]
        task = replace(set_bounds(task, config), refit_every=suite.get_refit_interval(task.name))
        calibration_task = build_calibration_task(task) if calibrate else None
        planner = FitPlanner(task, calibration_task, suite.seed_list)
        calibrated_names = _select_calibrated_models(
            model_set,
            {name for name, model in model_set.models.items() if not model.has_native_quantiles},
        )
        if lacks_earlier_windows(task):
            for name in model_set.weighted_ensembles:
                calibrated_names.update(model_set.ensembles[name].members)
        model_plans = {
            name: planner.plan_model(
                _bind_process(model, config), config.pipeline, name in calibrated_names
            )
            for name, model in model_set.models.items()
        }
        return cls(task, calibration_task, model_set, model_plans)

    def apply_studies(self, studies: tuple[Study, ...], suite: Suite) -> Self:
        """Return the evaluation with every fit planned again, using the selected settings."""
        tuned = self.from_task(self.task, apply_best_trials(self.model_set, studies), suite)
        return replace(self, model_plans=tuned.model_plans, studies=studies)

    def plan_fallback_calibration(self, execution: ExecutionResult) -> list[ModelPlan]:
        """Return the deferred calibration fits that are needed since a model gave no quantiles."""
        deferred_plans = {
            name: plan
            for name, plan in self.model_plans.items()
            if plan.calibration_fits and not plan.calibrates
        }
        point_models = {
            name
            for name, plan in self.model_plans.items()
            if plan.model.has_native_quantiles and _lacks_quantiles(plan, execution)
        }
        calibrated_names = _select_calibrated_models(self.model_set, point_models)
        return [
            plan.select_calibration_fits()
            for name, plan in deferred_plans.items()
            if name in calibrated_names
        ]

    @cached_property
    def clipper(self) -> ForecastClipper:
        return ForecastClipper(self.task)

    @cached_property
    def calibrator(self) -> QuantileCalibrator:
        return QuantileCalibrator(self.task, [self.calibration_task, self.task])

    def iter_results(self, execution: ExecutionResult) -> Iterator[tuple[str, ResultsBySeed]]:
        """Yield the name and results of all but the weighted ensembles, one model at a time."""
        for name in (*self.model_plans, *self.model_set.ensembles):
            if name not in self.model_set.weighted_ensembles:
                yield name, self.load_calibrated_results(name, execution)
        for name, results in self.external_results.items():
            yield name, {seed: self.clipper.clip_result(name, results[seed]) for seed in results}

    def list_seeds(self, models: Iterable[str]) -> list[int]:
        return sorted({seed for model in models for seed in self.model_plans[model].fits})

    def load_calibrated_results(self, name: str, execution: ExecutionResult) -> LazyResults:
        """Return the results of `load_results_by_seed`, each with quantiles."""
        calibration_result = self.load_calibration_result(name, execution)
        results = self.load_results_by_seed(name, execution)

        def load_calibrated_result(seed: int) -> FitResult:
            result = results[seed]
            if not isinstance(result, BacktestForecasts):
                return result
            if result.quantiles is None:
                result = self.calibrator.add_quantiles(result, [calibration_result, result])
            if name in self.model_set.ensembles:
                result = self.calibrator.extend_to_zero(result)
            return self.clipper.clip_result(name, result)

        return LazyResults(results, load_calibrated_result)

    def load_results_by_seed(self, name: str, execution: ExecutionResult) -> LazyResults:
        """Return the results of the model or ensemble `name`, clipped to the task's bounds."""

        def load_clipped_results(model: str) -> LazyResults:
            fits = self.model_plans[model].fits
            return LazyResults(
                fits, lambda seed: self.clipper.clip_result(name, execution.load_result(fits[seed]))
            )

        if name in self.model_plans:
            return load_clipped_results(name)
        ensemble = self.model_set.ensembles[name]
        members = {member: load_clipped_results(member) for member in ensemble.members}

        def combine_members(seed: int) -> FitResult:
            results = {member: members[member].load_as_member(seed) for member in members}
            return combine_forecasts(results, ensemble.combine, self.task.sampled_indices)

        return LazyResults(self.list_seeds(members), combine_members)

    def load_calibration_result(self, name: str, execution: ExecutionResult) -> FitResult | None:
        """Return the forecasts of the calibration fit, or None if the model has no such fit."""
        if self.calibration_task is None:
            return None
        if name in self.model_plans:
            fits = self.model_plans[name].calibration_fits
            if not execution.has_result(fits):
                return None
            clipper = ForecastClipper(self.calibration_task)
            return clipper.clip_result(name, execution.load_result(fits))
        ensemble = self.model_set.ensembles[name]
        member_results = {
            member: result
            for member in ensemble.members
            if (result := self.load_calibration_result(member, execution))
        }
        if len(member_results) < len(set(ensemble.members)):
            return None
        sampled_indices = self.calibration_task.sampled_indices
        return combine_forecasts(member_results, ensemble.combine, sampled_indices)


def _bind_process(model: ModelSpec, config: TaskConfig) -> ModelSpec:
    """Pass the task's process to the oracle. Any other model is returned unchanged."""
    if model is not ORACLE:
        return model
    return replace(model, settings={"process_name": config.process_name})


def _select_calibrated_models(model_set: ModelSet, point_models: set[str]) -> set[str]:
    """Return `point_models`, which have no quantiles, and all members of their ensembles.

    A weighted ensemble combines its members' calibrated quantiles, and is not calibrated itself.
    """
    ensembles = model_set.ensembles.values()
    member_sets = [set(ensemble.members) for ensemble in ensembles if not ensemble.is_weighted]
    return point_models.union(*(members for members in member_sets if members & point_models))


def _lacks_quantiles(plan: ModelPlan, execution: ExecutionResult) -> bool:
    """Return whether the first successful fit of `plan` has only point forecasts."""
    results = map(execution.load_result, plan.fits.values())
    backtest = next((result for result in results if isinstance(result, BacktestForecasts)), None)
    return backtest is not None and backtest.quantiles is None


def lacks_earlier_windows(task: Task) -> bool:
    """Return whether so many origins precede the first window's end that weights need others."""
    return bool(np.mean(np.array(task.origins) < task.steps[0, -1]) > MAX_UNINFORMED_FRACTION)


def has_global_model(model_set: ModelSet) -> bool:
    """Return whether any model can learn from several series at once."""
    models = model_set.models.values()
    return bool(model_set.weighted_ensembles) or any(model.is_global for model in models)


def plan_backtest(name: str, dataset: Dataset, model_set: ModelSet, suite: Suite) -> TaskEvaluation:
    """Plan the rolling-origin backtest of the suite's task `name` on `dataset`."""
    task = build_backtest_task(name, suite.tasks[name], dataset)
    aligned_task, _ = align_series(task, {}, has_global_model(model_set))
    if aligned_task is not task:
        task = drop_short_series(aligned_task)
    return TaskEvaluation.from_task(task, model_set, suite)
