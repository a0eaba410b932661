"""The scored trials of one model on one task, and their entries in the run directory."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.config.search_space import SearchSpace, format_path, update_settings
from benchmarks.experiment.tuning.sampling import TrialValues
from benchmarks.model_loading.plugins import get_object_name
from benchmarks.model_loading.resolution import ModelSet
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.schema import TRIALS_COLUMNS
from benchmarks.store.tuning_record import TuningRecord
from forecasters.model_spec import ModelSpec


@dataclass(frozen=True)
class Trial:
    values: TrialValues
    score: float = math.nan  # NaN if the trial failed, or the metric is undefined
    seconds: float = math.nan
    failure_reason: str | None = None


@dataclass(frozen=True)
class Study:
    task_name: str
    model_name: str
    metric: str
    origin_count: int  # of the validation windows
    space: SearchSpace
    trials: tuple[Trial, ...]

    @property
    def best_index(self) -> int:
        """The earliest trial with the best score, or 0 if no trial has a score."""
        errors = METRICS[self.metric].to_error(np.array([trial.score for trial in self.trials]))
        return int(np.argmin(np.where(np.isnan(errors), np.inf, errors)))

    def build_record(self) -> TuningRecord:
        best_trial = self.trials[self.best_index]
        reasons = [trial.failure_reason for trial in self.trials if trial.failure_reason]
        tables = {format_path(path): table for path, table in self.space.to_tables().items()}
        return TuningRecord(
            task=self.task_name,
            model=self.model_name,
            search_space=_to_json_value(tables),
            origin_count=self.origin_count,
            trial_count=len(self.trials),
            failed_count=len(reasons),
            failure_reason=next(iter(reasons), None),
            selected_trial=self.best_index,
            selected_settings=_to_json_value(update_settings({}, best_trial.values)),
            initial_score=_replace_nan(self.trials[0].score),
            selected_score=_replace_nan(best_trial.score),
            seconds=round(float(np.nansum([trial.seconds for trial in self.trials])), 4),
        )


def apply_trial(model: ModelSpec, values: TrialValues) -> ModelSpec:
    return replace(model, settings=update_settings(model.settings, values))


def apply_best_trials(model_set: ModelSet, studies: Iterable[Study]) -> ModelSet:
    """Return `model_set` with the settings that `studies`, all of one task, selected."""
    best_values = {study.model_name: study.trials[study.best_index].values for study in studies}
    models = {
        name: apply_trial(model, best_values[name]) if name in best_values else model
        for name, model in model_set.models.items()
    }
    return replace(model_set, models=models)


def build_trials_table(studies: Iterable[Study]) -> pd.DataFrame:
    """Return the rows of `trials.csv`."""
    rows = [
        (
            study.task_name,
            study.model_name,
            index,
            json.dumps(_to_json_value(update_settings({}, trial.values)), ensure_ascii=False),
            trial.score,
            round(trial.seconds, 4),
        )
        for study in studies
        for index, trial in enumerate(study.trials)
    ]
    return pd.DataFrame(rows, columns=list(TRIALS_COLUMNS))


def _to_json_value(value: Any) -> Any:
    return json.loads(json.dumps(value, default=get_object_name))


def _replace_nan(score: float) -> float | None:
    return None if math.isnan(score) else score
