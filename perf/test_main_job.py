"""`run --seeds 12` by cache state and by worker count. Neither may change the scores."""

import pandas as pd
import psutil
import pytest

from perf.processes import measure_peak_megabytes

# In order: no cache, only the compile cache, and all forecasts cached.
FLAGS_BY_CACHE_STATE = {"cold": "--fresh", "cached": "--fresh", "stored": ""}


@pytest.fixture(scope="module")
def shared_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("main")


@pytest.fixture(scope="module")
def reference_runs():
    """Provide the (seconds, scores) of the first run of each comparison."""
    return {}


@pytest.fixture
def measure_relative_time(benchmark, reference_runs, monkeypatch):
    """Provide a function that returns a run's duration relative to the comparison's first run."""

    def measure_run(comparison, flags, directory):
        monkeypatch.setenv("BENCHMARKS_CACHE", str(directory / "cache"))
        arguments = (f"run --seeds 12 {flags}", directory)
        benchmark.extra_info["megabytes"] = benchmark.pedantic(measure_peak_megabytes, arguments)
        seconds = benchmark.stats["mean"]
        (scores_file,) = directory.glob("results/*/scores.csv")
        scores = pd.read_csv(scores_file).drop(columns="seconds")
        reference_seconds, expected = reference_runs.setdefault(comparison, (seconds, scores))
        pd.testing.assert_frame_equal(scores, expected)
        return seconds / reference_seconds

    return measure_run


@pytest.fixture
def cpu_affinity(core_count):
    """Limit the run to `core_count` cores, since XLA compiles on any idle core."""
    process = psutil.Process()
    all_cores = process.cpu_affinity()
    process.cpu_affinity(all_cores[:core_count])
    yield
    process.cpu_affinity(all_cores)


@pytest.mark.parametrize("cache_state", FLAGS_BY_CACHE_STATE)
def test_core_suite_by_cache_state(measure_relative_time, shared_directory, cache_state, ratios):
    ratio = measure_relative_time("cache", FLAGS_BY_CACHE_STATE[cache_state], shared_directory)
    ratios["core suite / cold cache"][cache_state] = ratio


@pytest.mark.usefixtures("cpu_affinity")
@pytest.mark.parametrize(("worker_count", "core_count"), [(2, 2), (1, 1), (1, 2)])
def test_one_task_by_worker_count(
    measure_relative_time, tmp_path, worker_count, core_count, ratios
):
    flags = f"--suite single-series --tasks monthly --jobs {worker_count}"
    ratio = measure_relative_time("workers", flags, tmp_path)
    ratios["workers / 2 on 2 cores"][f"{worker_count} on {core_count} cores"] = ratio
