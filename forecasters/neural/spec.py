"""The hyperparameters that a builder receives, and the decorator that declares a builder."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from forecasters.neural.layout import InputLayout


@dataclass(frozen=True)
class NetworkSpec:
    """The output shape, (`horizon`, `targets`), the input layout and the hyperparameters."""

    horizon: int
    targets: int
    layout: InputLayout
    units: int = 32
    layers: int = 1
    dropout: float = 0.0
    activation: str = "tanh"
    head: str = "dense"


def architecture[Builder: Callable[..., Any]](
    name: str, /, *, is_stateful: bool = False, **defaults: Any
) -> Callable[[Builder], Builder]:
    """Declare a builder in `forecasters/neural/architectures/` as the built-in model `name`.

    The registry finds this decorator by parsing the source (see `discovery.py`), so `name` must
    be a string literal.

    Args:
        name: The model name.
        is_stateful: Whether it reads consecutive windows, and carries `Head.states` between them.
        **defaults: Default settings of the architecture, such as `layers`, `activation` or `head`.
    """

    def annotate_builder(builder: Builder) -> Builder:
        vars(builder).update(architecture_name=name, is_stateful=is_stateful, defaults=defaults)
        return builder

    return annotate_builder
