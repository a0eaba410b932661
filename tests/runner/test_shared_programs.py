"""Networks whose settings leave the graph unchanged run in one job, with one compiled model."""

from dataclasses import replace
from itertools import product

from numpy.testing import assert_array_equal

from benchmarks.runner.execution import build_jobs
from benchmarks.runner.fitting import run_job
from benchmarks.runner.planning import FitPlanner
from benchmarks.runner.shared_programs import merge_plans
from forecasters.neural.forecaster import _get_compiled_model
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame

PLANNER = FitPlanner(make_backtest_task(make_monthly_frame(), horizon=3), None, (0,))


def plan_variants(name, **choices):
    """Return a plan for each combination of `choices`."""
    variants = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    models = (replace(MODELS[name], settings=settings) for settings in variants)
    return [PLANNER.plan_model(model, None, calibrate=False) for model in models]


def build_all_jobs(plans):
    return build_jobs(plans, {fit.key for plan in plans for fit in plan.all_fits}, worker_count=1)


def test_plans_are_grouped_by_graph():
    plans = plan_variants("lstm", units=[8, 16], dropout=[0, 0.1, 0.3], learning_rate=[0.1, 0.01])

    jobs = build_all_jobs(merge_plans(plans))

    assert [len(job.fits) for job in jobs] == [2, 4, 2, 4]
    settings_by_key = {fit.key: fit.settings for job in jobs for fit in job.fits}
    assert settings_by_key == {plan.all_fits[0].key: plan.model.settings for plan in plans}


def test_merged_job_compiles_once_and_forecasts_like_separate_jobs():
    pipelines = [{"window_scaling": True}, {"window_scaling": False}]
    plans = plan_variants("linear", learning_rate=[0.01, 0.001], pipeline=pipelines, steps=[25])
    (merged_job,) = build_all_jobs(merge_plans(plans))
    _get_compiled_model.cache_clear()

    results = dict(zip((fit.key for fit in merged_job.fits), run_job(merged_job), strict=True))

    assert _get_compiled_model.cache_info().misses == 1
    assert len({result.mean.tobytes() for result in results.values()}) == len(plans)
    for job in build_all_jobs(plans):
        (expected,) = run_job(job)
        assert_array_equal(results[job.fits[0].key].mean, expected.mean)
