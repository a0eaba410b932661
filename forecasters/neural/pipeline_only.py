"""The control `pipeline-only`: the networks' pipeline around a network that outputs zero."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from forecasters.interface import Forecast, History
from forecasters.neural.pipeline import Pipeline, PredictionInput
from forecasters.neural.settings import PipelineSettings


class PipelineOnly:
    """A `StagedForecaster` whose score is what preprocessing earns without any weights."""

    def __init__(self, pipeline: Mapping[str, Any] | None = None) -> None:
        self.settings = PipelineSettings.model_validate(pipeline or {})

    def fit(self, history: History, seed: int) -> None:
        self.prepare(history)

    def predict(self, history: History) -> Forecast:
        return self.predict_batch([self.make_input(history)])[0]

    def prepare(self, history: History) -> None:
        self.pipeline = Pipeline(history, self.settings)

    def train(self, seed: int) -> None:
        """Do nothing: there are no weights."""

    def make_input(self, history: History) -> PredictionInput:
        return self.pipeline.question(history)

    def predict_batch(self, inputs: Sequence[PredictionInput]) -> list[Forecast]:
        return [
            Forecast(model_input.invert(np.zeros(model_input.batch.target.shape)))
            for model_input in inputs
        ]
