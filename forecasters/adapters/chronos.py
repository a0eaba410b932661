"""Adapt Amazon's pretrained Chronos models, which forecast zero-shot."""

from functools import cache
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri

from forecasters.adapters.checkpoints import DEFAULT_CHECKPOINT, resolve_checkpoint_directory
from forecasters.interface import QUANTILE_LEVELS, FitSummary, FloatArray, Forecast, History
from forecasters.quantiles import MEDIAN_INDEX

BATCH_SIZE = 64  # each target and each covariate of a series counts as one item
# With cross-learning, a forecast depends on the other series in its batch. Clipping at zero and
# rounding would apply to the centered values, where they are wrong.
PREDICT_OPTIONS = {
    "Chronos2Pipeline": {"cross_learning": False},
    "Chronos3Pipeline": {
        "cross_learning": False,
        "clip_nonnegative": False,
        "snap_integers": False,
    },
    "ChronosBoltPipeline": {},
}


class Chronos:
    """A Chronos-3, -2 or -Bolt model. `checkpoint` is its Hugging Face name or its directory."""

    def __init__(self, *, checkpoint: str = DEFAULT_CHECKPOINT) -> None:
        self.checkpoint = checkpoint

    def fit(self, history: History, seed: int) -> None:
        self.pipeline = _load_pipeline(self.checkpoint)
        class_name = type(self.pipeline).__name__
        self.is_bolt = class_name == "ChronosBoltPipeline"
        description = class_name.removesuffix("Pipeline")
        if self.is_bolt:
            description += ", univariate and without covariates"
        self.fit_summary = FitSummary(description)

    def predict(self, history: History) -> Forecast:
        # Chronos standardizes in float32, which loses small changes in large values.
        center = np.nanmean(history.values, axis=1, keepdims=True)
        predict = self._predict_univariate if self.is_bolt else self._predict_with_covariates
        native = predict(history, history.values - center)  # (series, target, level, horizon)
        # Interpolating over normal scores extrapolates the tails beyond Bolt's 0.1 and 0.9.
        spline = make_interp_spline(ndtri(self.pipeline.quantiles), np.sort(native, 2), k=1, axis=2)
        by_level = spline(ndtri(QUANTILE_LEVELS)).transpose(2, 0, 3, 1) + center
        return Forecast(by_level[MEDIAN_INDEX], np.moveaxis(by_level, 0, -1))

    def _predict_with_covariates(self, history: History, values: FloatArray) -> FloatArray:
        end = history.length
        inputs = [
            {
                "target": values[series, start:].T,
                "past_covariates": _name_covariates("past", history.past[series, start:])
                | _name_covariates("known", history.known[series, start:end]),
                "future_covariates": _name_covariates("known", history.known[series, end:]),
            }
            for series, start in enumerate(history.observed.any(axis=2).argmax(axis=1))
        ]
        options = PREDICT_OPTIONS[type(self.pipeline).__name__]
        quantiles = self.pipeline.predict(inputs, history.horizon, batch_size=BATCH_SIZE, **options)
        return np.array(quantiles, float)

    def _predict_univariate(self, history: History, values: FloatArray) -> FloatArray:
        import torch

        rows = torch.tensor(values.swapaxes(1, 2).reshape(-1, history.length))
        quantiles = torch.cat(
            [self.pipeline.predict(batch, history.horizon) for batch in rows.split(BATCH_SIZE)]
        )
        return np.asarray(quantiles.numpy(), float).reshape(len(values), -1, *quantiles.shape[1:])


def _name_covariates(prefix: str, covariates: FloatArray) -> dict[str, FloatArray]:
    return {f"{prefix} {index}": column for index, column in enumerate(covariates.T)}


@cache
def _load_pipeline(checkpoint: str) -> Any:
    from chronos import BaseChronosPipeline
    from transformers.utils import logging

    logging.disable_progress_bar()
    pipeline = BaseChronosPipeline.from_pretrained(resolve_checkpoint_directory(checkpoint))
    if type(pipeline).__name__ not in PREDICT_OPTIONS:
        raise ValueError("the checkpoint is not a Chronos-3, Chronos-2 or Chronos-Bolt model")
    return pipeline
