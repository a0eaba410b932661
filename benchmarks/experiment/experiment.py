"""Run a suite: plan, validate, fit, save, and report."""

from collections.abc import Iterator, Sequence

from benchmarks.config.suite import Suite
from benchmarks.data.loading import DatasetLoader
from benchmarks.experiment.evaluation import TaskEvaluation, plan_backtest
from benchmarks.experiment.external import plan_external_evaluation
from benchmarks.experiment.git_state import read_git_state
from benchmarks.experiment.ranked_run import RankedRun, rank_and_report
from benchmarks.experiment.run_writer import save_run
from benchmarks.experiment.tuning.search import run_studies
from benchmarks.experiment.validation import validate_experiment
from benchmarks.model_loading.resolution import resolve_models
from benchmarks.runner.execution import execute_plans
from benchmarks.runner.planning import ExecutionResult
from benchmarks.store.atomic_write import lock_directory
from benchmarks.store.forecast_cache import ForecastCache


def run_suite(suite: Suite, command: str) -> RankedRun:
    """Backtest every task of `suite`. The manifest records `command`, which reproduces the run."""
    evaluations = list(_plan_evaluations(suite))
    validate_experiment(suite, evaluations)
    git = read_git_state()
    evaluations, execution = tune_and_run_fits(suite, evaluations)
    with lock_directory(suite.run_directory):  # otherwise a concurrent run could be reported
        save_run(suite, command, git, evaluations, execution)
        return rank_and_report(suite.run_directory)


def _plan_evaluations(suite: Suite) -> Iterator[TaskEvaluation]:
    for name, config in suite.tasks.items():
        if config.forecasts is not None:  # it must be the only task
            yield plan_external_evaluation(name, suite)
            return
    model_set, loader = resolve_models(suite), None
    for name, config in suite.tasks.items():
        loader = DatasetLoader(config, previous=loader)
        yield plan_backtest(name, loader.build_backtest_dataset(), model_set, suite)


def tune_and_run_fits(
    suite: Suite, evaluations: list[TaskEvaluation]
) -> tuple[list[TaskEvaluation], ExecutionResult]:
    """Run any trials, then the fits with the selected settings. Return the updated evaluations."""
    if not suite.trials:
        return evaluations, run_fits(suite, evaluations)
    tasks = [evaluation.task for evaluation in evaluations]
    studies_by_task, trial_execution = run_studies(suite, evaluations[0].model_set, tasks)
    tuned_evaluations = [
        evaluation.apply_studies(studies, suite)
        for evaluation, studies in zip(evaluations, studies_by_task, strict=True)
    ]
    return tuned_evaluations, trial_execution.merge(run_fits(suite, tuned_evaluations))


def run_fits(suite: Suite, evaluations: Sequence[TaskEvaluation]) -> ExecutionResult:
    """Run the fits of `evaluations` that are not cached, then any fallback calibration fits."""
    cache = ForecastCache(suite.cache_directory)
    plans = [plan for evaluation in evaluations for plan in evaluation.model_plans.values()]
    execution = execute_plans(plans, cache, suite, suite.quiet)
    fallback_plans = [
        plan
        for evaluation in evaluations
        for plan in evaluation.plan_fallback_calibration(execution)
    ]
    if not fallback_plans:
        return execution
    return execution.merge(execute_plans(fallback_plans, cache, suite, suite.quiet))
