import numpy as np
import pytest
from numpy.testing import assert_array_equal

from forecasters.neural.training.initialization import RebuildInitializer, ReseedInitializer
from tests.forecasters.neural.factories import NETWORK_NAMES, make_model_factory


def draw_weights(initializer, seeds):
    return np.array([initializer.draw_initial_values(seed).weights for seed in seeds])


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_reseeded_weights_are_distributed_like_rebuilt_weights(name):
    """This also fails if Keras changes the private `Variable._initializer`."""
    factory = make_model_factory(name, units=16)
    expected = draw_weights(RebuildInitializer(factory), seeds=(1, 2))
    reseeded = draw_weights(ReseedInitializer(factory), seeds=(1, 2, 1))
    actual, repeated = reseeded[:2], reseeded[2]

    assert_array_equal(repeated, actual[0])
    is_constant = expected[0] == expected[1]
    assert_array_equal(actual[0] == actual[1], is_constant)
    assert_array_equal(actual[0, is_constant], expected[0, is_constant])
    assert actual.std() == pytest.approx(expected.std(), rel=0.1)
