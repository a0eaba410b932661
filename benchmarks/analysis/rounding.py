"""Tell a difference between two errors from floating-point rounding."""

import numpy as np

from forecasters.interface import BoolArray, FloatArray

RELATIVE_TOLERANCE = 1e-12


def is_error_higher(errors: FloatArray, others: FloatArray, naive_errors: FloatArray) -> BoolArray:
    """Return where `errors` exceed `others`. `naive_errors` set the tolerance for errors near 0."""
    return errors - others > RELATIVE_TOLERANCE * np.fmax(others, naive_errors)
