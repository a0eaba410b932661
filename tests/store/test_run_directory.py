"""The typed readers return the arrays that the writer flattened."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import benchmarks
from benchmarks.store.run_directory import SeriesSelection, to_time_numbers

IDS, TARGETS, LENGTH, HORIZON = ["a", "b", "c"], ["y", "z"], 40, 5
VALUES = np.random.default_rng(0).uniform(10, 20, (len(IDS), len(TARGETS), LENGTH)).round(3)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    frame = pd.DataFrame(VALUES.swapaxes(1, 2).reshape(-1, len(TARGETS)), columns=TARGETS)
    frame = frame.assign(id=np.repeat(IDS, LENGTH), t=np.tile(np.arange(LENGTH), len(IDS)))
    options = {"id": "id", "time": "t", "target": TARGETS, "horizon": HORIZON, "origins": 4}
    options |= {"models": ["noisy-naive"], "seeds": 2, "jobs": 1, "quiet": True}
    return benchmarks.run(frame, out=tmp_path_factory.mktemp("run"), **options).run_directory


@pytest.fixture
def task(run):
    return run.manifest.tasks[0]


def test_read_series_selects_series_targets_and_times(run, task):
    assert_array_equal(run.read_series(task).values, VALUES)
    series = run.read_series(task, start_index=30, selection=SeriesSelection(["a", "c"], ["z"]))
    assert_array_equal(series.values, VALUES[::2, 1:, 30:])
    assert_array_equal(series.times, [range(30, LENGTH)] * 2)


def test_forecast_arrays_have_one_axis_per_key(run, task):
    arrays = dict(run.iter_forecast_arrays(task, ["forecast", "q0.1", "q0.9"]))
    assert arrays["noisy-naive"].shape == (3, 2, 4, len(IDS), len(TARGETS), HORIZON)
    forecasts = arrays["naive"][0]
    assert_array_equal(forecasts[0, ..., -1], VALUES[..., task.origins].transpose(2, 0, 1))


def test_window_errors_align_with_window_index(run, task):
    expected = [
        np.abs(VALUES[..., origin + 1 :][..., :HORIZON] - VALUES[..., [origin]]).mean(axis=-1)
        for origin in task.origins
    ]
    assert_allclose(dict(run.iter_window_errors(task, ["rmse", "mae"]))["naive"][1, 0], expected)
    index = run.read_window_index(task)
    assert index.ids == tuple(IDS)
    assert_array_equal(index.origin_times.T, [task.origins] * len(IDS))


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (np.array([-1, 5]), [-1, 5]),
        (np.array(["-1", "5"], dtype=object), [-1, 5]),
        (np.array(["1970-01-01", "1970-01-02"], dtype="datetime64[us]"), [0, 86_400]),
        (np.array(["1970-01-01 01:00+01:00", "1970-01-01 03:00+02:00"], dtype=object), [0, 3600]),
    ],
)
def test_to_time_numbers_converts_every_stored_type(times, expected):
    assert to_time_numbers(times[None]).tolist() == [expected]
