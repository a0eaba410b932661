"""Aggregate per-window values to scores, over all windows or by group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from benchmarks.scoring.metrics import METRICS, SKILL_COMPONENTS
from benchmarks.scoring.nan_arithmetic import safe_divide
from benchmarks.store.schema import FIT_KEYS
from forecasters.interface import FloatArray, IntArray
from forecasters.registry import REFERENCE_MODELS

type WindowColumns = Mapping[str, FloatArray]  # a column of windows.parquet → (window,)


@dataclass(frozen=True)
class WindowGroups:
    """A partition of windows into groups, and of each group into one subgroup per target."""

    subgroup_indices: IntArray  # (window,)
    group_indices: IntArray  # (subgroup,)

    @classmethod
    def from_indices(cls, target_indices: IntArray, group_indices: IntArray | int = 0) -> Self:
        """Partition by two (window,) arrays. By default, all windows are one group."""
        target_count = target_indices.max(initial=0) + 1
        subgroup_indices, keys = pd.factorize(group_indices * target_count + target_indices)
        return cls(subgroup_indices, keys // target_count)

    def sum_by_subgroup(self, values: FloatArray) -> FloatArray:
        return _sum_by_index(values, self.subgroup_indices)

    def sum_by_group(self, values: FloatArray) -> FloatArray:
        return _sum_by_index(self.sum_by_subgroup(values), self.group_indices)

    def average_subgroups(self, values: FloatArray) -> FloatArray:
        """Return (group,): the mean of the (subgroup,) `values` that are not NaN."""
        counts = np.bincount(self.group_indices, ~np.isnan(values))
        return safe_divide(_sum_by_index(values, self.group_indices), counts)


def _sum_by_index(values: FloatArray, indices: IntArray) -> FloatArray:
    return np.asarray(np.bincount(indices, np.where(np.isnan(values), 0.0, values)), float)


def aggregate_metric(
    name: str, columns: WindowColumns, naive_columns: WindowColumns, groups: WindowGroups
) -> FloatArray:
    """Return (group,): the score of one fit. Only skill scores read `naive_columns` and `scale`."""
    metric = METRICS[name]
    if metric.is_skill_score:
        # Unlike a mean of ratios, a ratio of sums is bounded where naive's error is near 0 once.
        ratios = []
        for component in metric.skill_components:
            total, naive_total = (
                groups.sum_by_group(safe_divide(errors[component], columns["scale"]))
                for errors in (columns, naive_columns)
            )
            ratios.append(safe_divide(total, naive_total))
        return np.asarray(1 - np.mean(ratios, axis=0))
    values = columns[name]
    is_scored = ~np.isnan(values)
    if metric.weight is None:
        counts = groups.sum_by_group(is_scored.astype(float))
        return safe_divide(groups.sum_by_group(values), counts)
    weights = groups.sum_by_subgroup(np.where(is_scored, columns[metric.weight], 0.0))
    target_scores = safe_divide(groups.sum_by_subgroup(values), weights) ** metric.exponent
    return groups.average_subgroups(target_scores)


def aggregate_windows(
    windows: pd.DataFrame, by: Sequence[str] = (), metrics: Sequence[str] | None = None
) -> pd.DataFrame:
    """Return a row per task, model and value of the columns `by`: each score's mean over seeds.

    `windows` holds rows of windows.parquet in their stored order, with the same windows for every
    fit of a task. Skill scores need the rows of `naive`. A metric without its columns is NaN.
    """
    names, tables = list(METRICS if metrics is None else metrics), []
    for task, rows in windows.groupby("task", sort=False):
        fits = rows.groupby(list(FIT_KEYS[1:]), sort=False)
        first_fit = rows.iloc[next(iter(fits.indices.values()))]
        grouped = first_fit.groupby(["task", *by], sort=False, dropna=False)
        keys = grouped.head(1)[list(by)].reset_index(drop=True)
        target_indices = pd.factorize(first_fit["target"])[0]
        groups = WindowGroups.from_indices(target_indices, np.asarray(grouped.ngroup(), np.int64))
        naive_rows = rows[rows["model"] == REFERENCE_MODELS[0]].reset_index(drop=True)
        naive_columns = _select_columns(naive_rows.reindex(range(len(first_fit))), SKILL_COMPONENTS)
        column_names = ["scale", *(column for name in names for column in get_columns(name))]
        scores_by_model: dict[str, list[list[FloatArray]]] = {}
        for (model, _), fit in fits:
            columns = _select_columns(fit, list(dict.fromkeys(column_names)))
            scores = [aggregate_metric(name, columns, naive_columns, groups) for name in names]
            scores_by_model.setdefault(str(model), []).append(scores)
        for model, seed_scores in scores_by_model.items():
            means = dict(zip(names, np.mean(seed_scores, axis=0), strict=True))
            tables.append(keys.assign(task=str(task), model=model, **means))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.reindex(columns=["task", "model", *by, *names])


def get_columns(name: str) -> tuple[str, ...]:
    """Return the columns of windows.parquet, except `scale`, that metric `name` aggregates."""
    metric = METRICS[name]
    return metric.skill_components or ((name, metric.weight) if metric.weight else (name,))


def _select_columns(rows: pd.DataFrame, names: Sequence[str]) -> WindowColumns:
    return dict(zip(names, rows.reindex(columns=list(names)).to_numpy(float).T, strict=True))
