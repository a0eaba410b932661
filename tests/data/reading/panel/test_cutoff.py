import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.config.suite import TaskConfig
from benchmarks.data.loading import DatasetLoader, build_backtest_task, load_dataset
from benchmarks.data.reading.panel.cutoff import find_cutoff
from benchmarks.errors import InputError

DAYS = pd.date_range("2022-01-03", periods=280)
ORIGIN = "2022-05-20"  # a Friday


def make_daily_frame(amplitude=0.0):
    noise = np.random.default_rng(0).normal(size=len(DAYS)).cumsum()
    return pd.DataFrame({"date": DAYS, "y": 100 + noise + amplitude * DAYS.day_of_week})


def load_first_history(frame, **options):
    config = TaskConfig(data=frame, target="y", horizon=10, **options)
    task = build_backtest_task("shop", config, load_dataset(config))
    return task.get_history(task.origins[0])


def assert_same_history(frame, changed_frame, **options):
    expected, actual = (load_first_history(data, **options) for data in (frame, changed_frame))
    for field in ("values", "past", "known", "times", "seasons"):
        assert_array_equal(getattr(actual, field), getattr(expected, field))


@pytest.mark.parametrize("amplitude", [0, 20])
@pytest.mark.parametrize("options", [{"first_origin": ORIGIN}, {"origins": 15}])
def test_weekend_rows_after_first_origin_do_not_change_history(amplitude, options):
    frame = make_daily_frame(amplitude)
    is_weekday = DAYS.day_of_week < 5
    assert_same_history(frame[is_weekday], frame[is_weekday | (DAYS > ORIGIN)], **options)


def test_weekday_pattern_after_first_origin_does_not_add_season():
    frame = make_daily_frame()[DAYS.day_of_week < 5]
    changed_frame = frame.where(frame.date <= ORIGIN, make_daily_frame(amplitude=20))
    assert_same_history(frame, changed_frame, first_origin=ORIGIN)
    assert load_dataset(TaskConfig(data=changed_frame)).seasons == (5,)


@pytest.mark.parametrize(
    ("history_values", "test_values"),
    [
        (["sun", "rain"], ["fog", "sun"]),
        (["0", "a"], ["b", "0"]),
        (["0", "1"], ["a", "b"]),
        (["", "", "", "fair"], ["fair", "strike"]),
        ([f"code {letter}" for letter in "abcdefghijklmnopqrstuvwxyz"], ["code z"]),
    ],
)
@pytest.mark.parametrize("options", [{"origins": 12}, {"origins": 6, "validation": True}])
def test_categories_after_first_origin_do_not_change_encoding(history_values, test_values, options):
    frame = make_daily_frame().assign(x=np.resize(history_values, len(DAYS)))
    changed_frame = frame.copy()
    changed_frame.loc[160:, "x"] = np.resize(test_values, len(DAYS) - 160)
    assert_same_history(frame, changed_frame, past="x", **options)


def test_dataset_without_origin_uses_recent_weekends_and_categories():
    frame = make_daily_frame().assign(x=np.where(DAYS[-9] < DAYS, "fog", "sun"))
    frame = frame[(DAYS.day_of_week < 5) | (DAYS[-22] < DAYS)]
    loader = DatasetLoader(TaskConfig(data=frame, past="x", horizon=10))
    backtest_dataset, final_dataset = loader.build_backtest_dataset(), loader.build_dataset()
    assert (backtest_dataset.frequency.label, backtest_dataset.past.shape[2]) == ("trading days", 1)
    assert (final_dataset.frequency.label, final_dataset.past.shape[2]) == ("daily", 2)


def test_season_7_keeps_weekend_rows():
    frame = make_daily_frame()[(DAYS.day_of_week < 5) | (DAYS > ORIGIN)]
    dataset = load_dataset(TaskConfig(data=frame, horizon=10, first_origin=ORIGIN, season=7))
    assert_array_equal(dataset.values[~np.isnan(dataset.values)], frame.y)


def test_higher_frequency_after_first_origin_is_rejected():
    frame = make_daily_frame()[(DAYS.day_of_week == 4) | (DAYS > ORIGIN)]
    with pytest.raises(InputError, match="weekly up to the first origin, 2022-05-20, but daily"):
        load_first_history(frame, first_origin=ORIGIN)


def test_find_cutoff_resolves_cycle_to_cutoff_before_its_origin():
    origins = {None: 9, 9: 7, 7: 8, 8: 7}
    assert find_cutoff(lambda cutoff: np.int64(origins[cutoff])) == 7
