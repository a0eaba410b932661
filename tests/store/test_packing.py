import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.store.packing import pack_forecasts, unpack_forecasts

RESOLUTION = np.array([[[0.25, 2.0]], [[2.0**-10, 1.0]]])  # (series, 1, target)


def run_round_trip(values, resolution):
    return unpack_forecasts(pack_forecasts(values, resolution), resolution, values.shape)


@pytest.mark.parametrize("magnitude", [0.01, 10, 1e4, 1e10])
@pytest.mark.parametrize("shape", [(9, 2, 5, 2), (3, 2, 5, 2, 11), (4, 2, 1, 2)])
def test_values_are_rounded_to_nearest_multiple_of_resolution(shape, magnitude):
    values = np.random.default_rng(0).normal(0, magnitude, shape)
    resolution = RESOLUTION if len(shape) == 4 else RESOLUTION[..., None]
    expected = np.rint(values / resolution) * resolution
    assert_array_equal(run_round_trip(values, RESOLUTION), expected)


@pytest.mark.parametrize(("factor", "magnitude"), [([1, 0], 1), (1, 1e140)])
def test_values_are_exact_with_zero_or_negligible_resolution(factor, magnitude):
    values = np.random.default_rng(0).normal(0, magnitude, (9, 2, 5, 2))
    assert_array_equal(run_round_trip(values, RESOLUTION * factor), values)
