"""Clip forecasts to a task's bounds, and record which models each bound changed."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.config.suite import TaskConfig
from benchmarks.data.task import Task
from benchmarks.errors import InputError
from benchmarks.formatting import format_list
from benchmarks.store.fit_result import BacktestForecasts, FitResult
from forecasters.interface import FloatArray


def set_bounds(task: Task, config: TaskConfig) -> Task:
    """Return `task` with the bounds of `config`. Raise InputError if they are contradictory."""
    lower = -np.inf if config.lower_bound == "none" else config.lower_bound
    upper = np.inf if config.upper_bound is None else config.upper_bound
    bounded_task = replace(task, lower_bound=lower, upper_bound=upper)
    if lower is not None and lower >= upper:
        raise InputError(f"--lower-bound {lower:.15g} must be below --upper-bound {upper:.15g}.")
    if (bounded_task.lower_bounds >= upper).any():
        raise InputError(
            f"--upper-bound {upper:.15g} must be above 0, the default lower bound of the "
            f"non-negative history in {task.dataset.name}. Raise it, or pass --lower-bound."
        )
    return bounded_task


class ForecastClipper:
    def __init__(self, task: Task) -> None:
        self.task = task
        # (bound, what was clipped) → model names, in a dict to keep their order
        self.clipped_models: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)

    def clip_result[T: FitResult](self, model: str, result: T) -> T:
        if not isinstance(result, BacktestForecasts):
            return result
        mean = self._clip_values(model, "point forecasts", result.mean)
        if result.quantiles is None:
            return replace(result, mean=mean)
        quantiles = self._clip_values(model, "prediction intervals", result.quantiles)
        return replace(result, mean=mean, quantiles=quantiles)

    def describe_clipping(self) -> tuple[str, ...]:
        """Return a sentence for each bound that has changed a value in `clip_result`."""
        sentences = []
        for bound, value in (("lower", self.task.lower_bound), ("upper", self.task.upper_bound)):
            clipped = ", and ".join(
                f"the {kind} of {format_list(models)}"
                for (clipping_bound, kind), models in sorted(self.clipped_models.items())
                if clipping_bound == bound
            )
            if clipped and value is None:
                sentences.append(
                    f"The lower bound 0, the default for a non-negative history, clipped "
                    f"{clipped}. Pass --lower-bound none to allow negative values."
                )
            elif clipped:
                sentences.append(f"--{bound}-bound {value:.15g} clipped {clipped}.")
        return tuple(sentences)

    def _clip_values(self, model: str, kind: str, values: FloatArray) -> FloatArray:
        """Return `values` itself, without a copy, if no bound applies."""
        task = self.task
        is_exceeded = {
            "lower": (values < task.get_lower_bounds(values)).any(),
            "upper": np.isfinite(task.upper_bound) and (values > task.upper_bound).any(),
        }
        for bound in filter(is_exceeded.get, is_exceeded):
            self.clipped_models[bound, kind][model] = None
        return task.clip_to_bounds(values) if any(is_exceeded.values()) else values
