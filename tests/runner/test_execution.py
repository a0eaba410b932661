from dataclasses import replace

import pandas as pd
import pytest

from benchmarks.data.splitting import build_calibration_task
from benchmarks.runner.execution import build_jobs
from benchmarks.runner.planning import FitPlanner
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame

PANEL = pd.concat([make_monthly_frame(seed=seed).assign(id=f"s{seed}") for seed in range(5)])
PLANNER = FitPlanner(make_backtest_task(PANEL, horizon=6), None, tuple(range(8)))


@pytest.mark.parametrize(
    ("names", "worker_count", "expected_fit_counts"),
    [
        (["lstm"], 1, [8]),
        (["lstm"], 2, [4, 4]),
        (["lstm"], 16, [2, 2, 2, 2]),
        (["lstm", "linear"], 2, [8, 8]),
        (["noisy-naive", "lstm"], 2, [8, 4, 4]),
        (["theta"], 2, [3, 2]),
    ],
)
def test_build_jobs_distributes_fits_over_workers(names, worker_count, expected_fit_counts):
    plans = [PLANNER.plan_model(MODELS[name], None, calibrate=False) for name in names]
    keys = {fit.key for plan in plans for fit in plan.all_fits}
    jobs = build_jobs(plans, keys, worker_count)
    assert [len(job.fits) for job in jobs] == expected_fit_counts
    assert {fit.key for job in jobs for fit in job.fits} == keys


def test_build_jobs_omits_cached_and_duplicate_fits():
    models = [MODELS["lstm"], replace(MODELS["lstm"], name="copy")]
    plans = [PLANNER.plan_model(model, None, calibrate=False) for model in models]
    pending_keys = {fit.key for fit in plans[0].all_fits if fit.seed >= 5}
    (job,) = build_jobs(plans, pending_keys, worker_count=1)
    assert [fit.seed for fit in job.fits] == [5, 6, 7]


def test_build_jobs_runs_calibration_fit_beside_main_fit():
    task = PLANNER.task
    planner = FitPlanner(task, build_calibration_task(task), seeds=(0,))
    plan = planner.plan_model(MODELS["lightgbm"], None, calibrate=True)
    jobs = build_jobs([plan], {fit.key for fit in plan.all_fits}, worker_count=2)
    assert [len(job.fits) for job in jobs] == [1, 1]
