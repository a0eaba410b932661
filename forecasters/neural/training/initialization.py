"""Two strategies for drawing a model's initial weights from a seed."""

import random
from typing import Any, NamedTuple

import keras
import numpy as np

from forecasters.neural.preprocessing.channels import Float32Array
from forecasters.neural.training.model_factory import ModelFactory


class InitialValues(NamedTuple):
    weights: Float32Array  # all trainable variables as one flat vector
    non_trainable: list[Any]


class RebuildInitializer:
    """Builds a new model for each seed, which is correct for any builder."""

    def __init__(self, factory: ModelFactory) -> None:
        self.factory = factory
        self.model, self.head = factory.build()

    def draw_initial_values(self, seed: int) -> InitialValues:
        keras.utils.set_random_seed(seed)
        model, _ = self.factory.build()
        weights = _flatten_tensors(model.trainable_variables)
        return InitialValues(weights, model.non_trainable_variables)


class ReseedInitializer:
    """Reruns only the weight initializers. Much faster, but requires `factory.is_deterministic`."""

    def __init__(self, factory: ModelFactory) -> None:
        # A variable keeps its private `_initializer` only until the scope exits.
        with keras.StatelessScope():
            self.model, self.head = factory.build()
            variables = self.model.trainable_variables
            self._initializers = [variable._initializer for variable in variables]

    def draw_initial_values(self, seed: int) -> InitialValues:
        generator = random.Random(seed)
        variables = self.model.trainable_variables
        tensors = [
            _reseed_initializer(initializer, generator)(variable.shape, "float32")
            for initializer, variable in zip(self._initializers, variables, strict=True)
        ]
        return InitialValues(_flatten_tensors(tensors), self.model.non_trainable_variables)


def _reseed_initializer(initializer: Any, generator: random.Random) -> Any:
    """Return a copy with a new seed. A Keras initializer returns the same values on every call."""
    config = initializer.get_config() if isinstance(initializer, keras.Initializer) else {}
    if "seed" not in config:
        return initializer
    return initializer.from_config(config | {"seed": generator.getrandbits(30)})


def _flatten_tensors(tensors: list[Any]) -> Float32Array:
    return np.concatenate([tensor.numpy().ravel() for tensor in tensors])
