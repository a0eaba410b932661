"""Replay the fit durations of a cold run of suite `core` on a simulated clock."""

import heapq
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.runner.fitting import FitSpec, Job
from benchmarks.runner.scheduling import Scheduler
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame

# A row per task and model, and a column per seed; the first seed of a network includes compiling.
FIT_SECONDS = pd.read_csv(Path(__file__).with_name("core_fit_seconds.csv"), index_col=[0, 1])
SHARD_COUNTS = {"monthly": 20, "daily": 20, "stock": 6}
TASK = make_backtest_task(make_monthly_frame(), horizon=6)


def build_recorded_jobs(seed_count, worker_count, tasks):
    """Return the jobs of the run, and the duration of each fit by its key."""
    jobs, durations = [], {}
    for (task_name, name), row in FIT_SECONDS.loc[tasks].iterrows():
        model, task = MODELS[name], replace(TASK, name=task_name)
        seconds, job_count = row.dropna().to_numpy()[:seed_count], 1
        if model.per_series:
            shard_count = SHARD_COUNTS[task_name]
            seconds = np.full(shard_count, seconds[0] / shard_count)
            job_count = min(worker_count, shard_count)
        fits = [FitSpec(f"{task_name} {name} {index}", task, 0) for index in range(len(seconds))]
        durations |= {fit.key: value for fit, value in zip(fits, seconds, strict=True)}
        jobs += [Job(model, tuple(fits[start::job_count])) for start in range(job_count)]
    return jobs, durations


def replay_run(seed_count, worker_count, tasks=tuple(SHARD_COUNTS)):
    """Return the clock and the estimate after each fit, and the sum of the fits' durations."""
    jobs, durations = build_recorded_jobs(seed_count, worker_count, list(tasks))
    scheduler, queued_count = Scheduler(jobs, worker_count), len(jobs)
    clock, running_fits, tie_breaker, rows = 0.0, [], count(), []

    def start_fit(job, index):
        end_time = clock + durations[job.fits[index].key]
        heapq.heappush(running_fits, (end_time, next(tie_breaker), job, index))

    while queued_count or running_fits:
        while queued_count and len(running_fits) < worker_count:
            start_fit(scheduler.pop_job(), 0)
            queued_count -= 1
        clock, _, job, index = heapq.heappop(running_fits)
        scheduler.record_fit(job, durations[job.fits[index].key])
        rows.append({"clock": clock, **vars(scheduler.estimate_progress())})
        if index + 1 < len(job.fits):
            start_fit(job, index + 1)
    return pd.DataFrame(rows), sum(durations.values())


@pytest.mark.parametrize("worker_count", [1, 2, 4])
@pytest.mark.parametrize("seed_count", [1, 3, 12])
def test_time_left_is_within_factor_of_one_and_a_half_after_first_tenth(seed_count, worker_count):
    log, _ = replay_run(seed_count, worker_count)
    duration = log["clock"].max()
    # In the last tenth, one unusually slow fit can be most of the time left.
    log = log[log["clock"].between(0.1 * duration, 0.9 * duration)]
    ratios = log["remaining_seconds"] / (duration - log["clock"])
    assert ratios.min() > 1 / 1.5
    assert ratios.max() < 1.5
    assert (log["completed_fraction"] - log["clock"] / duration).abs().max() < 0.1


@pytest.mark.parametrize("tasks", [["monthly"], ["stock"], ["monthly", "daily", "stock"]])
def test_two_workers_finish_together(tasks):
    log, total_seconds = replay_run(seed_count=12, worker_count=2, tasks=tasks)
    assert total_seconds / log["clock"].max() > 1.97
    assert log["completed_fraction"].iloc[-1] == 1
