"""The invertible transforms, including the decomposition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from forecasters import History
from forecasters.neural.preprocessing.decomposition import Decomposition
from forecasters.neural.preprocessing.transforms import Differencer, LogTransformer, Scaler

VALUE_STRATEGY = st.one_of(st.just(0.0), st.floats(-1e4, 1e4).map(lambda value: round(value, 3)))
PANEL_STRATEGY = arrays(float, (2, 30, 2), elements=VALUE_STRATEGY, fill=st.nothing())


@given(PANEL_STRATEGY, PANEL_STRATEGY, st.sampled_from([None, True, False]))
def test_log_transformer_round_trips_values_beyond_training_range(training_values, values, use_log):
    transformer = LogTransformer.fit(training_values, use_log)
    assert_allclose(transformer.inverse_transform(transformer.transform(values)), values, atol=1e-6)


@pytest.mark.parametrize("minimum", [0.0, -5.0])
def test_log_transformer_skips_nonpositive_series_unless_requested(minimum):
    values = np.array([minimum, 10, 20, 30.0])[None, :, None]
    assert_allclose(LogTransformer.fit(values, use_log=None).transform(values), values)
    logs = LogTransformer.fit(values, use_log=True).transform(values)
    assert np.diff(logs, n=2, axis=1).max() < 0  # concave


@given(
    PANEL_STRATEGY, st.sampled_from([Scaler.fit_standard, Scaler.fit_min_max, Scaler.fit_identity])
)
def test_scaler_round_trips(values, fit_scaler):
    scaler = fit_scaler(values)
    assert_allclose(scaler.inverse_transform(scaler.transform(values)), values, atol=1e-8)


@given(PANEL_STRATEGY, st.integers(0, 12))
def test_differencer_round_trips(values, lag):
    differencer = Differencer(lag)
    differences = differencer.transform(values)[:, 20:]
    if lag:
        columns = map(differencer.average_differences, np.moveaxis(differences, 2, 0))
        differences = np.stack(list(columns), axis=2)
    restored = differencer.inverse_transform(differences, previous_values=values[:, :20])
    assert_allclose(restored, values[:, 20:], atol=1e-8)


@given(PANEL_STRATEGY)
def test_decomposition_is_additive_and_causal(values):
    decomposition = Decomposition(is_decomposed=(True,))

    def compute_components(length):
        history = History.from_array(values[:, :length, 0], horizon=1, seasons=(4,))
        return decomposition.transform(history).values

    components = compute_components(length=30)
    assert components.shape[2] == 3
    assert_allclose(decomposition.inverse_transform(components), values[..., :1], atol=1e-8)
    assert_allclose(components[:, :20], compute_components(length=20))


@pytest.mark.parametrize(
    ("length", "is_seasonal", "expected"), [(20, False, False), (20, True, True), (60, False, True)]
)
def test_automatic_log_needs_season_or_long_series(length, is_seasonal, expected):
    growth_rates = np.random.default_rng(0).normal(0.08, 0.05, (1, length, 1))
    values = 100 * np.exp(growth_rates.cumsum(axis=1))
    assert LogTransformer.fit(values, None, is_seasonal).is_enabled.item() == expected
