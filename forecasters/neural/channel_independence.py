"""Channel independence: one network with shared weights forecasts each target separately."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from keras import KerasTensor, ops

from forecasters.neural.heads import Head
from forecasters.neural.layout import SHARED_FEATURE
from forecasters.neural.spec import NetworkSpec


def apply_per_target(
    builder: Callable[[KerasTensor, KerasTensor, NetworkSpec], Head],
    past: KerasTensor,
    future: KerasTensor,
    spec: NetworkSpec,
) -> Head:
    """Call `builder` once, on a batch that has one row per window and target.

    A row has the target's own features, starting with its `patch_length` values, and then the
    covariates and time features.
    """
    head = builder(
        _fold_targets(past, spec.layout.find_past_features, spec.targets),
        _fold_targets(future, spec.layout.find_future_features, spec.targets),
        replace(spec, targets=1),
    )
    outputs = ops.reshape(head.outputs, (spec.targets, -1, *head.outputs.shape[1:-1]))
    return replace(head, outputs=ops.moveaxis(outputs, 0, -1))


def _fold_targets(
    inputs: KerasTensor, find_features: Callable[[int], list[int]], target_count: int
) -> KerasTensor:
    """Convert `inputs` (batch, time, feature) to (target * batch, time, feature of one target)."""
    _, length, feature_count = inputs.shape
    own_features = [find_features(target) for target in range(target_count)]
    own_count = max(map(len, own_features))
    # A target whose pipeline settings give it fewer features reads an appended column of zeros.
    indices = np.array(
        [
            features + [feature_count] * (own_count - len(features)) + find_features(SHARED_FEATURE)
            for features in own_features
        ],
        np.int32,
    )
    rows = ops.transpose(inputs, (2, 0, 1))  # XLA vectorizes a gather of whole rows, unless padded
    if feature_count in indices:
        rows = ops.pad(rows, [(0, 1), (0, 0), (0, 0)])
    selected = ops.take(rows, indices.T, axis=0)  # (feature, target, batch, time)
    return ops.transpose(ops.reshape(selected, (indices.shape[1], -1, length)), (1, 2, 0))
