"""The regression part of SARIMA: a constant or drift, covariates and Fourier terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import pinvh

from forecasters.imputation import interpolate_gaps
from forecasters.interface import BoolArray, FloatArray
from forecasters.statistical.likelihood import (
    VARIANCE_EPSILON,
    compute_aicc,
    compute_gaussian_log_likelihood,
)

CONSTANT_COLUMN, DRIFT_COLUMN, FIRST_COVARIATE_COLUMN = range(3)
HARMONIC_COUNTS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 40, 50)  # compared by AICc
MIN_OBSERVATIONS_PER_COLUMN = 4
MAX_COVARIATE_COUNT = 64  # the time of backward selection grows with the fourth power of the count
COLLINEARITY_TOLERANCE = 1e-11  # on the Gram matrix's eigenvalues, relative to the maximum


@dataclass(frozen=True)
class DesignMatrixBuilder:
    """Builds the columns: constant, drift, standardized covariates, then cosine and sine pairs."""

    covariate_means: FloatArray  # (covariate,)
    inverse_stds: FloatArray  # (covariate,): 0 for a covariate that is constant in training
    frequencies: dict[float, FloatArray]  # by season, in cycles per step

    @classmethod
    def fit(
        cls, known: FloatArray, seasons: Sequence[float], fourier_seasons: Sequence[float]
    ) -> Self:
        """Fit on the training rows of `known`. `fourier_seasons` is a subset of `seasons`."""
        covariates = np.nan_to_num(interpolate_gaps(known[None])[0])
        is_varying = np.ptp(covariates, axis=0) > 0
        inverse_stds = np.divide(
            1, covariates.std(axis=0), out=np.zeros(len(is_varying)), where=is_varying
        )
        max_count = min(HARMONIC_COUNTS[-1], len(known) // (2 * MIN_OBSERVATIONS_PER_COLUMN))
        frequencies = {
            season: compute_harmonics(season, seasons)[:max_count] for season in fourier_seasons
        }
        return cls(covariates.mean(axis=0), inverse_stds, frequencies)

    @property
    def covariate_columns(self) -> range:
        return range(FIRST_COVARIATE_COLUMN, FIRST_COVARIATE_COLUMN + len(self.covariate_means))

    @property
    def fourier_columns(self) -> dict[float, range]:
        """The column indices of each season's Fourier terms."""
        columns, start = {}, self.covariate_columns.stop
        for season, frequencies in self.frequencies.items():
            columns[season] = range(start, start + 2 * len(frequencies))
            start = columns[season].stop
        return columns

    def build_matrix(self, known: FloatArray, start: int = 0) -> FloatArray:
        """Return the (time, column) matrix for `known`, whose first row has time index `start`."""
        steps = np.arange(start, start + len(known))
        covariates = interpolate_gaps(known[None])[0]
        standardized = np.nan_to_num((covariates - self.covariate_means) * self.inverse_stds)
        angles = 2 * np.pi * np.outer(steps, np.concatenate([[], *self.frequencies.values()]))
        fourier_terms = np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(len(steps), -1)
        return np.column_stack([np.ones(len(steps)), steps, standardized, fourier_terms])


def compute_harmonics(season: float, seasons: Sequence[float]) -> FloatArray:
    """Return the harmonic frequencies of `season` that no shorter one of `seasons` shares."""
    frequencies = np.arange(1, season // 2 + 1) / season
    for other_season in seasons:
        if other_season < season:
            cycle_counts = frequencies * other_season
            frequencies = frequencies[~np.isclose(cycle_counts, cycle_counts.round())]
    return frequencies


@dataclass(frozen=True)
class LeastSquares:
    """Least-squares regressions of `target` on subsets of the columns of one design matrix."""

    normalized_matrix: FloatArray  # (time, column): each column has norm 1 or 0
    column_norms: FloatArray  # (column,)
    gram_matrix: FloatArray  # (column, column)
    target: FloatArray  # (time,)

    @classmethod
    def from_design_matrix(cls, matrix: FloatArray, target: FloatArray) -> Self:
        norms = np.linalg.norm(matrix, axis=0)
        # Differencing reduces some columns to rounding errors. An infinite norm zeroes them.
        norms[norms**2 < VARIANCE_EPSILON * len(target)] = np.inf
        normalized_matrix = matrix / norms
        return cls(normalized_matrix, norms, normalized_matrix.T @ normalized_matrix, target)

    def solve(self, column_mask: BoolArray) -> tuple[FloatArray, float]:
        """Return the coefficients, which are 0 where `column_mask` is false, and the AICc."""
        coefficients, rank = np.zeros(len(column_mask)), 0
        if column_mask.any():
            gram_matrix = self.gram_matrix[column_mask][:, column_mask]
            inverse, rank = pinvh(gram_matrix, rtol=COLLINEARITY_TOLERANCE, return_rank=True)
            inner_products = self.target @ self.normalized_matrix
            coefficients[column_mask] = inverse @ inner_products[column_mask]
        residuals = self.target - self.normalized_matrix @ coefficients
        variance = float(np.mean(residuals**2))
        log_likelihood = compute_gaussian_log_likelihood(variance, len(residuals))
        aicc = compute_aicc(log_likelihood, rank + 1, len(residuals))
        return coefficients / self.column_norms, aicc

    def prune_columns(
        self, column_mask: BoolArray, design: DesignMatrixBuilder, optional_columns: Sequence[int]
    ) -> BoolArray:
        """Select by AICc each season's number of harmonics, then each of `optional_columns`."""
        # Each selection step compares alternative ranges of columns to drop.
        selection_steps = [
            [columns[2 * count :] for count in HARMONIC_COUNTS]
            for columns in design.fourier_columns.values()
        ]
        selection_steps += [
            [range(column, column + 1), range(0)]
            for column in optional_columns
            if column_mask[column]
        ]
        all_columns = np.arange(len(column_mask))
        for alternatives in selection_steps:
            masks = [
                column_mask & ~np.isin(all_columns, dropped_columns)
                for dropped_columns in dict.fromkeys(alternatives)
            ]
            column_mask = min(masks, key=lambda mask: self.solve(mask)[1])
        return column_mask

    def screen_columns(self, columns: Sequence[int]) -> list[int]:
        """Return the `columns` most correlated with `target`, up to a count that can be fitted."""
        scores = np.abs(self.target @ self.normalized_matrix)
        correlated_columns = [column for column in columns if scores[column] > 0]
        correlated_columns.sort(key=lambda column: -scores[column])
        max_count = min(len(self.target) // MIN_OBSERVATIONS_PER_COLUMN, MAX_COVARIATE_COUNT)
        return correlated_columns[:max_count]
