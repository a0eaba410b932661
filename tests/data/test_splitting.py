from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.data.splitting import build_calibration_task, build_validation_task
from tests.helpers.data import make_backtest_task, make_monthly_frame


@pytest.mark.parametrize(
    ("length", "options", "origins"),
    [
        (36, {"horizon": 6}, (23, 29)),
        (24, {"horizon": 12}, (11,)),
        (300, {"horizon": 1}, tuple(range(291, 299))),
        (60, {"horizon": 6, "origins": 3, "step": 2}, (49, 51, 53)),
        (60, {"horizon": 6, "first_origin": "2018-06-01"}, (41, 47, 53)),
        (60, {"horizon": 6, "first_origin": "2018-06-01", "origins": 1}, (41,)),
    ],
)
def test_origins_follow_length_and_options(length, options, origins):
    assert make_backtest_task(make_monthly_frame(length), **options).origins == origins


def test_panel_shares_origins_and_excludes_short_series():
    frame = make_monthly_frame()
    frames_by_id = {"full": frame, "ended": frame.iloc[:54], "new": frame.iloc[-9:]}
    task = make_backtest_task(
        pd.concat(part.assign(shop=name) for name, part in frames_by_id.items()), horizon=12
    )

    assert (task.dataset.ids, task.excluded_ids, task.origins) == (
        ("ended", "full"),
        ("new",),
        (47,),
    )
    assert np.isfinite(task.actuals).sum(axis=(0, 2, 3)).tolist() == [6, 12]


def test_calibration_task_ends_at_first_origin():
    task = make_backtest_task(make_monthly_frame(120), horizon=6)
    assert build_calibration_task(task).steps.max() == task.origins[0]
    assert build_calibration_task(make_backtest_task(make_monthly_frame(24), horizon=12)) is None


def test_validation_task_truncates_utc_offsets():
    task = make_backtest_task(make_monthly_frame(), horizon=6)
    task = replace(task, dataset=replace(task.dataset, utc_offsets=np.arange(60)))

    dataset = build_validation_task(task).dataset

    assert dataset.utc_offsets.tolist() == list(range(dataset.times.shape[1]))
