"""Dispatch jobs to local or remote workers, with one thread per running job."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Protocol

from benchmarks.runner.fitting import FitSpec, Job
from benchmarks.runner.scheduling import Scheduler
from benchmarks.store.fit_result import FitFailure, FitResult


class Worker(Protocol):
    def run(self, job: Job, timeout: float | None) -> Iterator[FitResult]:
        """Yield the result of each fit, in order. `timeout` is in seconds per fit."""

    def stop(self) -> None:
        """Terminate the current job. Called from another thread."""


@dataclass(frozen=True)
class ExecutorConfig:
    acquire_worker: Callable[[], AbstractContextManager[Worker]]
    worker_count: int  # the maximum number of concurrent jobs


def run_jobs(
    scheduler: Scheduler, executor: ExecutorConfig, timeout: float | None
) -> Generator[tuple[Job, FitSpec, FitResult]]:
    """Yield the result of every fit, in order of completion."""
    dispatcher = JobDispatcher(scheduler, executor, timeout)
    with ThreadPoolExecutor(executor.worker_count) as thread_pool:
        try:
            for _ in scheduler.jobs:
                thread_pool.submit(dispatcher.run_next_job)
            for _ in range(sum(len(job.fits) for job in scheduler.jobs)):
                if isinstance(message := dispatcher.results.get(), Exception):
                    raise message
                yield message
        except BaseException:
            dispatcher.stop()
            raise


class JobDispatcher:
    """Runs jobs on workers and queues their results. `stop` terminates all active workers."""

    def __init__(
        self, scheduler: Scheduler, executor: ExecutorConfig, timeout: float | None
    ) -> None:
        self.scheduler, self.executor, self.timeout = scheduler, executor, timeout
        self.results: SimpleQueue[tuple[Job, FitSpec, FitResult] | Exception] = SimpleQueue()
        self.active_workers: set[Worker] = set()
        self.is_stopped = False
        self.lock = threading.Lock()

    def run_next_job(self) -> None:
        try:
            with ExitStack() as stack:
                with self.lock:
                    if self.is_stopped:
                        return
                    worker = stack.enter_context(self.executor.acquire_worker())
                    self.active_workers.add(worker)
                self._run_job(self.scheduler.pop_job(), worker)
                with self.lock:
                    self.active_workers.discard(worker)
        except Exception as error:
            self.results.put(error)

    def _run_job(self, job: Job, worker: Worker) -> None:
        start_time = time.monotonic()
        for fit, result in zip(job.fits, worker.run(job, self.timeout), strict=True):
            end_time = time.monotonic()
            # A result's own duration excludes the worker's imports, which do not recur.
            seconds = end_time - start_time if isinstance(result, FitFailure) else result.seconds
            self.scheduler.record_fit(job, seconds)
            self.results.put((job, fit, result))
            start_time = end_time

    def stop(self) -> None:
        with self.lock:
            self.is_stopped = True
            for worker in self.active_workers:
                worker.stop()
