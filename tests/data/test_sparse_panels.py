import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import benchmarks
from benchmarks.data import sparse_panels
from benchmarks.errors import InputError
from tests.helpers.data import make_backtest_task

DAYS = pd.date_range("2015-01-01", periods=3_650)
SERIES_LENGTH = 30
PADDED_BYTES = 3_000 * len(DAYS) * 8  # one array of 3,000 series on the whole time axis


def make_panel(starts, times=DAYS):
    steps = (np.asarray(starts)[:, None] + np.arange(SERIES_LENGTH)).ravel()
    series = np.repeat(np.arange(len(starts)), SERIES_LENGTH)
    counts = np.random.default_rng(0).poisson(20, len(steps))
    return pd.DataFrame({"id": series, "date": times[steps], "y": counts, "area": series * 1.5})


def scatter_starts(series_count, step_count, active_count=5):
    last_start = step_count - SERIES_LENGTH
    starts = np.random.default_rng(0).integers(0, last_start, series_count)
    starts[:active_count] = last_start
    return starts


def trace_peak_bytes(function):
    """Return the result of `function`, and the peak size of its allocations."""
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_inspect_allocates_only_one_padded_array():
    frame = make_panel(scatter_starts(3_000, len(DAYS)))

    table, peak_bytes = trace_peak_bytes(lambda: benchmarks.inspect(frame, target="y"))

    assert peak_bytes < 1.75 * PADDED_BYTES
    assert table["y"].tolist() == frame["y"].tolist()


@pytest.mark.parametrize("active_count", [5, 2_500])
def test_task_memory_is_proportional_to_rows(active_count):
    frame = make_panel(scatter_starts(3_000, len(DAYS), active_count))

    task, peak_bytes = trace_peak_bytes(lambda: make_backtest_task(frame, target="y", horizon=3))

    assert peak_bytes < PADDED_BYTES / 3
    assert len(task.dataset.ids) >= active_count
    assert len(task.dataset.ids + task.excluded_ids + task.discontinued) == 3_000


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (DAYS, {}),
        (DAYS, {"origins": 20, "step": 5, "gap": 2}),
        (DAYS, {"origins": 10, "validation": True}),
        (DAYS, {"first_origin": "2015-10-01"}),
        (DAYS, {"train_end": "2015-08-01", "validation": True}),
        (pd.bdate_range("2015-01-01", periods=450).delete(slice(350, 390)), {"origins": 20}),
    ],
)
def test_compaction_preserves_the_task(monkeypatch, times, options):
    frame = make_panel(scatter_starts(300, 400), times)
    options = {"target": "y", "static": "area", "horizon": 3, **options}
    expected = make_backtest_task(frame, **options)

    monkeypatch.setattr(sparse_panels, "MIN_SPARSE_SIZE", 0)
    task = make_backtest_task(frame, **options)

    length = task.dataset.length
    assert length < expected.dataset.length
    assert task.dataset.ids == expected.dataset.ids
    assert (task.discontinued, task.excluded_ids) == (expected.discontinued, expected.excluded_ids)
    assert_array_equal(task.dataset.values, expected.dataset.values[:, -length:])
    assert_array_equal(task.dataset.static["area"], expected.dataset.static["area"])
    assert_array_equal(task.actuals, expected.actuals)


def test_one_long_series_among_many_short_ones_is_rejected_until_start_is_set():
    long_series = pd.DataFrame({"id": -1, "date": DAYS, "y": 5})
    frame = pd.concat([make_panel([len(DAYS) - SERIES_LENGTH] * 3_000), long_series])

    with pytest.raises(InputError, match=r"3,001 active series.*3,650 steps.*0\.9%.*--start"):
        make_backtest_task(frame, target="y", horizon=3)
    assert len(make_backtest_task(frame, target="y", horizon=3, start="2024").dataset.ids) == 3_001
