import numpy as np
from numpy.testing import assert_array_equal

from benchmarks.data.dataset import compute_span_mask


def test_span_mask_includes_only_interior_gaps():
    is_observed = np.array([[0, 1, 0, 1, 0], [0, 0, 0, 0, 0]], dtype=bool)
    assert_array_equal(compute_span_mask(is_observed), [[0, 1, 1, 1, 0], [0, 0, 0, 0, 0]])
