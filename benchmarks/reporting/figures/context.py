"""The input of a figure builder."""

from collections.abc import Container
from dataclasses import dataclass

import pandas as pd

from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL, ModelRanking
from benchmarks.analysis.sampling_units import SamplingUnits
from benchmarks.reporting.blocks import ModelOption
from benchmarks.store.manifest import TaskRecord
from benchmarks.store.run_directory import RunDirectory

MAX_MODEL_OPTIONS = 40


@dataclass(frozen=True)
class FigureContext:
    run_directory: RunDirectory
    leaderboard: Leaderboard
    task: TaskRecord | None = None  # None for the overall ranking

    @property
    def ranking(self) -> ModelRanking:
        return self.leaderboard.rankings[self.task.name if self.task else OVERALL]

    @property
    def rows(self) -> pd.DataFrame:
        """The leaderboard rows in display order, labeled by their index in `ranking.models`."""
        return self.leaderboard.tables_by_task[self.ranking.task]

    @property
    def sampling_units(self) -> SamplingUnits | None:
        """None for the overall ranking, and for a run directory without per-window errors."""
        return self.leaderboard.sampling_units[self.task.name] if self.task else None

    def list_model_options(self, available_names: Container[str]) -> list[ModelOption]:
        """Return the entries of a model selector, ordered by rank with the controls last."""
        rows = self.rows.sort_values("rank", kind="stable")
        options = map(ModelOption, rows.index, rows["model"], strict=True)
        return [option for option in options if option.name in available_names][:MAX_MODEL_OPTIONS]
