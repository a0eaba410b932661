"""Architectures whose forecast is a linear function of the inputs."""

import numpy as np
from keras import KerasTensor, layers
from scipy.ndimage import uniform_filter1d

from forecasters.neural.channel_independence import apply_per_target
from forecasters.neural.heads import Head, apply_output_layer, project_to_horizon, quantile_head
from forecasters.neural.layout import SHARED_FEATURE
from forecasters.neural.spec import NetworkSpec, architecture

DLINEAR_KERNEL_SIZE = 25


@architecture("linear")
def build_linear(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """One dense layer: shows what a network gains without any nonlinearity."""
    window = layers.Flatten()(past)  # (batch, time * channel)
    forecast = project_to_horizon(window, future, spec, spec.targets)  # (batch, horizon, target)
    return quantile_head(forecast, future, spec)


@architecture("dlinear")
def build_dlinear(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    """DLinear: channel-independent linear maps of a moving average and of the remainder."""
    return apply_per_target(_build_univariate_dlinear, past, future, spec)


def _build_univariate_dlinear(past: KerasTensor, future: KerasTensor, spec: NetworkSpec) -> Head:
    patch_length = spec.layout.patch_length
    values = layers.Flatten()(past[..., :patch_length])  # (batch, look_back)
    identity = np.eye(values.shape[1], dtype=np.float32)
    trend = values @ uniform_filter1d(identity, DLINEAR_KERNEL_SIZE, mode="nearest")
    components = [trend, values - trend]
    if shared_count := len(spec.layout.find_past_features(SHARED_FEATURE)):
        components.append(layers.Flatten()(past[..., -shared_count:]))  # the covariates
    forecasts = [apply_output_layer(component, spec.horizon, spec) for component in components]
    return quantile_head(layers.Add()(forecasts)[..., None], future, spec)
