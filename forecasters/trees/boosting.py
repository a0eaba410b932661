"""Train a LightGBM booster, with a tree count that is selected on the latest rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from forecasters.interface import FloatArray, IntArray
from forecasters.trees.settings import LightGbmSettings

if TYPE_CHECKING:
    from lightgbm import Booster

# The runner starts a worker per core. A single thread also keeps OpenMP from creating a thread
# pool, which would deadlock a forked process.
THREAD_COUNT = 1
TRAINING_FRACTION = 0.8  # of the rows, in time order; the others select the tree count
EARLY_STOPPING_ROUNDS = 30
FIXED_PARAMETERS = {
    "objective": "l2",
    "boost_from_average": False,
    "max_bin": 63,
    "num_threads": THREAD_COUNT,
    "deterministic": True,
    "force_col_wise": True,  # otherwise the layout is selected by timing both
    "verbosity": -1,
}


@dataclass(frozen=True)
class FeatureMatrix:
    values: NDArray[np.float32]  # (row, feature)
    categorical_count: int  # of the leading features


@dataclass(frozen=True)
class BoostedTrees:
    booster: Booster | None = None  # None if there are no trees

    @property
    def tree_count(self) -> int:
        return self.booster.num_trees() if self.booster else 0

    def predict(self, matrix: FeatureMatrix) -> FloatArray:
        if self.booster is None:
            return np.zeros(len(matrix.values))
        return np.asarray(self.booster.predict(matrix.values, num_threads=THREAD_COUNT))


def build_parameters(settings: LightGbmSettings, rows_per_observation: float) -> dict[str, Any]:
    return FIXED_PARAMETERS | {
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.num_leaves,
        "min_data_in_leaf": round(settings.min_data_in_leaf * max(rows_per_observation, 1)),
        "feature_fraction": settings.feature_fraction,
        "lambda_l2": settings.lambda_l2,
        "extra_trees": settings.extra_trees,
        "seed": settings.sampling_seed,
    }


def train_trees(
    matrix: FeatureMatrix,
    labels: FloatArray,
    times: IntArray,
    rows_per_observation: float,
    settings: LightGbmSettings,
) -> BoostedTrees:
    """Fit `labels`, whose time indices are `times`, under the squared loss."""
    # Not at module level: validating settings imports this module, and must work without OpenMP.
    from forecasters.trees.library import lightgbm

    if not (len(labels) and settings.max_trees):
        return BoostedTrees()
    parameters = build_parameters(settings, rows_per_observation)
    categorical = list(range(matrix.categorical_count))
    dataset = lightgbm.Dataset(
        matrix.values, labels, categorical_feature=categorical, params=parameters
    )
    tree_count = settings.max_trees
    if settings.early_stopping:
        is_training = times <= np.quantile(times, TRAINING_FRACTION)
        if is_training.all():
            return BoostedTrees()
        tree_count = lightgbm.train(
            parameters,
            dataset.subset(np.flatnonzero(is_training).tolist()),
            settings.max_trees,
            valid_sets=[dataset.subset(np.flatnonzero(~is_training).tolist())],
            callbacks=[lightgbm.early_stopping(EARLY_STOPPING_ROUNDS, verbose=False)],
        ).best_iteration
    return BoostedTrees(lightgbm.train(parameters, dataset, tree_count))
