"""Build a Keras model from a builder function and the input shapes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import keras

from forecasters.neural import architectures
from forecasters.neural.heads import Head
from forecasters.neural.spec import NetworkSpec


@dataclass(frozen=True, eq=False)
class ModelFactory:
    """Everything that determines a network's graph. It is the cache key of a compiled model."""

    builder: Callable[..., Any]
    spec: NetworkSpec
    past_shape: tuple[int, ...]
    future_shape: tuple[int, ...]
    builder_kwargs: dict[str, Any]

    def __hash__(self) -> int:
        return hash(self._graph_key)  # `builder_kwargs` may have unhashable values

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, ModelFactory)
            and self._graph_key == other._graph_key
            and self.builder_kwargs == other.builder_kwargs
        )

    @property
    def _graph_key(self) -> tuple[Any, ...]:
        """A built-in model uses only `VariableDropout`, so all positive rates share a graph."""
        dropout = float(self.spec.dropout > 0) if self.is_built_in else self.spec.dropout
        return self.builder, replace(self.spec, dropout=dropout), self.past_shape, self.future_shape

    @property
    def is_built_in(self) -> bool:
        return getattr(self.builder, "__module__", "").startswith(architectures.__name__)

    @property
    def is_deterministic(self) -> bool:
        """Whether the model is known to ignore `training` and be random only in its weights."""
        return self.is_built_in and not self.spec.dropout

    def build(self) -> tuple[keras.Model, Head]:
        """Return a new model and its head. The outputs start with the head's, then its states."""
        past, future = keras.Input(self.past_shape), keras.Input(self.future_shape)
        result = self.builder(past, future, self.spec, **self.builder_kwargs)
        if isinstance(result, Head):
            head = result
        else:
            head = Head(keras.layers.Reshape((self.spec.horizon, self.spec.targets))(result))
        # Keras rejects unconnected inputs, and a builder may ignore one, so both are outputs too.
        inputs = [past, future, *(initial_state for initial_state, _ in head.states)]
        outputs = [head.outputs, *(final_state for _, final_state in head.states), past, future]
        return keras.Model(inputs, outputs), head
