import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading.panel.time_options import resolve_time_index
from benchmarks.errors import InputError


def make_frame(times):
    return pd.DataFrame({"time": [time.isoformat() for time in times], "y": np.arange(len(times))})


def test_local_times_cover_gaps_and_future_steps(read):
    times = pd.date_range("2021-03-26", periods=100, freq="h", tz="Europe/Berlin")
    dataset = read(make_frame(times[:90].delete([3, 70])), future_step_count=10)
    assert_array_equal(dataset.times[0], times.tz_convert(None))
    assert_array_equal(dataset.local_times[0], times.tz_localize(None))


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", "2023-10-20"),
        ("Europe/Berlin", "2024-03-22"),
        ("Europe/London", "2023-10-20"),
        ("America/New_York", "2024-03-01"),
        ("America/Los_Angeles", "2023-10-27"),
        ("Australia/Sydney", "2024-03-29"),
        ("Asia/Kolkata", "2024-03-22"),
        ("UTC", "2024-03-22"),
    ],
)
def test_future_offsets_follow_upcoming_dst_transition(read, zone, start):
    times = pd.date_range(start, periods=300, freq="h", tz=zone)
    dataset = read(make_frame(times[:150]), future_step_count=150)
    assert_array_equal(dataset.local_times[0], times.tz_localize(None))


def test_inferred_zone_is_named_in_a_note(read):
    dataset = read(make_frame(pd.date_range("2024-03-30", periods=48, freq="h", tz="Europe/Paris")))
    assert any("time zone Europe/Berlin" in note for note in dataset.notes)


def test_declared_zone_overrides_inference(read):
    times = pd.date_range("2024-03-22", periods=300, freq="h", tz="Africa/Lagos")
    frame = make_frame(times[:150])
    dataset = read(frame.assign(time=frame.time + "[Africa/Lagos]"), future_step_count=150)
    assert set(dataset.utc_offsets) == {3600}


def test_gap_across_dst_transition_gets_exact_offsets(read):
    times = pd.date_range("2021-03-26", periods=120, freq="h", tz="Europe/Berlin")
    dataset = read(make_frame(times.delete(slice(30, 70))))
    assert_array_equal(dataset.local_times[0], times.tz_localize(None))


AUTUMN_HOURS = pd.date_range("2021-10-30", periods=72, freq="h", tz="Europe/Berlin")


def test_time_option_without_offset_is_local(read):
    frame = make_frame(AUTUMN_HOURS)
    dataset = read(frame)
    assert resolve_time_index("2021-10-30 03:00", dataset, "--first-origin") == 3
    assert resolve_time_index("2021-11-01 00:00", dataset, "--first-origin") == 49
    assert resolve_time_index("2021-10-30 03:00Z", dataset, "--first-origin") == 5
    assert read(frame, start="2021-10-31").values[0, 0, 0] == 24


def test_repeated_local_time_requires_offset(read):
    with pytest.raises(InputError, match=r"02:00:00\+02:00 or 2021-10-31 02:00:00\+01:00"):
        resolve_time_index("2021-10-31 02:00", read(make_frame(AUTUMN_HOURS)), "--first-origin")


def test_future_data_without_offsets_is_local(read):
    frame = make_frame(AUTUMN_HOURS[:24]).assign(x=0)
    future = pd.DataFrame({"time": AUTUMN_HOURS[24:30].tz_localize(None), "x": range(6)})
    dataset = read(frame, future="x", future_step_count=6, future_data=future)
    assert_array_equal(dataset.known[0, 24:, 0], range(6))
    with pytest.raises(InputError, match=r"no x for 2021-10-31 05:00:00\+01:00"):
        read(frame, future="x", future_step_count=7, future_data=future)


def test_holidays_use_local_day_of_each_series(read):
    instants = pd.date_range("2024-01-24", periods=96, freq="h", tz="UTC")
    local_times = [instants.tz_convert(f"Australia/{city}") for city in ("Brisbane", "Perth")]
    frames = [make_frame(times).assign(id=str(times.tz)) for times in local_times]
    expected = [times.day == 26 for times in local_times]
    assert_array_equal(read(frames[0], holidays="AU").known[0, :, 0], expected[0])
    assert_array_equal(read(pd.concat(frames), holidays="AU").known[..., 0], expected)
