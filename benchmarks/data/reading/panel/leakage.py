"""Detect target leakage: known-future covariates from which a target can be computed."""

from collections.abc import Iterator

import numpy as np

from benchmarks.data.dataset import Dataset
from benchmarks.errors import InputError
from benchmarks.formatting import format_list
from forecasters.interface import BoolArray, FloatArray

MAX_SAMPLE_SIZE = 5_000
MIN_EXTRA_VALUE_COUNT = 8  # unique target values beyond the coefficient count, to rule out overfit
EXACT_TOLERANCE = 1e-6  # residual standard deviation, relative to that of the target
ROUNDING_TOLERANCE = 2e-3  # the same, for an unweighted sum of rounded columns


def check_target_leakage(dataset: Dataset, columns: list[str]) -> None:
    """Raise InputError if known-future covariates determine a target.

    `columns` has the source column of each leading covariate in `dataset.known`.
    """
    known = dataset.known[:, : dataset.length, : len(columns)]
    for target_index, target in enumerate(dataset.targets):
        for relation, is_leaking in _iter_relations(dataset.values[:, :, target_index], known):
            if is_leaking.any():
                names = dict.fromkeys(np.array(columns)[is_leaking])
                raise InputError(
                    f"Target leakage in {dataset.name}: {target} is {relation} "
                    f"--future {format_list(names)}. Use --past instead."
                )


def _iter_relations(target: FloatArray, known: FloatArray) -> Iterator[tuple[str, BoolArray]]:
    """Yield a description of each relation, and a mask of the covariates that satisfy it."""
    response, predictors = _sample_complete_rows(target, known)
    yield "a linear function of", _find_linear_predictors(response, predictors)
    if (response > 0).all():
        log_predictors = np.log(np.where((predictors > 0).all(axis=0), predictors, 1.0))
        yield "a product or a ratio of", _find_linear_predictors(np.log(response), log_predictors)
    yield "a monotonic function of", _find_monotonic_predictors(response, predictors)
    for shifted_pair in ((target[:, 1:], known[:, :-1]), (target[:, :-1], known[:, 1:])):
        is_leaking = _find_linear_predictors(*_sample_complete_rows(*shifted_pair))
        yield "a linear function, shifted by one step, of", is_leaking


def _sample_complete_rows(target: FloatArray, known: FloatArray) -> tuple[FloatArray, FloatArray]:
    series, steps = np.nonzero(~np.isnan(target) & ~np.isnan(known).any(axis=2))
    stride = len(series) // MAX_SAMPLE_SIZE + 1
    series, steps = series[::stride], steps[::stride]
    return target[series, steps], known[series, steps]


def _find_linear_predictors(response: FloatArray, predictors: FloatArray) -> BoolArray:
    """Return a mask of the predictors in an exact linear fit; all false if there is none."""
    no_predictors = np.zeros(predictors.shape[1], dtype=bool)
    if len(np.unique(response)) <= predictors.shape[1] + MIN_EXTRA_VALUE_COUNT:
        return no_predictors
    scales = np.where(predictors.std(axis=0) > 0, predictors.std(axis=0), 1.0)
    inputs = (predictors - predictors.mean(axis=0)) / scales
    output = (response - response.mean()) / response.std()
    weights = np.linalg.lstsq(inputs, output)[0]
    is_used = np.abs(weights) > ROUNDING_TOLERANCE
    slopes = (weights * response.std() / scales)[is_used]
    is_sum = np.allclose(np.abs(slopes), 1, atol=0.01)
    tolerance = ROUNDING_TOLERANCE if is_sum else EXACT_TOLERANCE
    return is_used if (output - inputs @ weights).std() < tolerance else no_predictors


def _find_monotonic_predictors(response: FloatArray, predictors: FloatArray) -> BoolArray:
    """Return a mask of the predictors whose rank correlation with `response` is 1 or -1."""
    # Any two monotonic trends have the same ranks, so the response must change direction often.
    turning_point_count = int(np.count_nonzero(np.diff(np.sign(np.diff(response)))))
    if min(turning_point_count, len(np.unique(response))) <= 2 * MIN_EXTRA_VALUE_COUNT:
        return np.zeros(predictors.shape[1], dtype=bool)
    order = np.argsort(response)
    response_signs = np.sign(np.diff(response[order]))[:, None]
    predictor_signs = np.sign(np.diff(predictors[order], axis=0))
    is_increasing = (predictor_signs == response_signs).all(axis=0)
    is_decreasing = (predictor_signs == -response_signs).all(axis=0)
    return np.asarray(is_increasing | is_decreasing)
