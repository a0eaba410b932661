from dataclasses import replace

import numpy as np
import pytest

from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame, run_model_backtest


def test_history_arrays_are_copies_that_end_at_origin():
    history = make_backtest_task(make_monthly_frame(), horizon=6).get_history(30)
    assert all(array.base is None for array in (history.values, history.past, history.known))
    assert (history.length, history.times.shape) == (31, (1, 37))


@pytest.mark.parametrize(("first_value", "is_clipped"), [(59.0, True), (-1.0, False)])
def test_forecasts_are_clipped_at_zero_only_for_nonnegative_history(first_value, is_clipped):
    decreasing = np.maximum(np.arange(45.0, -15, -1), 0)
    task = make_backtest_task(
        make_monthly_frame().assign(sales=[first_value, *decreasing[1:]]), horizon=6
    )
    assert (run_model_backtest(MODELS["noisy-naive"], task).mean.min() == 0) == is_clipped


def set_offsets(task, offsets):
    return replace(task, dataset=replace(task.dataset, utc_offsets=offsets))


def test_data_hash_includes_utc_offsets_only_when_they_vary():
    task = make_backtest_task(make_monthly_frame(), horizon=6)

    assert set_offsets(task, np.full(60, 3600)).data_hash == task.data_hash
    assert set_offsets(task, np.repeat([0, 3600], 30)).data_hash != task.data_hash
