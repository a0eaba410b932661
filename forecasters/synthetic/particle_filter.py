"""The update step of a regularised particle filter."""

import numpy as np
from numpy.random import Generator

from forecasters.interface import FloatArray

KERNEL_BANDWIDTH = 0.2  # relative to the particles' standard deviation


def update_particles(
    states: FloatArray, observation: float, noise_std: float, rng: Generator
) -> FloatArray:
    """Condition `states` (component, particle) on a noisy `observation` of the last component."""
    particle_count = states.shape[1]
    log_weights = -0.5 * ((states[-1] - observation) / noise_std) ** 2
    cumulative_weights = np.exp(log_weights - log_weights.max()).cumsum()
    positions = (np.arange(particle_count) + rng.random()) / particle_count  # systematic resampling
    states = states[:, cumulative_weights.searchsorted(positions * cumulative_weights[-1])]
    # A deterministic map never separates copies of a particle. The deviation of a random other
    # particle is a perturbation with the particles' own covariance.
    deviations = states - states.mean(axis=1, keepdims=True)
    scales = KERNEL_BANDWIDTH * rng.standard_normal(particle_count)
    return np.asarray(states + scales * deviations[:, rng.permutation(particle_count)])
