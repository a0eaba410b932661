"""`--horizon A,B`: a task for each horizon."""

import tomllib
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.api.options import build_suite
from benchmarks.data import loading
from tests.helpers.data import make_monthly_frame

OPTIONS = {"models": ["drift"], "jobs": 1, "quiet": True}
SUITE = 'data = "sales.csv"\n[tasks.a]\nhorizon = [3, 6]\n[tasks.{name}]\nhorizon = [2]\n'


def test_each_horizon_equals_separate_run_and_is_reproduced(working_directory):
    result = benchmarks.run(make_monthly_frame(), horizon=[3, 6], **OPTIONS)
    single = benchmarks.run(make_monthly_frame(), horizon=6, name="single", **OPTIONS)
    repeated = benchmarks.run(suite="results/data/suite.toml", out="second", jobs=1)

    assert result.scores["task"].unique().tolist() == ["data-3", "data-6"]
    assert result.scores["mae"].tolist()[3:] == single.scores["mae"].tolist()
    pd.testing.assert_frame_equal(repeated.forecasts, result.forecasts)
    stored = tomllib.loads(Path("results/data/suite.toml").read_text())
    assert stored["tasks"]["data-6"]["horizon"] == 6


def test_file_is_parsed_again_only_for_other_read_options(working_directory, monkeypatch):
    make_monthly_frame().to_csv("sales.csv", index=False)
    Path("shop.toml").write_text(SUITE.format(name="b") + 'start = "2016-01-01"')
    monkeypatch.setattr(loading, "parse_source", parse := Mock(wraps=loading.parse_source))

    manifest = benchmarks.run(suite="shop.toml", **OPTIONS).run_directory.manifest

    assert parse.call_count == 2
    assert [task.length for task in manifest.tasks] == [60, 60, 48]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"a-3": 3, "a-6": 6, "b": 2}),
        ({"tasks": ["a"]}, {"a-3": 3, "a-6": 6}),
        ({"tasks": ["b", "a-6"]}, {"b": 2, "a-6": 6}),
        ({"horizon": np.int64(4)}, {"a": 4, "b": 4}),
        ({"horizon": "4,5", "tasks": ["b"]}, {"b-4": 4, "b-5": 5}),
    ],
)
def test_task_names_follow_horizons_and_filter(working_directory, options, expected):
    Path("shop.toml").write_text(SUITE.format(name="b"))
    tasks = build_suite(None, "shop.toml", options).tasks
    assert {name: task.horizon[0] for name, task in tasks.items()} == expected


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --suite shop.toml", "would be named a-3"),
        ("run --data sales.csv --horizon 3,0", "--horizon is '0'"),
        ("run --data sales.csv --horizon 3,6 --tasks sales-4", "sales-4"),
        ("forecast --data sales.csv --horizon 3,6", "`forecast` takes one --horizon"),
    ],
)
def test_invalid_horizons_exit_2(cli, command, message):
    Path("shop.toml").write_text(SUITE.format(name="a-3"))
    status, _, errors = cli(command)
    assert status == 2
    assert message in errors


def test_score_rejects_several_horizons(working_directory):
    with pytest.raises(benchmarks.InputError, match="`score` takes one --horizon"):
        benchmarks.score("cv.csv", "sales.csv", horizon=[3, 6])
