import traceback

from numpy.testing import assert_array_equal

from benchmarks.model_loading.plugins import load_plugin_spec
from benchmarks.runner.cache_keys import hash_project_source
from benchmarks.runner.executors import local
from benchmarks.runner.fitting import FitSpec, Job
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame, run_model_backtest


def test_unread_results_are_not_attributed_to_next_job():
    task = make_backtest_task(make_monthly_frame(), horizon=6)
    abandoned = Job(MODELS["noisy-naive"], (FitSpec("", task, 0), FitSpec("", task, 1)))
    with local.acquire_worker(hash_project_source()) as worker:
        next(worker.run(abandoned, timeout=None))
    with local.acquire_worker(hash_project_source()) as worker:
        (result,) = worker.run(Job(MODELS["drift"], (FitSpec("", task, 0),)), timeout=None)
    assert_array_equal(result.mean, run_model_backtest(MODELS["drift"], task).mean)


def test_spawn_start_method_runs_jobs_without_fork(monkeypatch, capfd):
    def model(history, horizon):
        print("from the plug-in")
        return ["spawn_main" in [frame.name for frame in traceback.extract_stack()]] * horizon

    monkeypatch.setattr(local, "START_METHOD", "spawn")
    task = make_backtest_task(make_monthly_frame(), horizon=6)
    job = Job(load_plugin_spec(model), (FitSpec("", task, 0),))
    worker = local.LocalWorker(hash_project_source())
    try:
        (result,) = worker.run(job, timeout=None)
    finally:
        worker.stop()
    assert result.mean.all()
    assert "from the plug-in" in capfd.readouterr().err
