"""Chaotic maps with observation noise, forecast with a particle filter.

A map amplifies a difference in the last bit until the series is a different one. Its recursion
therefore uses only +, −, × and ÷, which IEEE 754 defines exactly, and no `**` or matrix product.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator, RandomState

from forecasters.interface import FloatArray, Forecast, History
from forecasters.synthetic.base import (
    BURN_IN_STEP_COUNT,
    TARGET,
    Columns,
    Process,
    make_sample_forecast,
)
from forecasters.synthetic.particle_filter import update_particles

PARTICLE_COUNT = 2_000
DIVERGENCE_Z_SCORE = 5  # the filter restarts if no particle is this close to an observation


@dataclass(frozen=True)
class ChaoticMap(Process):
    """A recursion on the last `order` values, observed every `interval` iterations."""

    method: ClassVar[str] = f"approximated by a filter with {PARTICLE_COUNT:,} particles"
    order: ClassVar[int]
    initial_range: ClassVar[tuple[float, float]]  # within the basin of the attractor
    filter_length: ClassVar[int]  # the number of observations that the filter reads
    noise_std: float
    interval: int = 1

    @abstractmethod
    def compute_next_value(self, values: list[FloatArray]) -> FloatArray:
        """Return the value that follows `values`, for each particle."""

    def generate(self, length: int, rng: RandomState) -> Columns:
        signal = self._simulate_signal(self._sample_attractor(1, rng), length)[:, 0]
        return {TARGET: signal + self.noise_std * rng.standard_normal(length)}

    def forecast(self, history: History, rng: Generator) -> Forecast:
        states = self._prior_states
        for observation in history.values[0, -self.filter_length :, 0]:
            states = self._advance_states(states)
            if np.abs(states[-1] - observation).min() > DIVERGENCE_Z_SCORE * self.noise_std:
                states = self._prior_states
            states = update_particles(states, observation, self.noise_std, rng)
        signal = self._simulate_signal(states, history.horizon)
        return make_sample_forecast(rng.normal(signal, self.noise_std))

    @cached_property
    def _prior_states(self) -> FloatArray:
        return self._sample_attractor(PARTICLE_COUNT, np.random.default_rng(0))

    def _sample_attractor(self, count: int, rng: Generator | RandomState) -> FloatArray:
        """Return `count` independent states, with shape (order, particle)."""
        low, high = self.initial_range
        states = low + (high - low) * rng.random((self.order, count))  # `uniform` may use an FMA
        for _ in range(BURN_IN_STEP_COUNT):
            states = self._advance_states(states)
        return states

    def _advance_states(self, states: FloatArray) -> FloatArray:
        """Return the states at the next observation."""
        values = list(states)
        for _ in range(self.interval):
            values.append(self.compute_next_value(values))
        return np.array(values[-self.order :])

    def _simulate_signal(self, states: FloatArray, length: int) -> FloatArray:
        """Return the next `length` observations without noise, with shape (time, particle)."""
        signal = np.empty((length, states.shape[1]))
        for step in range(length):
            states = self._advance_states(states)
            signal[step] = states[-1]
        return signal


class HenonMap(ChaoticMap):
    """x[t] = 1 − 1.4 x[t − 1]² + 0.3 x[t − 2]."""

    order = 2
    initial_range = (-0.1, 0.1)
    filter_length = 12

    def compute_next_value(self, values: list[FloatArray]) -> FloatArray:
        # The attractor is within ±1.3; the limit keeps a particle that has left it finite.
        return np.maximum(1 - 1.4 * values[-1] * values[-1] + 0.3 * values[-2], -1.5)


class MackeyGlass(ChaoticMap):
    """The Mackey-Glass equation with delay 17, by Euler's method with a unit step."""

    order = 18
    initial_range = (0.5, 1.3)
    filter_length = 60

    def compute_next_value(self, values: list[FloatArray]) -> FloatArray:
        delayed = values[-self.order]
        square = delayed * delayed
        fourth_power = square * square
        return 0.9 * values[-1] + 0.2 * delayed / (1 + fourth_power * fourth_power * square)
