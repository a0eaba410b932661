"""Greedy ensemble selection, and the losses that it minimizes."""

import numpy as np
import pytest

from benchmarks.scoring.ensemble_losses import build_loss_factory
from benchmarks.scoring.greedy_selection import compute_prior_weights, select_greedy_weights
from benchmarks.scoring.metrics import MetricInputs


def make_windows(actual):
    ones = np.ones(len(actual))
    return MetricInputs(actual, actual, None, ones, ones, np.zeros(len(actual), dtype=int))


def select_weights(biases, is_baseline, window_count, metric="rmse"):
    actual = np.full((5, 4), 10.0)
    forecasts = actual + np.array(biases)[:, None, None]
    losses = build_loss_factory(metric, make_windows(actual), np.ones(5), forecasts)(np.arange(5))
    return select_greedy_weights(losses, np.array(is_baseline), window_count)


@pytest.mark.parametrize("metric", ["rdr", "mae", "total_wape", "wql"])
def test_weights_cancel_opposite_biases(metric):
    weights = select_weights([1, -3, 8], [False] * 3, window_count=100, metric=metric)
    assert weights == pytest.approx([0.75, 0.25, 0], abs=0.02)


def test_few_windows_give_equal_weights_without_baselines_and_outliers():
    weights = select_weights([0.1, 1, 1.5, 1.2, 50], [True] + [False] * 4, window_count=2)
    assert weights == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3, 0])


def test_prior_includes_baselines_only_without_other_members():
    assert compute_prior_weights(np.array([True, False, False])).tolist() == [0, 0.5, 0.5]
    assert compute_prior_weights(np.array([True, True])).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(("metric", "exponent"), [("rmse", 0.5), ("mse", 1)])
def test_successive_losses_equal_metric_of_each_candidate_on_selected_rows(metric, exponent):
    rng = np.random.default_rng(0)
    actual, forecasts, rows = rng.normal(size=(5, 4)), rng.normal(size=(3, 5, 4)), [0, 2, 3]
    actual[0, 1] = np.nan
    build_losses = build_loss_factory(metric, make_windows(actual), np.ones(5), forecasts)
    compute_losses = build_losses(np.array(rows))

    for counts in np.array([[2.0, 0, 1], [2, 1, 1], [0, 3, 0]]):
        candidates = (np.tensordot(counts, forecasts, axes=1) + forecasts) / (counts.sum() + 1)
        window_losses = np.nanmean((actual - candidates) ** 2, axis=2) ** exponent
        assert compute_losses(counts) == pytest.approx(window_losses[:, rows].sum(axis=1))
