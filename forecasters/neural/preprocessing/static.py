"""The input features of a network that are computed from the static attributes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecasters.interface import FloatArray
from forecasters.neural.preprocessing.transforms import Scaler

MAX_CATEGORY_COUNT = 16  # per attribute
MIN_SERIES_PER_CATEGORY = 2  # a category of one series is an id, and says nothing about another


def encode_static(static: Mapping[str, NDArray[Any]], series_count: int) -> FloatArray:
    """Return (series, feature), without the features that are equal in all series."""
    encodings = [
        _standardize_numbers(values) if values.dtype.kind == "f" else _encode_one_hot(values)
        for values in static.values()
    ]
    features = np.hstack([np.empty((series_count, 0)), *encodings])
    return features[:, np.ptp(features, axis=0) > 0]


def _standardize_numbers(values: FloatArray) -> FloatArray:
    """Return (series, 2): the standard score, which is 0 if missing, and a missing indicator."""
    column = values[None, :, None]  # `Scaler` reduces axis 1
    scores = np.nan_to_num(Scaler.fit_standard(column).transform(column)).ravel()
    return np.column_stack([scores, np.isnan(values)])


def _encode_one_hot(values: NDArray[Any]) -> FloatArray:
    """Return (series, category): centered indicators of the most frequent categories."""
    categories, counts = np.unique(values, return_counts=True)
    indices = np.argsort(-counts, kind="stable")[:MAX_CATEGORY_COUNT]
    indices = indices[counts[indices] >= MIN_SERIES_PER_CATEGORY]
    indicators = values[:, None] == categories[indices]
    # The factor gives two equally frequent categories a variance of 1, like a number.
    return np.asarray(2 * (indicators - indicators.mean(axis=0)))
