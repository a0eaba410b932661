"""Short runs of the simulations. The limits allow for their sampling error."""

from functools import partial

import pytest
from scipy.stats import binom

from tests.analysis import simulations

TRIAL_COUNT = 60


def compute_max_rate(true_rate, trial_count=TRIAL_COUNT):
    return binom.ppf(0.975, trial_count, true_rate) / trial_count


@pytest.mark.parametrize("design", simulations.RANDOM_WALKS)
def test_false_wins_over_naive_are_rare(design):
    trial = partial(simulations.claims_win_over_naive, simulations.RANDOM_WALKS[design])
    assert simulations.estimate_rate(trial, TRIAL_COUNT) <= compute_max_rate(0.05)


def test_equal_models_are_rarely_declared_behind():
    def has_model_behind(rng):
        return any(simulations.find_models_behind(rng, origins=8))

    assert simulations.estimate_rate(has_model_behind, TRIAL_COUNT) <= compute_max_rate(0.05)


def test_worse_model_among_equal_ones_is_declared_behind():
    trial = partial(simulations.find_models_behind, origins=30, last_noise_std=1.25)
    assert simulations.estimate_rate(trial, 5)[1] == 1


@pytest.mark.parametrize(("design", "max_width"), [("seasonal", 1.4), ("volatile panel", 2.0)])
def test_gap_intervals_cover_the_true_gap_and_are_not_much_too_wide(design, max_width):
    coverage, relative_width = simulations.estimate_gap_coverage(design, 14, None, TRIAL_COUNT)
    assert 1 - coverage <= compute_max_rate(0.05)
    assert relative_width < max_width


@pytest.mark.parametrize("origins", [4, 8])
def test_intervals_cover_true_scores_of_skewed_errors(origins):
    coverage = simulations.estimate_coverage("walk with drift", origins, None, trial_count=200)
    assert (1 - coverage).max() <= compute_max_rate(0.05, 200)
