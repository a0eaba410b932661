import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.data.splitting import build_calibration_task
from benchmarks.scoring.calibration import QuantileCalibrator
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, run_model_backtest

PROCESSES = {
    "random walk": lambda noise: noise.cumsum(axis=-1),
    "noise": lambda noise: noise,
    "season": lambda noise: noise + 5 * np.sin(np.arange(noise.shape[-1]) * np.pi / 6),
    "heavy tails": lambda noise: (noise**3).cumsum(axis=-1),
}


def make_panel_frame(values):
    series_count, length = values.shape
    months = pd.date_range("2000-01-01", periods=length, freq="MS")
    keys = {
        "unique_id": np.repeat(np.arange(series_count), length),
        "ds": np.tile(months, series_count),
    }
    return pd.DataFrame(keys | {"y": values.ravel()})


def test_intervals_have_nominal_coverage_on_panel(working_directory):
    noise = np.random.default_rng(0).normal(size=(len(PROCESSES), 50, 72))
    values = np.concatenate(
        [process(shocks) for process, shocks in zip(PROCESSES.values(), noise, strict=True)]
    )
    scaled_values = values * np.logspace(-3, 6, len(values))[:, None]
    result = benchmarks.run(
        make_panel_frame(scaled_values), horizon=6, seeds=1, models=["baselines", "linear"]
    )

    assert result.scores["coverage_80"].between(0.7, 0.9).all()
    assert result.scores["coverage_95"].between(0.9, 0.99).all()


@pytest.mark.parametrize(
    ("process", "length"), [("random walk", 20), ("random walk", 60), ("noise", 36), ("season", 72)]
)
def test_intervals_have_nominal_coverage_on_single_series(process, length):
    """Length 20 is too short for a calibration split, so random-walk quantiles apply."""
    coverages = []
    for values in PROCESSES[process](np.random.default_rng(1).normal(size=(100, length))):
        task = make_backtest_task(
            make_panel_frame(values[None] + 100), horizon=8 if length == 20 else 6
        )
        calibration_task = build_calibration_task(task)
        results = [
            calibration_task and run_model_backtest(MODELS["naive"], calibration_task),
            run_model_backtest(MODELS["naive"], task),
        ]
        assert (calibration_task is None) == (length == 20)
        calibrator = QuantileCalibrator(task, [calibration_task, task])
        quantiles = calibrator.add_quantiles(results[1], results).quantiles
        coverages.append(
            np.mean((quantiles[..., 1] <= task.actuals) & (task.actuals <= quantiles[..., -2]))
        )
    assert 0.7 < np.mean(coverages) < 0.9


def test_intervals_widen_for_series_with_gap_before_origin(working_directory):
    values = PROCESSES["random walk"](np.random.default_rng(0).normal(size=(400, 60))) + 100
    values[::2, 51:57] = np.nan
    forecasts = benchmarks.run(make_panel_frame(values), horizon=3, origins=1, models=[]).forecasts
    naive = forecasts.query("model == 'naive'")
    is_covered = naive["actual"].between(naive["q0.1"], naive["q0.9"])
    assert is_covered.groupby(naive["id"].astype(int) % 2).mean().between(0.7, 0.9).all()


def test_intervals_ignore_values_after_origin(working_directory):
    frame = make_panel_frame(PROCESSES["season"](np.random.default_rng(0).normal(size=(3, 60))))
    corrupted_frame = frame.assign(y=frame["y"].where(frame["ds"] < "2004-07", 1e6))
    expected, actual = (
        benchmarks.run(data, horizon=6, origins=1, models=["theta"]).forecasts.filter(regex="^q")
        for data in (frame, corrupted_frame)
    )
    pd.testing.assert_frame_equal(expected, actual)
