"""Sample the settings of trials from a search space, independently of any trial's score."""

import math
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from benchmarks.config.search_space import Choices, Dimension, SearchSpace, SettingPath

SAMPLER_SEED = 0
SIGNIFICANT_DIGIT_COUNT = 3
MAX_DRAWS_PER_TRIAL = 50  # a log range of integers may have values that are almost never drawn

type TrialValues = dict[SettingPath, Any]
type Point = tuple[tuple[SettingPath, float], ...]  # the value of a choice is its index


def sample_trials(space: SearchSpace, trial_count: int) -> list[TrialValues]:
    """Return the values of up to `trial_count` distinct trials, which a larger count extends.

    Trial 0 has no values, so it is the model with its own settings. A choice of None also
    leaves a setting at its default.
    """
    trials: list[TrialValues] = [{}]
    drawn_points: set[Point] = set()
    points = islice(_iter_sobol_points(space), MAX_DRAWS_PER_TRIAL * trial_count)
    while len(trials) < trial_count and len(drawn_points) < space.size:
        if (point := next(points, None)) is None:
            break
        if point in drawn_points:
            continue
        drawn_points.add(point)
        values = {path: _decode_value(space.dimensions[path], value) for path, value in point}
        if values != space.initial_values:
            trials.append({path: value for path, value in values.items() if value is not None})
    return trials


def _iter_sobol_points(space: SearchSpace) -> Iterator[Point]:
    import optuna  # slow to import

    paths = sorted(space.dimensions)  # so that the order of keys in a suite does not matter
    distributions = {repr(path): _build_distribution(space.dimensions[path]) for path in paths}
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.QMCSampler(scramble=True, seed=SAMPLER_SEED)
        study = optuna.create_study(sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    # The sampler infers the space from a first trial, which is not part of the sequence.
    study.tell(study.ask(distributions), state=optuna.trial.TrialState.PRUNED)
    while True:
        parameters = study.ask(distributions).params
        yield tuple(
            (path, _round_value(space.dimensions[path], parameters[repr(path)])) for path in paths
        )


def _build_distribution(dimension: Dimension) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if isinstance(dimension, Choices):  # Optuna accepts only scalar choices
        return CategoricalDistribution(range(len(dimension.values)))
    if dimension.is_integer:
        return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.log)


def _round_value(dimension: Dimension, value: float) -> float:
    """Round a continuous value, so that it is readable and its cache key is machine-independent."""
    if isinstance(dimension, Choices) or dimension.is_integer:
        return value
    magnitude = min(dimension.high - dimension.low, value if dimension.log else math.inf)
    decimal_count = SIGNIFICANT_DIGIT_COUNT - 1 - math.floor(math.log10(magnitude))
    return min(max(round(float(value), decimal_count), dimension.low), dimension.high)


def _decode_value(dimension: Dimension, value: float) -> Any:
    return dimension.values[int(value)] if isinstance(dimension, Choices) else value
