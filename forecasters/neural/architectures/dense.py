"""Multilayer perceptron (MLP) architectures."""

import math

import numpy as np
from keras import KerasTensor, layers, ops

from forecasters.neural.blocks import apply_max_pooling
from forecasters.neural.heads import (
    Head,
    apply_output_layer,
    decode_steps,
    point_head,
    project_to_horizon,
    quantile_head,
)
from forecasters.neural.spec import NetworkSpec, architecture

NBEATS_BLOCK_COUNT = 3
NHITS_DOWNSAMPLING_FACTORS = (4, 2, 1)  # per block: the pool size, and forecast steps per knot
TIDE_TEMPORAL_WIDTH = 4  # features per horizon step


@architecture("nbeats", layers=2, activation="relu")
def build_nbeats(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """N-BEATS: MLP blocks that each subtract a backcast and add to the forecast."""
    residual = layers.Flatten()(past)  # (batch, time * channel)
    block_outputs = []
    for block_index in range(NBEATS_BLOCK_COUNT):
        hidden = _apply_mlp(residual, spec)  # (batch, 2 * units)
        block_outputs.append(hidden)
        if block_index < NBEATS_BLOCK_COUNT - 1:
            backcast = layers.Dense(residual.shape[1])(hidden)  # (batch, time * channel)
            residual = residual - backcast
    # A dense layer over the concatenation equals the sum of one forecast per block.
    return point_head(layers.Concatenate()(block_outputs), future, spec)


@architecture("nhits", layers=2, activation="relu")
def build_nhits(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """N-HiTS: N-BEATS blocks with multi-rate pooling and hierarchical interpolation."""
    residual = past  # (batch, time, channel)
    forecasts = []
    for factor in NHITS_DOWNSAMPLING_FACTORS:
        pooled = apply_max_pooling(residual, pool_size=factor)  # (batch, time / factor, channel)
        hidden = _apply_mlp(layers.Flatten()(pooled), spec)  # (batch, 2 * units)
        knots = apply_output_layer(hidden, math.ceil(spec.horizon / factor) * spec.targets, spec)
        forecasts.append(_interpolate_knots(knots, spec))  # (batch, horizon, target)
        if factor > 1:
            backcast = layers.Dense(math.prod(past.shape[1:]))(hidden)  # (batch, time * channel)
            residual = residual - layers.Reshape(past.shape[1:])(backcast)
    forecast = layers.Add()(forecasts)
    return quantile_head(forecast, decode_steps(forecast, hidden, future, spec), spec)


@architecture("tide", activation="relu")
def build_tide(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """TiDE: a dense encoder-decoder, followed by a temporal decoder with the covariates."""
    hidden_size, width = 2 * spec.units, TIDE_TEMPORAL_WIDTH
    window = layers.Flatten()(past)  # (batch, time * channel)
    covariates = _apply_residual_block(future, width, width, spec)  # (batch, horizon, width)

    flat_covariates = layers.Flatten()(covariates) / math.sqrt(spec.horizon)
    encoding = layers.Concatenate()([window, flat_covariates])
    for _ in range(spec.layers):
        encoding = _apply_residual_block(encoding, hidden_size, hidden_size, spec)
        encoding = layers.LayerNormalization()(encoding)  # (batch, 2 * units)

    decoded = _apply_residual_block(encoding, hidden_size, spec.horizon * width, spec)
    decoded = layers.Reshape((spec.horizon, -1))(decoded)  # (batch, horizon, width)

    step_features = decode_steps(decoded, encoding, future, spec)  # the temporal decoder
    global_residual = project_to_horizon(window, future, spec, spec.targets)
    return quantile_head(global_residual, step_features, spec)


def _apply_mlp(features: KerasTensor, spec: NetworkSpec) -> KerasTensor:
    for _ in range(spec.layers):
        features = layers.Dense(2 * spec.units, activation=spec.activation)(features)
    return features


def _apply_residual_block(
    inputs: KerasTensor, hidden_size: int, output_size: int, spec: NetworkSpec
) -> KerasTensor:
    """Apply an MLP with one hidden layer and a linear skip connection."""
    hidden = layers.Dense(hidden_size, activation=spec.activation)(inputs)
    return layers.Dense(output_size)(hidden) + layers.Dense(output_size, use_bias=False)(inputs)


def _interpolate_knots(knots: KerasTensor, spec: NetworkSpec) -> KerasTensor:
    """Interpolate evenly spaced `knots` (batch, target * knot) to (batch, horizon, target)."""
    knot_count = knots.shape[1] // spec.targets
    values = layers.Reshape((spec.targets, knot_count))(knots)
    if knot_count != spec.horizon:
        positions = np.linspace(0, knot_count - 1, spec.horizon)
        distances = np.abs(positions - np.arange(knot_count)[:, None])  # (knot, horizon)
        values = values @ np.maximum(1 - distances, 0).astype(np.float32)
    return ops.swapaxes(values, 1, 2)
