"""Fixtures that time a function in a new single-core process, and a summary of the ratios."""

import multiprocessing
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from statistics import geometric_mean

import pytest

from benchmarks.runner.executors.worker_process import WORKER_ENVIRONMENT
from forecasters.registry import MODELS
from perf.processes import initialize_process

NETWORK_NAMES = [name for name, model in MODELS.items() if model.is_network]
RATIOS = defaultdict(dict)  # comparison title → case → ratio


def pytest_addoption(parser):
    parser.addoption(
        "--architectures",
        default=",".join(NETWORK_NAMES),
        help="comma-separated names of the networks to compare with Model.fit",
    )


def pytest_generate_tests(metafunc):
    if "architecture" in metafunc.fixturenames:
        names = metafunc.config.getoption("architectures").split(",")
        metafunc.parametrize("architecture", names, scope="module")


def pytest_terminal_summary(terminalreporter):
    for title, ratios in RATIOS.items():
        terminalreporter.section(title)
        rows = ratios | {"geometric mean": geometric_mean(ratios.values())}
        for case, ratio in rows.items():
            terminalreporter.line(f"{case:<40}{ratio:8.3f}")


@pytest.fixture(scope="session")
def ratios():
    return RATIOS


@pytest.fixture
def time_on_one_core(benchmark, tmp_path, monkeypatch):
    """Provide a function that returns (seconds, result), excluding the import of `modules`."""

    def time_function(function, *arguments, modules, cache_directory=tmp_path):
        environment = WORKER_ENVIRONMENT | {"BENCHMARKS_CACHE": str(cache_directory)}
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            executor.submit(initialize_process, [*modules, function.__module__]).result()
            result = benchmark.pedantic(lambda: executor.submit(function, *arguments).result())
        return benchmark.stats["mean"], result

    return time_function
