"""Arithmetic in which NaN stands for an undefined value, and raises no warning."""

import numpy as np

from forecasters.interface import FloatArray, IntArray


def safe_divide(
    numerator: FloatArray, denominator: FloatArray | IntArray, if_zero: float = np.nan
) -> FloatArray:
    """Return `numerator / denominator`, and `if_zero` where `denominator` is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(denominator == 0, if_zero, numerator / denominator)


def compute_nanmean(values: FloatArray, axis: int | None = None) -> FloatArray:
    """Return `np.nanmean(values, axis)`, without its warning about a slice that is all NaN."""
    return safe_divide(
        np.asarray(np.nansum(values, axis=axis)), np.sum(~np.isnan(values), axis=axis)
    )
