"""Fit models on all the data, and combine their seeds into one forecast with quantiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from benchmarks.config.suite import Suite
from benchmarks.data.outlier_masking import mask_outliers
from benchmarks.data.task import Task
from benchmarks.experiment.evaluation import TaskEvaluation
from benchmarks.experiment.experiment import run_fits
from benchmarks.experiment.tuning.study import apply_best_trials
from benchmarks.experiment.weighted_ensemble import NO_MEMBER_FAILURE, WeightedEnsemble, Weights
from benchmarks.model_loading.resolution import ModelSet
from benchmarks.runner.planning import ExecutionResult
from benchmarks.scoring.calibration import QuantileCalibrator
from benchmarks.scoring.ensembles import add_weighted_forecasts, average_seeds
from benchmarks.store.fit_result import BacktestForecasts, FitFailure, FitResult


@dataclass(frozen=True, eq=False)
class FinalFit:
    forecasts: dict[str, BacktestForecasts]  # by model, in the order of `future.csv`
    failures: dict[str, str]  # model → error message
    weights: dict[str, Weights]  # by weighted ensemble
    clipping_notes: tuple[str, ...]

    @classmethod
    def from_results(
        cls, results: Mapping[str, FitResult], weights: Mapping[str, Weights], fits: TaskEvaluation
    ) -> Self:
        forecasts, failures = {}, {}
        for name, result in results.items():
            if isinstance(result, FitFailure):
                failures[name] = result.reason
            else:
                forecasts[name] = result
        used_weights = {name: weights[name] for name in forecasts if name in weights}
        return cls(forecasts, failures, used_weights, fits.clipper.describe_clipping())


def plan_final_fits(
    task: Task, model_set: ModelSet, suite: Suite, calibrate: bool
) -> TaskEvaluation:
    """Baselines get the raw history in a backtest, but must not repeat an outlier here."""
    evaluation = TaskEvaluation.from_task(task, model_set, suite, calibrate)
    baselines = [name for name, model in model_set.models.items() if model.is_baseline]
    if not baselines:
        return evaluation
    masked = TaskEvaluation.from_task(
        mask_outliers(task), model_set.select_models(baselines), suite, calibrate=False
    )
    plans = dict(evaluation.model_plans)
    for name in baselines:
        plans[name] = replace(plans[name], fits=masked.model_plans[name].fits)
    return replace(evaluation, model_plans=plans)


def refit_models(
    suite: Suite,
    task: Task,
    names: Sequence[str],
    weights: Mapping[str, Weights],
    backtest: TaskEvaluation,
    backtest_execution: ExecutionResult,
) -> FinalFit:
    """Fit `names` on `task`, with intervals from the errors of `backtest`.

    Of a weighted ensemble, only the members in `weights` are fitted. A member that fails is listed
    in `failures`, and the weights of the others are normalized.
    """
    fitted_names = [member for name in names for member in weights.get(name, [name])]
    model_set = apply_best_trials(backtest.model_set, backtest.studies).select_models(fitted_names)
    refit = plan_final_fits(task, model_set, suite, calibrate=False)
    execution = run_fits(suite, [refit])
    calibrator = QuantileCalibrator(task, [backtest.calibration_task, backtest.task])

    @cache
    def load_result(name: str) -> FitResult:
        if name in weights:
            result = _combine_members(load_members(name), normalize_weights(name))
        else:
            result = average_seeds(list(refit.load_results_by_seed(name, execution).values()))
        if isinstance(result, FitFailure):
            return result
        if result.quantiles is None:
            backtests = backtest.load_results_by_seed(name, backtest_execution)
            earlier_results = [
                backtest.load_calibration_result(name, backtest_execution),
                average_seeds(list(backtests.values())),
            ]
            result = calibrator.add_quantiles(result, earlier_results)
        elif name in backtest.model_set.ensembles:
            result = calibrator.extend_to_zero(result)
        return refit.clipper.clip_result(name, result)

    def load_members(name: str) -> dict[str, BacktestForecasts]:
        members = {member: load_result(member) for member in weights[name]}
        return {
            member: result
            for member, result in members.items()
            if isinstance(result, BacktestForecasts)
        }

    def normalize_weights(name: str) -> Weights:
        remaining = {member: weights[name][member] for member in load_members(name)}
        return {member: weight / sum(remaining.values()) for member, weight in remaining.items()}

    results = {name: load_result(name) for name in names}
    for name in fitted_names:
        if isinstance(result := load_result(name), FitFailure):
            results[name] = result
    used_weights = {name: normalize_weights(name) for name in names if name in weights}
    return FinalFit.from_results(results, used_weights, refit)


def fit_named_models(suite: Suite, evaluation: TaskEvaluation, names: Sequence[str]) -> FinalFit:
    """Fit `names` without a backtest. Intervals and weights come from the calibration windows."""
    execution = run_fits(suite, [evaluation])
    results, weights = {}, {}
    member_failures: dict[str, FitResult] = {}
    for name in names:
        if name in evaluation.model_set.weighted_ensembles:
            ensemble = WeightedEnsemble(name, evaluation, execution, suite.metric)
            results_by_seed, weights[name] = ensemble.compute_results(), ensemble.final_weights
            member_failures |= _find_failures(ensemble.members, evaluation, execution)
        else:
            results_by_seed = evaluation.load_calibrated_results(name, execution)
        results[name] = average_seeds(list(results_by_seed.values()))
    return FinalFit.from_results(results | member_failures, weights, evaluation)


def _find_failures(
    names: Sequence[str], evaluation: TaskEvaluation, execution: ExecutionResult
) -> dict[str, FitFailure]:
    """Return a failure for each of `names` that has a failed fit. A skipped fit is not one."""
    return {
        name: result
        for name in names
        for result in evaluation.load_results_by_seed(name, execution).values()
        if isinstance(result, FitFailure) and result.status == "failed"
    }


def _combine_members(members: Mapping[str, BacktestForecasts], weights: Weights) -> FitResult:
    total = None
    for name, member in members.items():
        total = add_weighted_forecasts(total, member, np.array([weights[name]]))
    return total or NO_MEMBER_FAILURE
