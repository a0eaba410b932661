"""Competition data: the official splits, and the scores published for them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import benchmarks
from benchmarks.config.suite import TaskConfig
from benchmarks.config.suite_file import read_suite
from benchmarks.data.loading import build_backtest_task, load_dataset
from benchmarks.model_loading.extras import EXTRA_DISTRIBUTIONS
from benchmarks.scoring.scorer import Scorer
from forecasters.registry import MODELS
from tests.helpers.data import make_monthly_frame, run_model_backtest

needs_m4 = pytest.mark.skipif("BENCHMARKS_DATA" not in os.environ, reason="needs the files of M4")


@pytest.mark.parametrize(
    ("name", "model", "series_count", "published"),
    [
        ("m3-monthly", "seasonal-naive", 1428, {"mase": 1.146}),
        ("m1-monthly", "seasonal-naive", 617, {"mase": 1.314}),
        ("tourism-monthly", "seasonal-naive", 366, {"mase": 1.631}),
        ("tourism-quarterly", "seasonal-naive", 427, {"mase": 1.699}),
        pytest.param("m4-hourly", "naive", 414, {"smape": 43.003, "mase": 11.608}, marks=needs_m4),
        pytest.param(
            "m4-hourly", "seasonal-naive", 414, {"smape": 13.912, "mase": 1.193}, marks=needs_m4
        ),
    ],
)
def test_baselines_match_published_scores(name, model, series_count, published):
    config = read_suite("competitions").tasks[name]
    task = build_backtest_task(name, config, load_dataset(config))
    scorer = Scorer(task)
    scores = scorer.aggregate_scores(
        scorer.compute_window_errors(run_model_backtest(MODELS[model], task))
    )
    assert len(task.dataset.ids) == series_count
    assert {metric: round(scores[metric], 3) for metric in published} == published


@pytest.mark.parametrize(("prefix", "expected_count"), [("m3-", 3003), ("tourism-", 1311)])
def test_competition_tasks_include_every_series(prefix, expected_count):
    tasks = [
        build_backtest_task(name, config, load_dataset(config))
        for name, config in read_suite("competitions").tasks.items()
        if name.startswith(prefix)
    ]
    assert sum(len(task.dataset.ids) for task in tasks) == expected_count
    assert all(task.origins == (task.dataset.length - 1 - task.dataset.horizon,) for task in tasks)


def load_split(training, test):
    Path("train.csv").write_text(training)
    Path("test.csv").write_text(test)
    return load_dataset(TaskConfig(data="train.csv", test_data="test.csv"))


@pytest.mark.parametrize(
    ("training", "test"),
    [
        ("a,1.5,7,4\nb,9,2\n", "a,5,6\nb,8,3\n"),
        ('"V1","V2","V3","V4"\n"a","1.5","7","4"\n"b","9","2",\n', "V1,V2,V3\nb,8,3\na,5,6\n"),
        ("Our series\n\nid;1;2;3\na;1,5;7;4\n\nb;9;2;\n", "a;5;6\nb;8;3\n"),
    ],
    ids=["no header", "M4 format", "spreadsheet export"],
)
def test_split_files_align_series_at_their_ends(working_directory, training, test):
    dataset = load_split(training, test)
    assert (dataset.ids, dataset.horizon) == (("a", "b"), 2)
    assert_array_equal(dataset.values[..., 0], [[1.5, 7, 4, 5, 6], [np.nan, 9, 2, 8, 3]])


@pytest.mark.parametrize(
    ("training", "message"),
    [
        ("a,4,2,9\nc,7,5,8\n", "Only one of train.csv and test.csv has b and c"),
        ("a,4,2,9\na,7,5,8\n", "line 2: the series needs an id of its own"),
        ("a,1,2,3\nb,9,2,4\n", "line 1 counts up, so it may be a header or a series"),
        ("a,4,2,9\nb,,,\n", "line 2: the series has no values"),
    ],
)
def test_invalid_split_files_are_rejected(working_directory, training, message):
    with pytest.raises(benchmarks.InputError, match=message):
        load_split(training, "a,5,9\nb,8,3\n")


def test_consecutive_first_series_below_header_is_kept(working_directory):
    assert load_split("ID,1,2,3\na,1,2,3\nb,9,2,4\n", "a,4,5\nb,8,3\n").ids == ("a", "b")


def test_validation_ignores_values_in_test_windows(working_directory):
    options = {"horizon": 6, "origins": 2, "models": "drift", "validation": True, "quiet": True}
    frame = make_monthly_frame()
    corrupted_frame = frame.assign(sales=frame["sales"].where(frame.index < 48, 1e6))
    expected = benchmarks.run(frame, **options).forecasts
    pd.testing.assert_frame_equal(benchmarks.run(corrupted_frame, **options).forecasts, expected)
    assert expected["time"].max() == frame["month"][47]
    assert expected["origin"].nunique() == 2


@pytest.mark.parametrize(
    ("flags", "extra"),
    [
        ("--models chronos", "chronos"),
        ("--models statsforecast:AutoETS", "statsforecast"),
        ("--scheduler 127.0.0.1:0", "dask"),
    ],
)
def test_missing_extra_error_gives_install_command(cli, monkeypatch, flags, extra):
    monkeypatch.setitem(EXTRA_DISTRIBUTIONS, extra, ("not-installed",))
    status, _, errors = cli(f"run --tasks monthly {flags}")
    assert status == 2
    assert f'pip install ".[{extra}]"' in errors
