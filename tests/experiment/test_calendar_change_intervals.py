"""Prediction intervals when the future forecast and the backtest have different calendars."""

from dataclasses import replace

import numpy as np

from benchmarks.data.calendars.frequency import BusinessDayFrequency, FixedFrequency
from benchmarks.data.calendars.units import DAY
from benchmarks.data.dataset import Dataset
from benchmarks.data.task import Task
from benchmarks.scoring.calibration import QuantileCalibrator


def test_calibration_uses_backtest_residuals_when_future_axis_is_shorter():
    times = np.arange("2024-01-01", "2024-04-10", dtype="M8[D]").astype("M8[s]")[None]
    values = np.random.default_rng(0).normal(size=(1, 100, 1))
    no_covariates = values[..., :0]
    daily = Dataset(
        "data",
        ("a",),
        ("y",),
        values,
        no_covariates,
        no_covariates,
        times,
        FixedFrequency(times[0, 0], DAY),
        (7.0,),
    )
    is_open = np.is_busday(times[0].astype("M8[D]"))
    business_days = BusinessDayFrequency(np.datetime64("2024-01-01"), "1111100")
    trading = replace(
        daily, values=values[:, is_open], times=times[:, is_open], frequency=business_days
    )
    backtest_task = Task("data", daily, 1, tuple(range(79, 99)))
    future_task = Task("data", trading, 1, (trading.length - 1,))
    assert QuantileCalibrator(future_task, [backtest_task]).estimators["y"].actual_counts[0] >= 14
