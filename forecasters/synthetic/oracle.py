"""The control `oracle`, whose score is the best that a model can attain in expectation."""

import numpy as np

from forecasters.interface import FitSummary, Forecast, History, UnsuitableError
from forecasters.synthetic.base import TARGET
from forecasters.synthetic.processes import PROCESSES


class Oracle:
    """Forecasts from the history alone, with the equations of the process that generated it."""

    def __init__(self, process_name: str | None = None) -> None:
        if process_name is None:
            raise UnsuitableError("the process that generated the data is unknown")
        self.process = PROCESSES[process_name]

    def fit(self, history: History, seed: int) -> None:
        roles = history.targets, history.past.shape[2], history.known.shape[2]
        if roles != ((TARGET,), self.process.past_count, self.process.known_count):
            raise UnsuitableError("the target and covariates are not those of the process")
        self.fit_summary = FitSummary(self.process.method)

    def predict(self, history: History) -> Forecast:
        return self.process.forecast(history, np.random.default_rng(history.length))
