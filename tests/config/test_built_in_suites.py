"""The tasks of the built-in suites."""

import os

import pytest

from benchmarks.config.suite_file import read_suite
from benchmarks.config.task_selection import select_tasks
from benchmarks.data.loading import build_backtest_task, load_dataset
from benchmarks.scoring.scorer import Scorer
from forecasters.registry import MODELS
from tests.helpers.data import run_model_backtest

needs_data = pytest.mark.skipif("BENCHMARKS_DATA" not in os.environ, reason="needs the data files")


def load_built_in_task(suite, name):
    config = select_tasks(read_suite(suite).tasks, [name], suite)[name]
    return build_backtest_task(name, config, load_dataset(config))


@pytest.mark.parametrize(
    ("suite", "name", "shape", "season"),
    [
        ("core", "monthly", (14, 40, 12, 1), 12),
        ("core", "daily", (26, 20, 56, 1), 7),
        ("core", "stock", (30, 6, 30, 1), 1),
        ("single-series", "monthly", (4, 1, 24, 1), 12),
        ("single-series", "daily", (4, 1, 365, 1), 7),
        ("single-series", "stock", (8, 1, 120, 1), 1),
    ],
)
def test_bundled_tasks_have_expected_shape_and_season(suite, name, shape, season):
    task = load_built_in_task(suite, name)
    assert (task.forecast_shape, task.get_history(0).season) == (shape, season)


@needs_data
@pytest.mark.parametrize(
    ("name", "shape", "naive_scores"),
    [
        ("article-monthly", (1, 1, 24, 1), {"rmse": 11438.39}),
        ("article-daily", (1, 1, 365, 1), {"rmse": 16.5896}),
        ("article-stock", (1, 1, 120, 1), {"rmse": 277.785}),
        ("article-stock-exog", (1, 1, 120, 1), {"rmse": 277.785}),
        ("article-components", (1, 1, 24, 3), {}),
        ("population", (1, 1, 1, 1), {"mae": 137}),
        ("population-2", (1, 1, 2, 1), {}),
        ("energy", (1456, 1, 3, 1), {"mape": 7.44}),
        ("shampoo", (12, 1, 1, 1), {}),
        ("traffic", (400, 1, 5, 16), {}),
    ],
)
def test_source_tasks_have_known_naive_errors(name, shape, naive_scores):
    scorer = Scorer(load_built_in_task("sources", name))
    scores = scorer.aggregate_scores(scorer.naive_errors)
    assert scorer.task.forecast_shape == shape
    assert {metric: scores[metric] for metric in naive_scores} == pytest.approx(
        naive_scores, abs=0.005
    )


@needs_data
@pytest.mark.parametrize(
    ("name", "expected_mase"),
    [("epf_be", 1.027), ("epf_de", 1.709), ("epf_fr", 0.85), ("epf_np", 1.761), ("epf_pjm", 0.581)],
)
def test_seasonal_naive_matches_fev_on_electricity_prices(name, expected_mase):
    task = load_built_in_task("electricity-prices", name)
    scorer = Scorer(task)
    errors = scorer.compute_window_errors(run_model_backtest(MODELS["seasonal-naive"], task))
    assert (task.forecast_shape, len(task.dataset.known_names)) == ((20, 1, 24, 1), 2)
    assert round(scorer.aggregate_scores(errors)["mase"], 3) == expected_mase


@needs_data
@pytest.mark.parametrize(("name", "expected_mse"), [("etth1-96", 1.294), ("etth2-96", 0.432)])
def test_naive_matches_long_horizon_papers(name, expected_mse):
    scorer = Scorer(load_built_in_task("long-horizon", name))
    assert round(scorer.aggregate_scores(scorer.naive_errors)["mse"], 3) == expected_mse


@needs_data
def test_long_horizon_split_has_every_origin_of_test_rows():
    task = load_built_in_task("long-horizon", "etth1-720")
    assert (task.train_end + 1, task.dataset.length) == (8640, 14400)
    assert task.origins == tuple(range(11520 - 1, 14400 - 720))
    assert task.forecast_shape[1:] == (1, 720, 7)
