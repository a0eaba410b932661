"""Estimate the duration of pending fits from those that have completed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

from benchmarks.runner.fitting import Job

COMPILATION_COST = 7.0  # of a network, in units of `ModelSpec.relative_cost`
MIN_FIT_SECONDS = 0.001  # keeps every factor positive
FACTOR_ITERATION_COUNT = 3


class Workload(NamedTuple):
    """One model on one task. Its jobs differ only in their seeds, shards or trials."""

    model: str
    task: str
    is_network: bool
    relative_cost: float

    @classmethod
    def from_job(cls, job: Job) -> Self:
        model = job.model
        return cls(model.name, job.fits[0].task.name, model.is_network, model.relative_cost)

    @property
    def family(self) -> str | None:
        """The networks share estimates. Any other model's cost says little about the others'."""
        return None if self.is_network else self.model


@dataclass(frozen=True)
class Factors:
    """A multiplicative model of seconds per unit of prior cost: a task's times a model's factor."""

    by_task: Mapping[str, float]
    by_model: Mapping[str, float]
    default_task_factor: float

    @classmethod
    def fit(cls, ratios: Mapping[Workload, float]) -> Self:
        """Alternate between both factors. One pseudo-observation shrinks a model's towards 1."""
        by_model = {workload.model: 1.0 for workload in ratios}
        for _ in range(FACTOR_ITERATION_COUNT):
            by_task = _average_by_key(
                (key.task, ratio / by_model[key.model]) for key, ratio in ratios.items()
            )
            residuals = [(key.model, ratio / by_task[key.task]) for key, ratio in ratios.items()]
            by_model = _average_by_key([*residuals, *((model, 1.0) for model in by_model)])
        return cls(by_task, by_model, fmean(by_task.values()) if by_task else 1.0)

    def predict(self, workload: Workload) -> float:
        task_factor = self.by_task.get(workload.task, self.default_task_factor)
        return task_factor * self.by_model.get(workload.model, 1.0)


class FitDurations:
    """The durations of one family's fits that either all compile, or all do not."""

    def __init__(self, fixed_cost: float) -> None:
        self._fixed_cost = fixed_cost
        self._totals: dict[Workload, tuple[float, int]] = {}  # seconds and fit count
        self._factors: Factors | None = None

    def add_fit(self, workload: Workload, seconds: float) -> None:
        total_seconds, fit_count = self._totals.get(workload, (0.0, 0))
        self._totals[workload] = total_seconds + max(seconds, MIN_FIT_SECONDS), fit_count + 1
        self._factors = None

    def estimate_fit(self, workload: Workload) -> float:
        if workload in self._totals:
            total_seconds, fit_count = self._totals[workload]
            return total_seconds / fit_count
        if self._factors is None:
            ratios = {key: self.estimate_fit(key) / self._get_prior(key) for key in self._totals}
            self._factors = Factors.fit(ratios)
        return self._get_prior(workload) * self._factors.predict(workload)

    def _get_prior(self, workload: Workload) -> float:
        return workload.relative_cost + self._fixed_cost


class DurationEstimator:
    """The first fit of a network's job also compiles, so it is estimated separately."""

    def __init__(self) -> None:
        self._compiling_fits = FitDurations(COMPILATION_COST)
        self._fits_by_family: dict[str | None, FitDurations] = defaultdict(lambda: FitDurations(0))

    def add_fit(self, workload: Workload, index: int, seconds: float) -> None:
        """Record the duration of the fit at `index` of a job."""
        compiles = workload.is_network and index == 0
        durations = self._compiling_fits if compiles else self._fits_by_family[workload.family]
        durations.add_fit(workload, seconds)

    def estimate_seconds(self, workload: Workload, fit_count: int, job_count: int) -> float:
        """Return the duration of `fit_count` fits, of which `job_count` are the first of a job."""
        fit_seconds = self._fits_by_family[workload.family].estimate_fit(workload)
        if not workload.is_network:
            return fit_count * fit_seconds
        compiling_seconds = self._compiling_fits.estimate_fit(workload)
        return job_count * compiling_seconds + (fit_count - job_count) * fit_seconds


def _average_by_key(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return {key: fmean(values) for key, values in groups.items()}
