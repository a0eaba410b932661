import numpy as np
import pytest
from numpy.testing import assert_array_equal

from forecasters import History
from forecasters.neural.pipeline import Pipeline
from forecasters.neural.settings import PipelineSettings
from forecasters.neural.training.plan import TrainingPlan, select_validation_steps


def make_index_windows(length, horizon):
    """A value equals its time index."""
    history = History.from_array(np.arange(float(length)), horizon)
    return Pipeline(history, PipelineSettings(scaling_only=True, scaling="none")).windows(history)


def find_target_indices(batch):
    return set(batch.target[np.isfinite(batch.target)].astype(int))


@pytest.mark.parametrize("sequence_length", [1, 5])
def test_validation_shares_no_target_with_training_and_fine_tuning_has_both(sequence_length):
    plan = TrainingPlan.from_windows(make_index_windows(400, 6), True, sequence_length)

    training = find_target_indices(plan.training.spread(1000))
    validation = find_target_indices(plan.validation)

    assert not training & validation
    assert len(validation) == plan.validation_size == pytest.approx(0.15 * 400, abs=4)
    assert find_target_indices(plan.all_windows.spread(1000)) >= training | validation


@pytest.mark.parametrize(
    ("horizon", "expected_block_ends"), [(6, [99, 199, 299, 399]), (24, [399])]
)
def test_validation_blocks_are_evenly_spaced_and_end_at_origin(horizon, expected_block_ends):
    is_held_out = select_validation_steps(make_index_windows(400, horizon))
    block_ends = np.flatnonzero(np.diff(is_held_out.astype(int), append=0) < 0)
    assert_array_equal(block_ends, expected_block_ends)
