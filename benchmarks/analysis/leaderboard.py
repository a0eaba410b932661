"""The leaderboard of a run: ranks, confidence intervals and tests, per task and overall."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.analysis.confidence_intervals import compute_confidence_interval
from benchmarks.analysis.correlation import compute_task_correlations
from benchmarks.analysis.gaps import Gap, PairwiseGaps, compute_pairwise_gaps
from benchmarks.analysis.ranking import OVERALL, ModelRanking, rank_overall, rank_task
from benchmarks.analysis.reference_models import OPTIONAL_REFERENCE_MODELS, find_reference_name
from benchmarks.analysis.sampling_units import SamplingUnits, select_sampling_units
from benchmarks.analysis.significance import SignificanceResults, run_significance_tests
from benchmarks.analysis.task_groups import (
    PublishedModel,
    ResolvedTaskGroup,
    collect_published_models,
    resolve_task_groups,
)
from benchmarks.analysis.window_errors import load_recent_series, load_window_errors
from benchmarks.scoring.metrics import METRICS, validate_ranking_metric
from benchmarks.store.manifest import ModelRecord
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import SEED_AVERAGED_FILE, SERIES_FILE
from forecasters.interface import FloatArray

SIGNIFICANCE_COLUMNS = (
    "beats_naive",
    "tied_with_best",
    "beats_reference",
    *(model.column for model in OPTIONAL_REFERENCE_MODELS),
)


@dataclass(frozen=True)
class Leaderboard:
    rankings: Mapping[str, ModelRanking]  # by task, `overall` first
    significance: Mapping[str, SignificanceResults]
    sampling_units: Mapping[str, SamplingUnits | None]
    seed_averaged: Mapping[str, FloatArray]  # task → (model,), by the metric that the task ranks by
    reference: str | None = None  # the incumbent, which `--reference` names
    task_groups: tuple[ResolvedTaskGroup, ...] = ()
    published: tuple[PublishedModel, ...] = ()

    @property
    def primary_task(self) -> str:
        """The task that the summary describes: `overall`, or the run's only task."""
        return OVERALL if len(self.sampling_units) > 1 else next(iter(self.sampling_units))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per task and model, best first."""
        return pd.concat(self.tables_by_task.values(), ignore_index=True)

    @cached_property
    def tables_by_task(self) -> dict[str, pd.DataFrame]:
        """The rows of each task, indexed by the model's index in the manifest."""
        return {task: self._build_table(task) for task in self.rankings}

    @cached_property
    def gaps(self) -> dict[str, PairwiseGaps]:
        """By task, the gaps between all models on the metric that the task ranks by."""
        return {task: compute_pairwise_gaps(ranking) for task, ranking in self.rankings.items()}

    @cached_property
    def pairwise_table(self) -> pd.DataFrame:
        """A row per task and ordered pair of different models, in the order of `table`."""
        return pd.concat(map(self._build_pairwise_table, self.rankings), ignore_index=True)

    def _build_pairwise_table(self, task: str) -> pd.DataFrame:
        rows = self.tables_by_task[task]
        names, indices = rows["model"].to_numpy(), rows.index.to_numpy()
        first, second = np.nonzero(~np.eye(len(rows), dtype=bool))
        values = self.gaps[task].values[indices[first], indices[second]]
        keys = {"task": task, "model": names[first], "other_model": names[second]}
        return pd.DataFrame(keys | dict(zip(Gap._fields, values.T, strict=True)))

    def _build_table(self, task: str) -> pd.DataFrame:
        ranking, significance = self.rankings[task], self.significance[task]
        win_rate, skill = ranking.compare_with_seasonal_naive()
        columns: dict[str, Any] = {"task": task, "model": [model.name for model in ranking.models]}
        columns["rank"] = pd.Series(ranking.ranks).astype("Int64")
        columns["ranked_by"] = ranking.metric
        columns["beats_naive"] = significance.beats_naive.to_nullable_array()
        columns["tied_with_best"] = significance.tied_with_best.to_nullable_array()
        for reference in OPTIONAL_REFERENCE_MODELS:
            cells: list[bool | None] = [None] * len(ranking.models)
            if ranking.best_index is not None:
                cells[ranking.best_index] = significance.best_beats.get(reference.name)
            columns[reference.column] = pd.array(cells, dtype="boolean")
        columns["seeds"] = ranking.seed_counts
        columns["failures"] = ranking.failure_counts
        columns["skips"] = ranking.skip_counts
        for name, estimate in ranking.estimates.items():
            low, high = _compute_compatible_interval(ranking, significance, name)
            columns |= {name: estimate.score, f"{name}_std": estimate.std}
            columns |= {f"{name}_low": low, f"{name}_high": high}
        columns["across_tasks_low"] = columns["across_tasks_high"] = np.nan
        if random_effects_mean := ranking.across_tasks.get(ranking.metric):
            low, high = compute_confidence_interval(ranking.metric, random_effects_mean)
            columns |= {"across_tasks_low": low, "across_tasks_high": high}
        columns["seed_averaged"] = self.seed_averaged.get(task, np.nan)
        columns |= {"win_rate": win_rate, "skill": skill, "seconds": ranking.seconds}
        columns["evidence"] = ranking.estimates[ranking.metric].sample_size
        columns["mean_win_rate"] = ranking.compute_mean_win_rate()
        columns |= self._build_gap_columns(task, "gap_to_best", ranking.best_index)
        columns["parameter_count"] = pd.Series(ranking.parameter_counts).astype("Int64")
        columns["step_limit_count"] = ranking.step_limit_counts
        reference_index = ranking.get_model_index(self.reference) if self.reference else None
        columns |= self._build_gap_columns(task, "gap_to_reference", reference_index)
        columns["beats_reference"] = significance.beats_reference.to_nullable_array()
        row_order = np.lexsort((np.isnan(ranking.ranks), ranking.sort_positions))
        return pd.DataFrame(columns).iloc[row_order]

    def _build_gap_columns(self, task: str, prefix: str, other_index: int | None) -> dict[str, Any]:
        names = (prefix, f"{prefix}_low", f"{prefix}_high")
        if other_index is None:
            return dict.fromkeys(names, np.nan)
        *gaps, _ = self.gaps[task].values[:, other_index].T
        return dict(zip(names, gaps, strict=True))


