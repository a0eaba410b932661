"""Plan, run and score the trials of every tunable model on every task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchmarks.config.search_space import SearchSpace
from benchmarks.config.suite import Suite
from benchmarks.data.task import Task
from benchmarks.experiment.tuning.sampling import TrialValues, sample_trials
from benchmarks.experiment.tuning.spaces import select_search_space
from benchmarks.experiment.tuning.study import Study, Trial, apply_trial
from benchmarks.experiment.tuning.windows import build_tuning_task
from benchmarks.model_loading.resolution import ModelSet
from benchmarks.runner.execution import execute_plans
from benchmarks.runner.planning import ExecutionResult, FitPlanner, ModelPlan
from benchmarks.runner.shared_programs import merge_plans
from benchmarks.scoring.bounds import ForecastClipper
from benchmarks.scoring.calibration import QuantileCalibrator
from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.scorer import Scorer
from benchmarks.store.fit_result import FitFailure, FitResult
from benchmarks.store.forecast_cache import ForecastCache

TRIAL_SEED = 0  # constant, so that the selected settings do not depend on the run's seeds


@dataclass(frozen=True)
class StudyPlan:
    space: SearchSpace
    trials: list[tuple[TrialValues, ModelPlan]]


class TaskSearch:
    """The trials of all models on the validation windows of one task."""

    def __init__(self, validation_task: Task, model_set: ModelSet, suite: Suite) -> None:
        self.task, self.metric = validation_task, suite.metric
        self.study_plans: dict[str, StudyPlan] = {}
        pipeline = suite.tasks[self.task.name].pipeline
        history = self.task.get_history(self.task.origins[0])
        planner = FitPlanner(self.task, None, (TRIAL_SEED,))
        for name, model in model_set.models.items():
            declared = model_set.search_spaces.get(name, SearchSpace())
            space = select_search_space(model, declared, pipeline, history)
            if space.dimensions:
                trials = [
                    (values, planner.plan_model(apply_trial(model, values), pipeline, False))
                    for values in sample_trials(space, suite.trials)
                ]
                self.study_plans[name] = StudyPlan(space, trials)

    def iter_plans(self) -> Iterator[ModelPlan]:
        for study_plan in self.study_plans.values():
            yield from merge_plans([plan for _, plan in study_plan.trials])

    def score_trials(self, execution: ExecutionResult) -> tuple[Study, ...]:
        studies = []
        for name, study_plan in self.study_plans.items():
            trials = tuple(
                self._score_trial(name, values, execution.load_result(plan.fits[TRIAL_SEED]))
                for values, plan in study_plan.trials
            )
            origin_count = len(self.task.origins)
            studies.append(
                Study(self.task.name, name, self.metric, origin_count, study_plan.space, trials)
            )
        return tuple(studies)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.task)

    @cached_property
    def _calibrator(self) -> QuantileCalibrator:
        return QuantileCalibrator(self.task, [self.task])

    def _score_trial(self, name: str, values: TrialValues, result: FitResult) -> Trial:
        if isinstance(result, FitFailure):
            return Trial(values, failure_reason=result.reason)
        clipper = ForecastClipper(self.task)
        backtest = clipper.clip_result(name, result)
        if METRICS[self.metric].uses_quantiles:
            # A calibration fit would double the cost, so only earlier windows give residuals.
            backtest = clipper.clip_result(
                name, self._calibrator.add_quantiles(backtest, [backtest])
            )
        scores = self._scorer.aggregate_scores(self._scorer.compute_window_errors(backtest))
        return Trial(values, scores[self.metric], result.seconds)


def run_studies(
    suite: Suite, model_set: ModelSet, tasks: Sequence[Task]
) -> tuple[list[tuple[Study, ...]], ExecutionResult]:
    """Return the studies of each of `tasks`, which read no value after its first origin."""
    searches = [TaskSearch(build_tuning_task(task), model_set, suite) for task in tasks]
    plans = [plan for search in searches for plan in search.iter_plans()]
    execution = execute_plans(plans, ForecastCache(suite.cache_directory), suite, suite.quiet)
    return [search.score_trials(execution) for search in searches], execution
