"""The exact likelihood, innovations and forecasts of stationary ARMA processes, by Ansley's method.

After its first `degree` steps, the AR-filtered series is a moving average, so its covariance matrix
is banded. LAPACK factors that matrix in a fraction of the time of a Kalman filter.

A lower-triangular banded matrix is stored as (lag, time), with the entry of row `time + lag` and
column `time`. The processes of a batch are the diagonal blocks of one such matrix.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky_banded
from scipy.linalg.blas import dtbmv
from scipy.linalg.lapack import dtbtrs

from forecasters.interface import FloatArray
from forecasters.statistical.likelihood import compute_gaussian_log_likelihood


@dataclass(frozen=True)
class ArmaProcess:
    """ar(B) x = ma(B) e, where e has unit variance. Only the likelihood accepts a batch axis."""

    ar_polynomial: FloatArray  # (…, degree + 1): lowest lag first
    ma_polynomial: FloatArray  # (…, degree + 1)

    def compute_log_likelihood(self, values: FloatArray) -> FloatArray:
        """Return the (…) log-likelihood of (time,) `values`, with the variance concentrated out."""
        shape = (*self.ar_polynomial.shape[:-1], len(values))
        factor = self._factor_covariance(len(values))
        filtered = multiply_banded(self._build_ar_filter(len(values)), np.resize(values, shape))
        innovations = solve_banded(factor, filtered).reshape(shape)
        variance = np.vecdot(innovations, innovations) / len(values)
        log_jacobian = np.log(factor[0]).reshape(shape).sum(axis=-1)
        return np.asarray(compute_gaussian_log_likelihood(variance, len(values)) - log_jacobian)

    def whiten(self, values: FloatArray) -> FloatArray:
        """Return the one-step errors along axis 0, each scaled to the innovation variance."""
        ar_filter = self._build_ar_filter(len(values))
        filtered = np.apply_along_axis(lambda column: multiply_banded(ar_filter, column), 0, values)
        return solve_banded(self._factor_covariance(len(values)), filtered)

    def forecast(self, values: FloatArray, horizon: int) -> FloatArray:
        """Return the continuation of (time,) `values` whose innovations are zero."""
        length = len(values) + horizon
        ar_filter, factor = self._build_ar_filter(length), self._factor_covariance(length)
        filtered = multiply_banded(ar_filter, np.r_[values, np.zeros(horizon)])
        innovations = solve_banded(factor, filtered)
        innovations[len(values) :] = 0
        return solve_banded(ar_filter, multiply_banded(factor, innovations))[len(values) :]

    def _build_ar_filter(self, length: int) -> FloatArray:
        """Return the banded matrix that keeps the first `degree` values and filters the others."""
        identity = np.eye(self.ar_polynomial.shape[-1])[0]
        return build_banded_matrix(identity, self.ar_polynomial, self.ar_polynomial, length)

    def _factor_covariance(self, length: int) -> FloatArray:
        """Return the Cholesky factor of the covariance matrix of the AR-filtered series."""
        ar_toeplitz, ar_hankel = build_toeplitz_and_hankel(self.ar_polynomial)
        _, ma_hankel = build_toeplitz_and_hankel(self.ma_polynomial)
        ma_column = self.ma_polynomial[..., None]
        psi_weights = np.linalg.solve(ar_toeplitz, ma_column)
        cross_covariances = ma_hankel @ psi_weights  # of the series with later filtered values
        # The Yule-Walker equations: Σ ar[k] autocovariances[|lag − k|] = cross_covariances[lag].
        ar_hankel[..., 0] = 0
        autocovariances = np.linalg.solve(ar_toeplitz + ar_hankel, cross_covariances)
        ma_autocovariances = ma_hankel @ ma_column
        covariance = build_banded_matrix(
            autocovariances[..., 0], cross_covariances[..., 0], ma_autocovariances[..., 0], length
        )
        factor = cholesky_banded(covariance, overwrite_ab=True, lower=True, check_finite=False)
        return np.asarray(factor)


def build_toeplitz_and_hankel(polynomial: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the matrices of the coefficients at lags `row − column` and `row + column`."""
    lags = np.arange(polynomial.shape[-1])
    padded = np.concatenate([polynomial, np.zeros_like(polynomial)], axis=-1)
    return padded[..., lags[:, None] - lags], padded[..., lags[:, None] + lags]


def build_banded_matrix(
    initial: FloatArray, mixed: FloatArray, filtered: FloatArray, length: int
) -> FloatArray:
    """Return a banded matrix of `length` rows per process, from (…, degree + 1) entries by lag.

    An entry is from `initial` if its row and column are both among the first `degree`, from `mixed`
    if only its column is, and otherwise from `filtered`.
    """
    degree = filtered.shape[-1] - 1
    lags, edge_length = np.arange(degree + 1), min(degree, length)
    steps = np.arange(edge_length)[:, None]
    matrix = np.repeat(filtered[..., None, :], length, axis=-2)  # (…, time, lag)
    matrix[..., :edge_length, :] = np.where(
        steps + lags < degree, initial[..., None, :], mixed[..., None, :]
    )
    matrix[..., length - edge_length :, :] *= steps + lags < edge_length  # separates the blocks
    return matrix.reshape(-1, degree + 1).T


def multiply_banded(matrix: FloatArray, vector: FloatArray) -> FloatArray:
    return np.asarray(dtbmv(len(matrix) - 1, matrix, vector.ravel(), lower=True))


def solve_banded(matrix: FloatArray, right_side: FloatArray) -> FloatArray:
    solution, _ = dtbtrs(matrix, right_side, uplo="L")
    return np.asarray(solution)