def load_leaderboard(
    run: RunDirectory,
    metric: str | None = None,
    reference: str | None = None,
    table_metrics: Sequence[str] = (),
) -> Leaderboard:
    """Rank `run`. The options default to those of its manifest."""
    manifest, scores = run.manifest, run.read_scores([*METRICS, "seconds"])
    series_loaders = {
        task.name: cache(partial(load_recent_series, run, task)) for task in manifest.tasks
    }
    units_by_task: dict[str, SamplingUnits | None] = dict.fromkeys(series_loaders)
    for task in manifest.tasks:
        if windows := load_window_errors(run, task):
            units_by_task[task.name] = select_sampling_units(
                task, windows, series_loaders[task.name]
            )
    correlations = None
    if len(units_by_task) > 1 and run.has_file(SERIES_FILE):
        correlations = compute_task_correlations([load() for load in series_loaders.values()])
    leaderboard = build_leaderboard(
        scores,
        manifest.models,
        manifest.metric if metric is None else metric,
        units_by_task,
        seed_averaged=run.seed_averaged if run.has_file(SEED_AVERAGED_FILE) else None,
        task_correlations=correlations,
        reference=manifest.reference if reference is None else reference,
    )
    groups = resolve_task_groups(manifest, leaderboard.rankings[OVERALL].metric, table_metrics)
    return replace(leaderboard, task_groups=groups, published=collect_published_models(manifest))


def build_leaderboard(
    scores: pd.DataFrame,
    models: tuple[ModelRecord, ...],
    metric: str,
    units_by_task: Mapping[str, SamplingUnits | None],
    seed_averaged: pd.DataFrame | None = None,
    task_correlations: FloatArray | None = None,
    reference: str | None = None,
) -> Leaderboard:
    """Rank `models` by `metric` on each task that is a key of `units_by_task`."""
    validate_ranking_metric(metric)
    if reference is not None:
        reference = find_reference_name(reference, [model.name for model in models])
    tasks = [
        rank_task(name, scores, models, metric, units) for name, units in units_by_task.items()
    ]
    overall = rank_overall(tasks, task_correlations)
    return Leaderboard(
        rankings={ranking.task: ranking for ranking in (overall, *tasks)},
        significance=run_significance_tests(overall, tasks, reference),
        sampling_units=units_by_task,
        seed_averaged=_compute_seed_averaged_scores(seed_averaged, scores, overall, tasks),
        reference=reference,
    )


def _compute_compatible_interval(
    ranking: ModelRanking, significance: SignificanceResults, metric: str
) -> tuple[FloatArray, FloatArray]:
    """Return the confidence limits, truncated at naive's score for a model that beats `naive`."""
    low, high = compute_confidence_interval(metric, ranking.estimates[metric])
    if metric not in (ranking.metric, "rmse_skill"):
        return low, high
    beats_naive = significance.beats_naive.is_true
    if METRICS[metric].is_skill_score:
        return np.where(beats_naive, np.maximum(low, 0), low), high
    if ranking.is_relative_to_naive and METRICS[metric].has_units:
        return low, np.where(beats_naive, np.minimum(high, 1), high)
    return low, high


def _compute_seed_averaged_scores(
    seed_averaged: pd.DataFrame | None,
    scores: pd.DataFrame,
    overall: ModelRanking,
    tasks: Sequence[ModelRanking],
) -> dict[str, FloatArray]:
    """Return, by task, the score of each model's mean forecast; NaN for a model with one seed."""
    if seed_averaged is None or seed_averaged.empty:
        return {}
    models, metric = overall.models, overall.requested_metric
    averaged_models = seed_averaged["model"].to_numpy(str)
    is_averaged = np.isin([model.name for model in models], averaged_models)
    # The other models stay in the table, since overall scores are relative to `naive`.
    other_scores = scores[~scores["model"].isin(averaged_models)]
    table = pd.concat([other_scores, seed_averaged.assign(status="ok")]).assign(seed=0)
    averaged_tasks = [rank_task(ranking.task, table, models, metric, None) for ranking in tasks]
    pairs = zip([overall, *tasks], [rank_overall(averaged_tasks), *averaged_tasks], strict=True)
    return {
        ranking.task: np.where(is_averaged, averaged.estimates[ranking.metric].score, np.nan)
        for ranking, averaged in pairs
    }
