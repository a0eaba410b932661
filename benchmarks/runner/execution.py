"""Run the fits that are not in the forecast cache, and save each result as it arrives."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace

from benchmarks.config.suite import Suite
from benchmarks.model_loading.extras import require_extra
from benchmarks.runner.cache_lookup import ForecastLookup, OutputLineages
from benchmarks.runner.executors.base import ExecutorConfig, run_jobs
from benchmarks.runner.executors.local import create_local_executor
from benchmarks.runner.fitting import Job
from benchmarks.runner.planning import ExecutionResult, ModelPlan
from benchmarks.runner.progress import track_progress
from benchmarks.runner.scheduling import Scheduler
from benchmarks.store.fit_result import FitFailure
from benchmarks.store.forecast_cache import ForecastCache

MIN_NETWORK_FITS_TO_SPLIT = 4  # each additional job repeats the compilation


def execute_plans(
    plans: Sequence[ModelPlan], store: ForecastCache, suite: Suite, quiet: bool
) -> ExecutionResult:
    start_time = time.perf_counter()
    models = {fit.key: plan.model for plan in plans for fit in plan.all_fits}
    stored_keys = {} if suite.fresh else ForecastLookup(store).find_stored_keys(models)
    pending_keys = models.keys() - stored_keys.keys()
    failures, lineages = {}, OutputLineages()
    with _create_executor(suite) as executor:
        jobs = build_jobs(plans, pending_keys, executor.worker_count)
        scheduler = Scheduler(jobs, executor.worker_count)
        with (
            track_progress(scheduler, quiet) as advance_progress,
            closing(run_jobs(scheduler, executor, suite.timeout)) as completed_fits,
        ):
            for job, fit, result in completed_fits:
                if isinstance(result, FitFailure):
                    failures[fit.key] = result
                else:
                    stored_keys[fit.key] = store.save(fit.key, result)
                if result.dependencies is not None:
                    lineages.add_record(result.dependencies)
                advance_progress(job, fit)
    lineages.save(store)
    was_trained = [
        any(fit.key in pending_keys for fit in shard_fits)
        for plan in plans
        for shard_fits in plan.fits.values()
    ]
    return ExecutionResult(
        store,
        stored_keys,
        failures,
        trained_count=was_trained.count(True),
        reused_count=was_trained.count(False),
        seconds=time.perf_counter() - start_time,
    )


def build_jobs(plans: Sequence[ModelPlan], pending_keys: set[str], worker_count: int) -> list[Job]:
    """Return jobs that run each pending fit once, even if two model names share its key."""
    jobs: list[Job] = []
    unassigned_keys = set(pending_keys)
    for plan in plans:
        jobs += plan.build_jobs(unassigned_keys, worker_count)
        unassigned_keys -= {fit.key for fit in plan.all_fits}
    return _split_jobs(jobs, worker_count)


def _split_jobs(jobs: list[Job], worker_count: int) -> list[Job]:
    """Halve the job with the most fits until every worker has a job that is not a baseline."""
    while True:
        candidates = [job for job in jobs if not job.model.is_baseline]
        if not candidates or len(candidates) >= worker_count:
            return jobs
        job_to_split = max(candidates, key=lambda job: len(job.fits))
        min_fit_count = MIN_NETWORK_FITS_TO_SPLIT if job_to_split.model.is_network else 2
        if len(job_to_split.fits) < min_fit_count:
            return jobs
        halves = [replace(job_to_split, fits=job_to_split.fits[start::2]) for start in (0, 1)]
        jobs = [job for job in jobs if job is not job_to_split] + halves


def _create_executor(suite: Suite) -> AbstractContextManager[ExecutorConfig]:
    if suite.scheduler is None:
        return nullcontext(create_local_executor(suite.jobs))
    require_extra("dask", "--scheduler")
    from benchmarks.runner.executors.dask import connect_dask_executor

    return connect_dask_executor(suite.scheduler, suite.jobs)
