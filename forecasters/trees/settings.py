"""The hyperparameters of `lightgbm`. Importing them does not import LightGBM."""

from typing import Annotated

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass


@dataclass(kw_only=True, config=ConfigDict(extra="forbid"))
class LightGbmSettings:
    """The settings from `learning_rate` to `extra_trees` are LightGBM's parameters of that name."""

    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    num_leaves: Annotated[int, Field(ge=2, le=4096)] = 31
    min_data_in_leaf: Annotated[int, Field(ge=1, le=100_000)] = 20  # in observations, not rows
    feature_fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    lambda_l2: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0
    extra_trees: bool = False  # if True, LightGBM never splits off a feature's highest value
    max_trees: Annotated[int, Field(ge=0, le=100_000)] = 300
    early_stopping: bool = True  # if False, the model has `max_trees` trees
    lags: Annotated[int, Field(ge=1, le=1000)] = 6
    max_rows: Annotated[int, Field(ge=100, le=10_000_000)] = 100_000
    max_covariates: Annotated[int, Field(ge=0)] = 24
    sampling_seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
