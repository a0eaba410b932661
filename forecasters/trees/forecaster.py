"""One gradient-boosted model for all series, targets and steps of the horizon."""

from collections.abc import Sequence

import numpy as np

from forecasters.interface import FitSummary, FloatArray, Forecast, History
from forecasters.trees.boosting import FeatureMatrix, train_trees
from forecasters.trees.context_features import ContextFeatureExtractor
from forecasters.trees.covariate_features import (
    Covariate,
    CovariateFeatureExtractor,
    select_covariates,
)
from forecasters.trees.initial_forecast import InitialForecaster
from forecasters.trees.sampling import Rows, iter_forecast_rows, sample_training_rows
from forecasters.trees.settings import LightGbmSettings
from forecasters.trees.target_features import TargetFeatureExtractor

MAX_LABEL = 10.0  # times the initial forecast's RMS error; a lower limit biases skewed data
PREDICTION_BATCH_SIZE = 50_000


class FeatureMatrixBuilder:
    """Joins the target's features with those of the context and of `covariates`."""

    def __init__(self, history: History, covariates: Sequence[Covariate]) -> None:
        self.context = ContextFeatureExtractor(history)
        self.covariates = [
            CovariateFeatureExtractor(history, covariate) for covariate in covariates
        ]

    def build(self, rows: Rows, target_features: list[FloatArray]) -> FeatureMatrix:
        categorical = self.context.extract_categorical(rows)
        numeric = [*target_features, *self.context.extract_numeric(rows)]
        for extractor in self.covariates:
            numeric += extractor.extract(rows)
        values = np.array([*categorical, *numeric], dtype=np.float32).T
        return FeatureMatrix(values, len(categorical))


class LightGbm(LightGbmSettings):
    """Trees predict the scaled error of an initial forecast, with the step as a feature."""

    def fit(self, history: History, seed: int) -> None:
        rows = sample_training_rows(history, self.max_rows, self.sampling_seed)
        actual = history.values[rows.series, rows.time, rows.target]
        features = TargetFeatureExtractor(history, self.lags).extract(rows)
        self.initial_forecaster = InitialForecaster.fit(features, rows.step, actual)
        center, scale = self.initial_forecaster.predict(features, rows.step)

        indices = np.flatnonzero(scale > 0)
        rows = rows.select(indices)
        labels = ((actual - center)[indices] / scale[indices]).clip(-MAX_LABEL, MAX_LABEL)
        self.covariates = select_covariates(history, rows, labels, self.max_covariates)
        matrix = FeatureMatrixBuilder(history, self.covariates).build(
            rows, [feature[indices] for feature in features.normalize(center, scale)]
        )
        rows_per_observation = len(rows) / history.observed.sum()
        self.trees = train_trees(matrix, labels, rows.time, rows_per_observation, self)
        self.fit_summary = FitSummary(self._describe_fit(history, matrix))

    def predict(self, history: History) -> Forecast:
        extractor = TargetFeatureExtractor(history, self.lags)
        builder = FeatureMatrixBuilder(history, self.covariates)
        batches = []
        for rows in iter_forecast_rows(history, PREDICTION_BATCH_SIZE):
            features = extractor.extract(rows)
            center, scale = self.initial_forecaster.predict(features, rows.step)
            matrix = builder.build(rows, features.normalize(center, scale))
            batches.append(center + scale * self.trees.predict(matrix))
        return Forecast(np.concatenate(batches).reshape(history.forecast_shape))

    def _describe_fit(self, history: History, matrix: FeatureMatrix) -> str:
        row_count, feature_count = matrix.values.shape
        tree_count = self.trees.tree_count
        trees = "1 tree" if tree_count == 1 else f"{tree_count} trees"
        text = f"{trees} on {row_count:,} rows of {feature_count} features"
        covariate_count = len(Covariate.list_all(history))
        if len(self.covariates) < covariate_count:
            text += f", with {len(self.covariates)} of {covariate_count} covariates"
        return text
