from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from forecasters import History
from forecasters.trees.context_features import ContextFeatureExtractor
from forecasters.trees.covariate_features import Covariate, CovariateFeatureExtractor
from forecasters.trees.sampling import Rows, sample_training_rows
from forecasters.trees.target_features import TargetFeatureExtractor
from tests.forecasters.panel import TASK


def extract_features(history, rows):
    target_features = TargetFeatureExtractor(history, lag_count=6).extract(rows)
    features = target_features.normalize(np.zeros(len(rows)), target_features.scale)
    for covariate in Covariate.list_all(history):
        features += CovariateFeatureExtractor(history, covariate).extract(rows)
    return np.array(features)


@pytest.mark.parametrize("seasons", [(), (4,), (2, 9.3), (2.4, 7), (3, 6)])
@pytest.mark.parametrize("origin", [12, 32, 60])
def test_training_features_equal_those_of_history_cut_at_origin(origin, seasons):
    task = replace(TASK, dataset=replace(TASK.dataset, seasons=seasons), horizon=11)
    series, target, step_index = np.indices((2, 2, task.horizon)).reshape(3, -1)
    rows = Rows(series, target, np.full(len(series), origin), step_index + 1)
    expected = extract_features(task.get_history(origin), rows)
    assert_array_equal(extract_features(task.get_history(100), rows), expected)


@pytest.mark.parametrize("max_row_count", [100, 1000, 100_000])
def test_training_rows_are_distinct_bounded_and_observed(max_row_count):
    history = TASK.get_history(TASK.origins[0])
    rows = sample_training_rows(history, max_row_count, seed=0)
    assert len(set(zip(*vars(rows).values(), strict=True))) == len(rows) <= max_row_count
    assert set(rows.step) == {1, 2, 3, 4}
    assert history.observed[rows.series, rows.time, rows.target].all()
    assert (history.observed.cumsum(axis=1)[rows.series, rows.origin, rows.target] >= 2).all()


def test_calendar_features_describe_forecast_step():
    times = np.datetime64("2024-03-02T04", "s") + np.arange(3) * np.timedelta64(1, "h")
    history = replace(History.from_array([1, 2], 1), times=times[None])
    rows = Rows(*np.array([[0], [0], [1], [1]]))
    features = ContextFeatureExtractor(history).extract_numeric(rows)
    assert_allclose(np.ravel(features), [6 / 24, 5, 1, 61])  # 06:00 on Saturday, 2 March
