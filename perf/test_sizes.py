"""Every command on large synthetic inputs, and on inputs of a tenth of the size."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import benchmarks
from perf.processes import measure_peak_megabytes

# (shape, size) → (series count, length, horizon)
DIMENSIONS = {
    ("panel", "tenth"): (1_000, 200, 12),
    ("panel", "full"): (10_000, 200, 12),
    ("long", "tenth"): (1, 100_000, 24),
    ("long", "full"): (1, 1_000_000, 24),
    ("horizon", "tenth"): (1, 2_000, 100),
    ("horizon", "full"): (1, 20_000, 1_000),
}
MIN_WIDE_ROW_COUNT = 100  # so that a single series grows in columns, and a panel in rows
GZIP_OPTIONS = {"method": "gzip", "compresslevel": 1}
MODEL_FLAGS = "--models baselines,linear --seeds 1"
CHEAP_RUN_FLAGS = "--data data.csv --horizon {horizon} --origins 2"
# In order: `report` and `check` read the runs of earlier commands.
COMMANDS = {
    "inspect": "inspect data.csv",
    "run": f"run --data data.csv --horizon {{horizon}} --origins 2 {MODEL_FLAGS}",
    "report": "report results/data",
    "check": "check results/data --against results/data",
    "forecast": f"forecast --data data.csv --horizon {{horizon}} {MODEL_FLAGS} --name future",
    "score": "score external.csv --data data.csv --name external",
    "inspect-wide": "inspect wide.csv",
    "inspect-compressed": "inspect data.csv.gz",
    "run-trials": f"run {CHEAP_RUN_FLAGS} --models moving-average --trials 4 --name trials",
    "run-weighted-ensemble": (
        f"run {CHEAP_RUN_FLAGS} --models drift,croston,weighted-ensemble --name ensemble"
    ),
    "report-merged": "report results/trials results/ensemble --name merged",
    "forecast-no-backtest": (
        "forecast --data data.csv --horizon {horizon} --models drift --no-backtest --name direct"
    ),
}


class Case(NamedTuple):
    shape: str
    size: str
    directory: Path
    frame: pd.DataFrame
    horizon: int


def make_hourly_frame(series_count, length):
    random_walks = np.random.default_rng(0).normal(size=(series_count, length)).cumsum(axis=1)
    values = 5_000 + random_walks + 10 * np.sin(2 * np.pi * np.arange(length) / 24)
    times = pd.date_range("1900-01-01", periods=length, freq="h")
    index = pd.MultiIndex.from_product([range(series_count), times], names=["unique_id", "ds"])
    return pd.DataFrame({"y": values.ravel().round(2)}, index).reset_index()


def write_wide_file(frame, row_count, path):
    """Write the values of `frame` as `row_count` series, one per row, with a column per time."""
    values = frame["y"].to_numpy().reshape(row_count, -1)
    ids = pd.Index([f"series{index}" for index in range(row_count)], name="unique_id")
    pd.DataFrame(values, ids, frame["ds"][: values.shape[1]]).to_csv(path)


@pytest.fixture(scope="module", params=DIMENSIONS, ids="-".join)
def case(request, tmp_path_factory):
    shape, size = request.param
    series_count, length, horizon = DIMENSIONS[shape, size]
    directory, frame = tmp_path_factory.mktemp(shape), make_hourly_frame(series_count, length)
    frame.to_csv(directory / "data.csv", index=False)
    frame.to_csv(directory / "data.csv.gz", index=False, compression=GZIP_OPTIONS)
    write_wide_file(frame, max(series_count, MIN_WIDE_ROW_COUNT), directory / "wide.csv")
    external = frame.groupby("unique_id").tail(horizon).rename(columns={"y": "external"})
    external = external.assign(
        cutoff=frame["ds"][length - 1 - horizon], external=external["external"] + 1
    )
    external.to_csv(directory / "external.csv", index=False)
    return Case(shape, size, directory, frame, horizon)


@pytest.fixture(scope="module")
def record_growth(ratios):
    """Provide a function that records a measurement's ratio of full size to a tenth."""
    tenth_values = {}

    def record_value(case, quantity, command_name, value):
        label = f"{case.shape} {command_name}"
        if case.size == "tenth":
            tenth_values[quantity, label] = value
        elif (quantity, label) in tenth_values:
            ratios[f"full / tenth: {quantity}"][label] = value / tenth_values[quantity, label]

    return record_value


