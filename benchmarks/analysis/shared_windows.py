"""Match the test windows of two runs whose data or origins differ, and score both on those."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from benchmarks.analysis.reference_models import NAIVE
from benchmarks.analysis.sampling_units import count_independent_windows
from benchmarks.scoring.aggregation import WindowGroups, aggregate_metric, get_columns
from benchmarks.scoring.metrics import METRICS
from benchmarks.scoring.nan_arithmetic import safe_divide
from benchmarks.store.manifest import TaskRecord
from benchmarks.store.run_directory import RunDirectory, to_time_numbers
from benchmarks.store.schema import WINDOW_KEYS
from forecasters.interface import FloatArray, IntArray

# Three times the std, about 10%, by which another training cutoff changes one window's error.
SINGLE_WINDOW_CUTOFF_ALLOWANCE = 0.3


@dataclass(frozen=True)
class WindowSelection:
    """A subset of the windows of one run's task, with the scales of the reference run."""

    run: RunDirectory
    task: TaskRecord
    indices: IntArray
    scale: FloatArray
    rescaling: Mapping[str, FloatArray]  # by metric: a longer history changes the seasonal scales

    def compute_scores(self, metrics: Sequence[str]) -> pd.DataFrame:
        """Return the task's rows of `scores.csv`, with `metrics` computed on these windows."""
        scores = self.run.scores[self.run.scores["task"] == self.task.name].copy()
        columns = list(dict.fromkeys(chain.from_iterable(map(get_columns, metrics))))
        errors = {
            model: dict(zip(columns, self.select(values), strict=True))
            for model, values in self.run.iter_window_errors(self.task, columns)
        }
        for model, model_errors in errors.items():
            rows = (scores["model"] == model) & (scores["status"] == "ok")
            for metric in metrics:
                scores.loc[rows, metric] = self._aggregate(metric, model_errors, errors[NAIVE])
        return scores

    def select(self, values: FloatArray) -> FloatArray:
        """Return the selected (metric, seed, window) of (metric, seed, origin, series, target)."""
        return values.reshape(*values.shape[:2], -1)[..., self.indices]

    def _aggregate(
        self, metric: str, errors: dict[str, FloatArray], naive: dict[str, FloatArray]
    ) -> FloatArray:
        """Return (seed,) scores from two mappings of a column to its (seed, window) values."""
        groups = WindowGroups.from_indices(self.indices % len(self.task.targets))
        naive_columns = {name: values[0] for name, values in naive.items()}
        scores = []
        for seed_values in zip(*errors.values(), strict=True):
            columns = {
                name: values * self.rescaling.get(name, 1.0)
                for name, values in zip(errors, seed_values, strict=True)
            }
            columns["scale"] = self.scale
            scores.append(aggregate_metric(metric, columns, naive_columns, groups))
        return np.concatenate(scores)


@dataclass(frozen=True)
class SharedWindows:
    new: WindowSelection
    old: WindowSelection
    revised_count: int  # windows in both runs whose actuals differ
    has_same_cutoff: bool  # whether both runs fitted and calibrated on the same time range

    @property
    def count(self) -> int:
        return len(self.new.indices)

    @property
    def cutoff_allowance(self) -> float:
        """The relative increase in error that fitting on another time range can explain."""
        if self.has_same_cutoff:
            return 0.0
        task = self.new.task
        origins = np.array(task.origins)
        origin_count = count_independent_windows(origins, np.ones(len(origins)), task.total_horizon)
        sample_size = max(self.count * origin_count / len(origins), 1)
        return SINGLE_WINDOW_CUTOFF_ALLOWANCE / math.sqrt(sample_size)


def match_windows(
    run: RunDirectory, task: TaskRecord, reference: RunDirectory, reference_task: TaskRecord
) -> SharedWindows:
    """Match by id, target and origin. Equal errors of `naive` show that the actuals are equal."""
    new, old = _load_naive_windows(run, task), _load_naive_windows(reference, reference_task)
    pairs = new.merge(old, on=list(WINDOW_KEYS), suffixes=("", "_old"))
    errors = ["rmse", "mae", "me"]
    old_errors = pairs[[f"{name}_old" for name in errors]]
    is_unchanged = np.isclose(pairs[errors], old_errors, rtol=1e-9, atol=0).all(axis=1)
    shared = pairs[is_unchanged]
    scale = shared["scale_old"].to_numpy()
    absolute, squared = (
        np.nan_to_num(safe_divide(*shared[[f"{name}_old", name]].to_numpy().T), nan=1.0)
        for name in ("mase", "msse")
    )
    scaled_metrics = [name for name, metric in METRICS.items() if metric.is_seasonally_scaled]
    rescaling = dict.fromkeys(scaled_metrics, absolute) | {"rmsse": squared}
    return SharedWindows(
        new=WindowSelection(run, task, shared["index"].to_numpy(), scale, rescaling),
        old=WindowSelection(reference, reference_task, shared["index_old"].to_numpy(), scale, {}),
        revised_count=len(pairs) - len(shared),
        has_same_cutoff=task.origins[0] == reference_task.origins[0]
        and new["origin"].min() == old["origin"].min(),
    )


def _load_naive_windows(run: RunDirectory, task: TaskRecord) -> pd.DataFrame:
    """Return the windows that have actuals. The column `index` counts all windows of `task`."""
    columns = [*WINDOW_KEYS, "rmse", "mae", "me", "mase", "scale"]
    windows = run.read_windows(task, columns, model=NAIVE)
    weighted = dict(run.iter_window_errors(task, get_columns("rmsse")))[NAIVE]
    windows["msse"] = safe_divide(*weighted[:, 0]).ravel()
    windows["origin"] = to_time_numbers(windows["origin"])
    return windows.reset_index().dropna(subset="mae")
