"""Order the jobs of a run by their estimated durations, and estimate the time left."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.runner.durations import DurationEstimator, Workload
from benchmarks.runner.fitting import Job


@dataclass(frozen=True)
class ProgressEstimate:
    completed_fraction: float  # of the total duration of all fits
    remaining_seconds: float  # of wall-clock time


class Scheduler:
    """Selects the next job for an idle worker. All methods are thread-safe.

    One job of each family and task runs first, which gives the others an estimate. The longest job
    is next, so that the workers finish together.
    """

    def __init__(self, jobs: Sequence[Job], worker_count: int) -> None:
        self.jobs, self._worker_count = jobs, worker_count
        self._durations = DurationEstimator()
        self._queues: dict[Workload, deque[Job]] = defaultdict(deque)
        self._queued_fit_counts: Counter[Workload] = Counter()
        for job in sorted(jobs, key=lambda job: len(job.fits), reverse=True):
            self._queues[Workload.from_job(job)].append(job)
            self._queued_fit_counts[Workload.from_job(job)] += len(job.fits)
        self._running_jobs: dict[int, tuple[Job, int]] = {}  # by id; with the next fit's index
        self._completed_seconds = 0.0
        self._probes = deque(self._list_probes())
        self._lock = threading.Lock()

    def pop_job(self) -> Job:
        with self._lock:
            if self._probes:
                workload = self._probes.popleft()
            else:
                workload = max(self._queues, key=self._estimate_next_job)
            job = self._queues[workload].popleft()
            if not self._queues[workload]:
                del self._queues[workload]
            self._queued_fit_counts[workload] -= len(job.fits)
            self._running_jobs[id(job)] = job, 0
            return job

    def record_fit(self, job: Job, seconds: float) -> None:
        """Record that the next fit of `job` has ended after `seconds`."""
        with self._lock:
            _, index = self._running_jobs.pop(id(job))
            self._durations.add_fit(Workload.from_job(job), index, seconds)
            self._completed_seconds += seconds
            if index + 1 < len(job.fits):
                self._running_jobs[id(job)] = job, index + 1

    def estimate_progress(self) -> ProgressEstimate:
        with self._lock:
            running_seconds = [
                self._durations.estimate_seconds(
                    Workload.from_job(job), len(job.fits) - index, job_count=int(index == 0)
                )
                for job, index in self._running_jobs.values()
            ]
            remaining = sum(running_seconds) + sum(map(self._estimate_queue, self._queues))
            fraction = 1 - remaining / (remaining + self._completed_seconds) if remaining else 1.0
            # A job cannot be shared, so the longest one is a lower bound.
            max_job_seconds = max(running_seconds, default=0)
            return ProgressEstimate(fraction, max(remaining / self._worker_count, max_job_seconds))

    def _list_probes(self) -> list[Workload]:
        """Return a workload of each family and task: the baselines, then those with most work."""
        groups: dict[tuple[str | None, str], list[Workload]] = defaultdict(list)
        for workload in self._queues:
            groups[workload.family, workload.task].append(workload)

        def get_priority(group: list[Workload]) -> tuple[bool, float]:
            is_baseline = self._queues[group[0]][0].model.is_baseline
            return is_baseline, sum(map(self._estimate_queue, group))

        return [group[0] for group in sorted(groups.values(), key=get_priority, reverse=True)]

    def _estimate_next_job(self, workload: Workload) -> float:
        fit_count = len(self._queues[workload][0].fits)
        return self._durations.estimate_seconds(workload, fit_count, job_count=1)

    def _estimate_queue(self, workload: Workload) -> float:
        fit_count, job_count = self._queued_fit_counts[workload], len(self._queues[workload])
        return self._durations.estimate_seconds(workload, fit_count, job_count)
