from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from forecasters import History, UnsuitableError
from forecasters.neural.layout import SHARED_FEATURE
from forecasters.neural.pipeline import Pipeline
from forecasters.neural.preprocessing.window_config import WindowConfig
from forecasters.neural.settings import PipelineSettings

SETTINGS_STRATEGY = st.fixed_dictionaries(
    {
        "decompose": st.booleans(),
        "log": st.sampled_from([None, True, False]),
        "seasonal_adjustment": st.booleans(),
        "difference": st.sampled_from([None, 0, 1, 4]),
        "scaling": st.sampled_from(["change", "standard", "min-max", "none"]),
        "level": st.booleans(),
        "window_scaling": st.booleans(),
        "lags": st.sampled_from([None, (), (1, 5)]),
        "trend": st.booleans(),
    }
)


def compute_pipeline_forecast(history, **settings):
    """Return the forecast for a network whose output is zero."""
    prediction_input = Pipeline(history, PipelineSettings(**settings)).question(history)
    return prediction_input.invert(np.zeros_like(prediction_input.batch.target))


@given(SETTINGS_STRATEGY, st.integers(0, 1000), st.sampled_from([-20.0, 0.0, 100.0]))
def test_training_window_matches_prediction_input_and_inverts_to_data(settings, seed, mean):
    values = np.random.default_rng(seed).normal(mean, 5, (2, 90)).round()
    history = History.from_array(values[:, :85], horizon=5, seasons=(4,))
    later_history = History.from_array(values, horizon=5, seasons=(4,))
    pipeline = Pipeline(history, PipelineSettings(**settings))

    training_batch = pipeline.windows(later_history).get_batch(np.arange(2), np.array([84, 84]))
    prediction_input = pipeline.question(history)

    restored = prediction_input.invert(training_batch.target)[..., 0]
    assert_allclose(restored, values[:, 85:], atol=1e-3)
    assert_allclose(prediction_input.batch.past, training_batch.past, atol=1e-4)
    assert_allclose(prediction_input.batch.future, training_batch.future, atol=1e-4)


@given(SETTINGS_STRATEGY, st.integers(0, 1000))
def test_window_at_any_origin_inverts_to_data(settings, seed):
    values = np.random.default_rng(seed).normal([[10], [1000]], [[5], [50]], (2, 60))
    history = History.from_array(values, horizon=5, seasons=(4,))
    series_indices, origins = np.array([1, 0, 1]), np.array([10, 30, 54])

    transformed = Pipeline(history, PipelineSettings(**settings)).transform(history)
    model_input = transformed.make_input(series_indices, origins, sequence_length=1)

    expected = values[series_indices[:, None], origins[:, None] + np.arange(1, 6)]
    assert_allclose(model_input.invert(model_input.batch.target)[..., 0], expected, atol=1e-2)


def test_seasonal_profile_repeats_over_horizon():
    cycle = np.array([3.0, 9, 4, 8, 1, 5])
    history = History.from_array(100 + np.tile(cycle, 8), horizon=6, seasons=(6,))
    assert_allclose(compute_pipeline_forecast(history).ravel(), 100 + cycle, atol=1e-6)


def test_seasonal_profile_of_white_noise_is_shrunk():
    noise = np.random.default_rng(0).normal(size=(200, 60))
    profiles = compute_pipeline_forecast(History.from_array(noise, horizon=12, seasons=(12,)))
    means_by_phase = noise.reshape(200, 5, 12).mean(axis=1)
    assert profiles.var(axis=1).mean() < means_by_phase.var(axis=1).mean() / 2


def test_fixed_date_holiday_keeps_its_date_in_leap_year():
    days = pd.date_range("2009-01-01", "2016-12-31")
    values = np.where((days.month == 12) & (days.day == 25), 50.0, 100.0)
    history = History.from_array(values[:-366], horizon=366, seasons=(7, 365.25))

    forecast = compute_pipeline_forecast(replace(history, times=days.to_numpy()[None]))

    assert days[-366:][forecast.argmin()] == pd.Timestamp("2016-12-25")


def test_target_override_applies_only_to_that_target():
    trend = np.arange(100.0, 140) + np.random.default_rng(0).normal(0, 0.3, 40)
    values = np.stack([trend, trend], axis=-1)[None]
    history = replace(History.from_array(trend, horizon=10), values=values, targets=("a", "b"))

    forecast = compute_pipeline_forecast(history, log=False, difference=0, b={"difference": 1})

    assert_allclose(forecast[0, -1], [139, 149], atol=1.5)