@pytest.fixture
def time_api_call(benchmark, case, record_growth, monkeypatch):
    """Provide a function that times a public function in `case.directory`."""
    monkeypatch.chdir(case.directory)

    def time_function(label, function, *arguments, **options):
        result = benchmark.pedantic(function, arguments, options)
        record_growth(case, "time in Python", label, benchmark.stats["mean"])
        return result

    return time_function


@pytest.mark.parametrize("name", COMMANDS)
def test_command(benchmark, case, name, record_growth, monkeypatch):
    monkeypatch.setenv("BENCHMARKS_CACHE", str(case.directory / "cache"))
    arguments = (COMMANDS[name].format(horizon=case.horizon), case.directory)
    megabytes = benchmark.pedantic(measure_peak_megabytes, arguments)  # checks the exit status
    benchmark.extra_info["megabytes"] = megabytes
    record_growth(case, "time", name, benchmark.stats["mean"])
    record_growth(case, "memory", name, megabytes)


def test_api_inspect_returns_every_row(time_api_call, case):
    assert len(time_api_call("inspect", benchmarks.inspect, case.frame)) == len(case.frame)


def test_api_run_scores_every_model(time_api_call, case):
    result = time_api_call(
        "run",
        benchmarks.run,
        case.frame,
        horizon=case.horizon,
        origins=2,
        models="baselines",
        name="frame",
        fresh=True,
        quiet=True,
    )
    assert set(result.scores["status"]) == {"ok"}


def test_api_report_ranks_saved_run(time_api_call):
    result = time_api_call("report", benchmarks.report, "results/frame")
    assert {"naive", "drift"} <= set(result.leaderboard["model"])


def test_api_check_passes_against_same_run(time_api_call):
    assert time_api_call("check", benchmarks.check, "results/frame", against="results/frame").passed


def test_api_forecast_covers_every_series_and_step(time_api_call, case):
    result = time_api_call(
        "forecast",
        benchmarks.forecast,
        case.frame,
        horizon=case.horizon,
        models="drift",
        name="frame-future",
        quiet=True,
    )
    row_count = (result.future["model"] == result.winner).sum()
    assert row_count == case.frame["unique_id"].nunique() * case.horizon


def test_api_score_recovers_error_of_external_forecasts(time_api_call, case):
    result = time_api_call(
        "score", benchmarks.score, "external.csv", case.frame, name="frame-external", quiet=True
    )
    assert result.scores.set_index("model").loc["external", "mae"] == pytest.approx(1)


@pytest.mark.parametrize("file_name", ["wide.csv", "data.csv.gz"])
def test_api_inspect_reads_every_value_of_file(time_api_call, case, file_name):
    table = time_api_call(f"inspect {file_name}", benchmarks.inspect, file_name)
    assert table.drop(columns=["id", "time"]).size == len(case.frame)


def test_api_run_completes_every_trial(time_api_call, case):
    options = {"horizon": case.horizon, "origins": 2, "fresh": True, "quiet": True}
    options |= {"models": "moving-average", "trials": 4, "name": "frame-trials"}
    result = time_api_call("run with trials", benchmarks.run, case.frame, **options)
    assert result.trials["validation_score"].count() == 4


def test_api_run_scores_weighted_ensemble(time_api_call, case):
    options = {"horizon": case.horizon, "origins": 2, "fresh": True, "quiet": True}
    options |= {"models": ["drift", "croston", "weighted-ensemble"], "name": "frame-ensemble"}
    result = time_api_call("run with weighted-ensemble", benchmarks.run, case.frame, **options)
    assert result.scores.set_index("model").loc["weighted-ensemble", "status"] == "ok"


def test_api_report_merges_runs(time_api_call):
    runs = ("results/frame-trials", "results/frame-ensemble")
    result = time_api_call("merged report", benchmarks.report, *runs, name="frame-merged")
    assert {"moving-average", "weighted-ensemble"} <= set(result.leaderboard["model"])


def test_api_forecast_without_backtest_covers_every_series_and_step(time_api_call, case):
    options = {"horizon": case.horizon, "fresh": True, "quiet": True}
    options |= {"models": "drift", "no_backtest": True, "name": "frame-direct"}
    result = time_api_call("forecast without backtest", benchmarks.forecast, case.frame, **options)
    assert len(result.future) == case.frame["unique_id"].nunique() * case.horizon
