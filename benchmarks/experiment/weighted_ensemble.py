"""The backtest of an ensemble whose weights are selected again at each origin."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.data.local_times import format_origins
from benchmarks.experiment.evaluation import ResultsBySeed, TaskEvaluation, lacks_earlier_windows
from benchmarks.experiment.lazy_results import LazyResults
from benchmarks.runner.planning import ExecutionResult
from benchmarks.scoring.ensemble_selector import EnsembleSelector
from benchmarks.scoring.ensembles import add_weighted_forecasts
from benchmarks.store.fit_result import BacktestForecasts, FitFailure, FitResult
from benchmarks.store.schema import WEIGHT_COLUMNS
from forecasters.interface import FloatArray

MAX_SELECTION_COUNT = 32  # per seed; with more origins, several share their weights
NO_MEMBER_FAILURE = FitFailure("none of its members has a forecast")

type Weights = dict[str, float]  # by member; all positive


class WeightedEnsemble:
    """Each seed has its own weights, over the members whose fit with that seed succeeded."""

    def __init__(
        self, name: str, evaluation: TaskEvaluation, execution: ExecutionResult, metric: str
    ) -> None:
        self.name, self.evaluation, self.execution = name, evaluation, execution
        task = evaluation.task
        self.members = sorted(set(evaluation.model_set.ensembles[name].members))
        self.seeds = evaluation.list_seeds(self.members)
        self._origins_per_selection = math.ceil(len(task.origins) / MAX_SELECTION_COUNT)
        self._selection_origins = task.origins[:: self._origins_per_selection]
        self._metric = metric

    def compute_results(self) -> ResultsBySeed:
        """Return the weighted means of the members' point forecasts and quantiles."""
        evaluation, task = self.evaluation, self.evaluation.task
        selection_indices = np.arange(len(task.origins)) // self._origins_per_selection
        results_by_member = {
            member: evaluation.load_calibrated_results(member, self.execution)
            for member in self.members
        }

        def combine_members(seed: int) -> FitResult:
            total, selections = None, self._weights_by_seed[seed]
            for member, results in results_by_member.items():
                weights = np.array([selection.get(member, 0.0) for selection in selections])
                result = results.load_as_member(seed) if weights.any() else None
                if isinstance(result, BacktestForecasts):
                    total = add_weighted_forecasts(
                        total, result, weights[selection_indices], task.sampled_indices
                    )
            if total is None:
                return NO_MEMBER_FAILURE
            extended = evaluation.calibrator.extend_to_zero(total)
            return evaluation.clipper.clip_result(self.name, extended)

        return LazyResults(self.seeds, combine_members)

    @cached_property
    def final_weights(self) -> Weights:
        """The weights for a forecast beyond the data: from all windows, and the mean over seeds."""
        _, forecasts_by_seed = self._samples
        forecasts = {
            member: np.mean([forecasts[member] for forecasts in forecasts_by_seed.values()], axis=0)
            for member in self.members
            if all(member in forecasts for forecasts in forecasts_by_seed.values())
        }
        return self._select_weights(forecasts, [self.evaluation.task.dataset.length - 1])[0]

    def build_weight_table(self) -> pd.DataFrame:
        """Return the rows of `weights.csv`. Those of `final_weights` have no seed."""
        keys = (self.evaluation.task.name, self.name)
        rows = [(*keys, *row) for row in self._iter_weight_rows()]
        return pd.DataFrame(rows, columns=WEIGHT_COLUMNS).astype({"seed": "Int64"})

    def _iter_weight_rows(self) -> Iterator[tuple[int | None, str, str, float]]:
        dataset = self.evaluation.task.dataset
        *labels, final_label = format_origins(
            dataset, [*self._selection_origins, dataset.length - 1]
        )
        for seed, selections in self._weights_by_seed.items():
            for label, weights in zip(labels, selections, strict=True):
                yield from ((seed, label, *item) for item in weights.items())
        yield from ((None, final_label, *item) for item in self.final_weights.items())

    @cached_property
    def _weights_by_seed(self) -> dict[int, list[Weights]]:
        _, forecasts_by_seed = self._samples
        return {
            seed: self._select_weights(forecasts, self._selection_origins)
            for seed, forecasts in forecasts_by_seed.items()
        }

    def _select_weights(
        self, forecasts: dict[str, FloatArray], origins: Sequence[int]
    ) -> list[Weights]:
        if not forecasts:
            return [{} for _ in origins]
        selector, _ = self._samples
        models = self.evaluation.model_set.models
        is_baseline = np.array([models[member].is_baseline for member in forecasts])
        stacked_forecasts = np.stack(list(forecasts.values()))
        return [
            {member: float(weight) for member, weight in zip(forecasts, row, strict=True) if weight}
            for row in selector.select_weights(stacked_forecasts, is_baseline, origins)
        ]

    @cached_property
    def _samples(self) -> tuple[EnsembleSelector, dict[int, dict[str, FloatArray]]]:
        """The selector, and by seed and member the point forecasts of its windows."""
        evaluation, calibration_means = self.evaluation, self._load_calibration_means()
        tasks = [evaluation.task]
        if calibration_means and evaluation.calibration_task:
            tasks.append(evaluation.calibration_task)
        selector = EnsembleSelector(tasks, self._metric)
        forecasts: dict[int, dict[str, FloatArray]] = {seed: {} for seed in self.seeds}
        for member in self.members:
            results = evaluation.load_results_by_seed(member, self.execution)
            earlier_means = [calibration_means[member]] if member in calibration_means else []
            for seed in self.seeds:
                result = results.load_as_member(seed)
                if isinstance(result, BacktestForecasts):
                    forecasts[seed][member] = selector.sample_forecasts(
                        [result.mean, *earlier_means]
                    )
        return selector, forecasts

    def _load_calibration_means(self) -> dict[str, FloatArray]:
        """Return each member's calibration forecasts; none unless every working member has them."""
        evaluation, means = self.evaluation, {}
        if not lacks_earlier_windows(evaluation.task):
            return {}
        for member in self.members:
            result = evaluation.load_calibration_result(member, self.execution)
            if isinstance(result, BacktestForecasts):
                means[member] = result.mean
            elif any(
                isinstance(backtest, BacktestForecasts)
                for backtest in evaluation.load_results_by_seed(member, self.execution).values()
            ):
                return {}
        return means