@pytest.mark.parametrize(
    ("setting", "past_channel_count", "future_channel_count"),
    [
        ({"lags": (1, 2, 3)}, 0, 3),
        ({"seasonal_means": True}, 0, 1),
        ({"fourier": 2}, 4, 4),
        ({"trend": True}, 1, 1),
        ({"calendar": True}, 7, 7),
    ],
)
def test_feature_setting_adds_channels(setting, past_channel_count, future_channel_count):
    history = History.from_array(np.random.default_rng(0).normal(size=100), horizon=4, seasons=(7,))
    history = replace(history, times=pd.date_range("2020-01-01", periods=104).to_numpy()[None])
    minimal = {"lags": (), "seasonal_means": False, "fourier": 0, "trend": False, "calendar": False}

    def count_channels(settings):
        batch = Pipeline(history, PipelineSettings(**settings)).question(history).batch
        return np.array([batch.past.shape[2], batch.future.shape[2]])

    added_counts = count_channels(minimal | setting) - count_channels(minimal)
    assert added_counts.tolist() == [past_channel_count, future_channel_count]


def test_differenced_series_extrapolates_trend_through_gap_at_origin():
    trend = 100 + 10 * np.arange(103.0)
    history = History.from_array([*trend[:95], *[np.nan] * 5], horizon=3)
    assert_allclose(compute_pipeline_forecast(history, difference=1).ravel(), trend[100:])


def test_difference_lag_above_half_of_history_is_unsuitable():
    history = History.from_array(np.arange(20.0), horizon=3)
    with pytest.raises(UnsuitableError, match=r"`difference` is 11, .* of 20 steps"):
        Pipeline(history, PipelineSettings(difference=11))


def test_covariate_without_variation_in_training_is_zero_at_later_origins():
    values = np.random.default_rng(0).normal(size=60)
    covariate = np.r_[[np.nan] * 50, 1e3 * np.arange(10)][None, :, None]
    history = replace(History.from_array(values[:50], horizon=3), past=covariate[:, :50])
    later_history = replace(History.from_array(values, horizon=3), past=covariate)

    windows = Pipeline(history).windows(later_history)
    covariate_features = windows.layout.find_past_features(SHARED_FEATURE)

    assert covariate_features
    assert not windows.get_latest_batch().past[..., covariate_features].any()


def test_past_input_has_known_covariates_of_horizon():
    values, known = np.random.default_rng(0).normal(size=(2, 104))
    history = replace(History.from_array(values[:100], horizon=4), known=known[None, :, None])
    changed_history = replace(history, known=history.known + (np.arange(104) == 103)[:, None])
    pipeline = Pipeline(history, PipelineSettings(covariate_adjustment=False))

    change = pipeline.question(changed_history).batch.past - pipeline.question(history).batch.past

    assert np.count_nonzero(change) == np.count_nonzero(change[0, -1]) == 1


def test_season_without_two_cycles_has_no_fourier_terms():
    """Its sine would be a time index, which a network extrapolates to values it never saw."""
    values = np.random.default_rng(0).normal(size=200)
    expected, actual = (
        Pipeline(history).question(history).batch
        for history in (History.from_array(values, 7, seasons) for seasons in [(7,), (7, 365.25)])
    )
    assert_allclose(actual.future, expected.future)


def test_scaling_only_standardizes_values_and_adds_no_features():
    values = np.exp(np.arange(96) / 30) * np.tile([1, 2, 3, 2], 24)
    history = History.from_array(values, horizon=4, seasons=(4,))

    question = Pipeline(history, PipelineSettings(scaling_only=True)).question(history)

    standardized = (values - values.mean()) / values.std()
    past = question.batch.past.ravel()
    assert_allclose(past, standardized[-len(past) :], atol=1e-5)
    assert_allclose(question.invert(np.zeros((1, 4, 1))), values.mean())


def test_window_scaling_makes_volatile_and_calm_windows_alike():
    noise = np.random.default_rng(0).normal(size=400) * np.repeat([1, 5], 200)
    history = History.from_array(noise.cumsum(), horizon=4)

    def compute_std_ratio(**settings):
        windows = Pipeline(history, PipelineSettings(**settings)).windows(history)
        targets = windows.get_batch(np.zeros(400, int), np.arange(400)).target
        return targets[250:390].std() / targets[50:190].std()

    assert compute_std_ratio() < compute_std_ratio(window_scaling=False) / 2


@pytest.mark.parametrize(
    ("length", "horizon", "seasons", "expected_look_back"),
    [
        (120, 6, (12,), 24),
        (5000, 24, (24, 168, 8766), 192),
        (500, 24, (24, 168), 48),
        (3000, 1, (), 48),
    ],
)
def test_default_look_back_covers_longest_season_with_enough_cycles(
    length, horizon, seasons, expected_look_back
):
    history = History.from_array(np.zeros(length), horizon, seasons)
    assert WindowConfig.from_history(history).look_back == expected_look_back
