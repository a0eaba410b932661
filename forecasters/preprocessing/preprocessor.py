"""Preprocess a task's history for a model. The steps are fitted at the model's first origin."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forecasters.interface import Forecast, History
from forecasters.model_spec import PreprocessingConfig
from forecasters.preprocessing.covariate_limits import CovariateLimits
from forecasters.preprocessing.local_time import HorizonMapping, convert_to_local_time
from forecasters.preprocessing.outliers import OutlierDetector


@dataclass(frozen=True)
class HistoryCleaner:
    """Replaces outliers with NaN, which each model imputes itself, and clips covariates."""

    detector: OutlierDetector
    past_limits: CovariateLimits
    known_limits: CovariateLimits

    @classmethod
    def fit(cls, history: History) -> Self:
        has_target = history.observed.any(axis=2)
        return cls(
            OutlierDetector.fit(history),
            CovariateLimits.fit(history.past, np.asarray(has_target)),
            CovariateLimits.fit(history.known, np.asarray(has_target)),
        )

    def transform(self, history: History) -> History:
        return replace(
            history,
            values=np.where(self.detector.detect(history), np.nan, history.values),
            past=self.past_limits.clip(history.past),
            known=self.known_limits.clip(history.known),
        )


@dataclass(frozen=True)
class Preprocessor:
    """The fitted steps of a `PreprocessingConfig`."""

    cleaner: HistoryCleaner | None = None
    uses_local_time: bool = False
    fixed_horizon: bool = False

    @classmethod
    def fit(cls, config: PreprocessingConfig, history: History) -> Self:
        cleaner = HistoryCleaner.fit(history) if config.cleans_history else None
        return cls(cleaner, config.uses_local_time, config.fixed_horizon)

    def transform(self, history: History) -> tuple[History, HorizonMapping | None]:
        """Return the model's input, and the mapping to pass to `restore_horizon`."""
        if self.cleaner:
            history = self.cleaner.transform(history)
        if self.uses_local_time:
            return convert_to_local_time(history, self.fixed_horizon)
        return history, None


def restore_horizon(forecast: Forecast, mapping: HorizonMapping | None) -> Forecast:
    """Map a forecast in local time back to the time steps of the task."""
    return mapping.map_to_utc(forecast) if mapping else forecast
