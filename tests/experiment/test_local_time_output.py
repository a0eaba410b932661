"""Output shows the local time of the data, with its UTC offset."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchmarks

OPTIONS = {"horizon": 6, "origins": 2, "models": [], "jobs": 1, "quiet": True}
TIMES = pd.date_range(end="2024-10-27 06:00", periods=80, freq="h", tz="Europe/Berlin")

pytestmark = pytest.mark.usefixtures("working_directory")


def make_frame(times=TIMES):
    return pd.DataFrame({"time": [time.isoformat() for time in times], "y": np.arange(len(times))})


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Asia/Kathmandu"])
def test_inspect_shows_local_times(cli, zone):
    frame = make_frame(TIMES.tz_convert(zone))
    frame.to_csv("load.csv", index=False)
    expected = frame["time"].tolist()
    assert benchmarks.inspect(frame)["time"].tolist() == expected
    assert pd.read_csv(io.StringIO(cli("inspect load.csv --csv")[1]))["time"].tolist() == expected
    assert f"to {expected[-1].replace('T', ' ')}" in cli("inspect load.csv")[1]


def test_tables_and_figure_show_local_times_in_repeated_hour():
    frame = make_frame()
    result = benchmarks.run(frame, **OPTIONS)
    rows, values = result.forecasts.query("model == 'naive'"), frame.set_index("time")["y"]
    assert {"2024-10-27T02:00:00+02:00", "2024-10-27T02:00:00+01:00"} < set(rows["time"])
    assert rows["actual"].tolist() == values[rows["time"]].tolist()
    assert rows["forecast"].tolist() == values[rows["origin"]].tolist()
    assert set(pd.read_parquet("results/data/windows.parquet")["origin"]) == set(rows["origin"])
    assert pd.read_parquet("results/data/series.parquet")["time"].tolist() == list(values.index)
    assert result.run_directory.manifest.tasks[0].last_origin == "2024-10-27T01:00:00+02:00"
    assert ":00+02:00<" in Path("reports/data/figures/task1-forecasts.svg").read_text()


def test_utc_data_keeps_timestamps():
    result = benchmarks.forecast(make_frame(TIMES.tz_convert("UTC")), **OPTIONS)
    assert result.backtest.forecasts["time"].dtype.kind == result.future["time"].dtype.kind == "M"
    assert pd.read_csv(result.file)["time"][0] == "2024-10-27T06:00:00Z"


def test_future_table_is_local_and_is_scored_with_any_offset():
    frame = make_frame(pd.date_range(TIMES[0], periods=86, freq="h"))
    result = benchmarks.forecast(frame[:80], **OPTIONS)
    table = pd.read_csv(result.file)
    assert table["time"].tolist() == result.future["time"].tolist() == list(frame["time"][80:])

    def format_as_utc(suffix):
        times = table[["origin", "time"]].apply(pd.to_datetime, utc=True)
        return table.assign(**times.map(lambda time: f"{time:%Y-%m-%dT%H:%M:%S}{suffix}"))

    expected = (table["forecast"] - frame["y"][80:].to_numpy()).abs().mean()
    for source in (result.file, format_as_utc("Z")):
        scores = benchmarks.score(source, frame, seeds=1, jobs=1).scores.set_index("model")
        assert scores.loc[f"{result.winner} (outside)", "mae"] == pytest.approx(expected)
    with pytest.raises(benchmarks.InputError, match="has no UTC offset"):
        benchmarks.score(format_as_utc(""), frame)


def test_series_with_different_cutoffs_keep_utc_offsets():
    series = {"ended": make_frame()[:60], "live": make_frame()}
    table = pd.concat(
        rows[-3:].assign(id=name, origin=rows["time"].iloc[-4], Guess=1.0)
        for name, rows in series.items()
    )
    data = pd.concat(rows.assign(id=name) for name, rows in series.items())
    forecasts = benchmarks.score(table, data, seeds=1, jobs=1).forecasts.query("model == 'Guess'")
    assert forecasts.dropna(subset="forecast")["time"].tolist() == table["time"].tolist()
