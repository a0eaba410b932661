"""Trials are a fixed sequence of distinct points of the search space."""

import numpy as np

from benchmarks.config.search_space import Choices, Range, SearchSpace
from benchmarks.experiment.tuning.sampling import sample_trials

RATE, UNITS, ORDER = ("rate",), ("units",), ("order",)
DIMENSIONS = {
    RATE: Range(1e-4, 1.0, log=True),
    UNITS: Range(1, 8),
    ORDER: Choices(([0, 1], [1, 1])),
}


def test_larger_budget_extends_trials_of_smaller_one():
    trials = sample_trials(SearchSpace(DIMENSIONS), 20)
    assert trials[0] == {}
    assert len(trials) == 20
    assert sample_trials(SearchSpace(DIMENSIONS), 7) == trials[:7]


def test_trials_ignore_order_of_dimensions():
    reversed_space = SearchSpace(dict(reversed(DIMENSIONS.items())))
    assert sample_trials(reversed_space, 9) == sample_trials(SearchSpace(DIMENSIONS), 9)


def test_trials_cover_each_dimension_evenly():
    _, *trials = sample_trials(SearchSpace(DIMENSIONS), 17)

    decades = np.floor(np.log10([trial[RATE] for trial in trials]))
    assert sorted(decades) == sorted([-4, -3, -2, -1] * 4)
    assert sorted(trial[UNITS] for trial in trials) == sorted([*range(1, 9)] * 2)
    assert [trial[ORDER] for trial in trials].count([0, 1]) == 8


def test_small_space_is_exhausted_without_duplicates_of_any_trial():
    dimensions = {UNITS: Range(1, 3), ORDER: Choices(("a", "b", "c"))}

    trials = sample_trials(SearchSpace(dimensions, {UNITS: 2, ORDER: "a"}), 50)

    points = sorted((trial.get(UNITS, 2), trial.get(ORDER, "a")) for trial in trials)
    assert points == [(units, order) for units in (1, 2, 3) for order in "abc"]


def test_narrow_range_keeps_distinct_values_within_its_limits():
    _, *trials = sample_trials(SearchSpace({RATE: Range(0.999, 0.9999)}), 12)
    rates = {trial[RATE] for trial in trials}
    assert len(rates) == 11
    assert 0.999 <= min(rates) < max(rates) <= 0.9999
