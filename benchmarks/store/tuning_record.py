"""The entry of a hyperparameter search in `run.json`."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class TuningRecord(BaseModel):
    """The trials of one model on one task. A score is None if it is undefined or its fit failed."""

    model_config = ConfigDict(frozen=True)

    task: str
    model: str
    search_space: dict[str, dict[str, Any]]  # setting → its `choices` or `range` table
    origin_count: int  # of the validation windows
    trial_count: int
    failed_count: int
    failure_reason: str | None  # of the first failed trial
    selected_trial: int
    selected_settings: dict[str, Any]  # these override the model's own; empty for trial 0
    initial_score: float | None  # of trial 0 on the validation windows, by the run's metric
    selected_score: float | None
    seconds: float  # summed over the successful trials
