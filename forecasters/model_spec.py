"""Declarations of models and ensembles. Creating one does not import the model's libraries."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from forecasters.interface import Forecaster
from forecasters.model_source import ModelSource


@dataclass(frozen=True)
class Adapter:
    """A `Forecaster` class that wraps an object with another interface."""

    source: ModelSource
    argument_count: int  # the leading arguments that it passes; later parameters are settings


NETWORK_ADAPTER = Adapter(ModelSource.parse("forecasters.neural.forecaster:NeuralForecaster"), 3)
FUNCTION_ADAPTER = Adapter(ModelSource.parse("forecasters.adapters.function:FunctionAdapter"), 2)
STATSFORECAST_ADAPTER = Adapter(
    ModelSource.parse("forecasters.adapters.statsforecast:StatsForecastAdapter"), 0
)


@dataclass(frozen=True)
class PreprocessingConfig:
    """The steps that `Preprocessor` applies to a model's input. The default is the raw history."""

    cleans_history: bool = False  # masks outliers and clips covariates
    uses_local_time: bool = False
    fixed_horizon: bool = False  # the model requires the same horizon at every origin


FULL_PREPROCESSING = PreprocessingConfig(cleans_history=True, uses_local_time=True)
NETWORK_PREPROCESSING = replace(FULL_PREPROCESSING, fixed_horizon=True)


@dataclass(frozen=True)
class ModelSpec:
    """A forecaster's name, source and settings, and the properties that the runner needs."""

    name: str
    group: Literal["baselines", "statistical", "trees", "neural", "extra", "plug-in"]  # a label
    summary: str
    source: ModelSource | Callable[..., Any]  # the latter if a plug-in is passed as an object
    adapter: Adapter | None = None  # None if `source` is a `Forecaster` class
    settings: Mapping[str, Any] = field(default_factory=dict)
    preprocessing: PreprocessingConfig = PreprocessingConfig()
    uses_pipeline: bool = False  # accepts the setting `pipeline`, and gets the task's

    stochastic: bool = False  # runs once per seed; a deterministic model runs once
    learns: bool = True  # False if it keeps no fitted parameters between origins
    ranked: bool = True  # False for a control model
    has_native_quantiles: bool = False  # if True, a calibration fit runs only as a fallback
    covariates: tuple[str, ...] = ()  # "past", "future"
    pretrained: bool = False  # its training data may include public test data
    is_baseline: bool = False
    is_global: bool = False  # may learn from several series at once

    per_series: bool = False  # a panel is sharded across workers
    relative_cost: float = 1.0  # the approximate duration of a fit; 1 for a network
    preload_modules: tuple[str, ...] = ()  # slow to import, and safe to import before forking

    source_packages: tuple[str, ...] = ()  # the model families of `forecasters` in its cache key
    extra: str | None = None  # the optional dependency group that it requires
    is_plugin: bool = False  # user code, whose imports and file accesses are traced
    import_path: tuple[str, ...] = ()  # the directories that a plug-in adds to `sys.path`

    @property
    def is_network(self) -> bool:
        """Whether `source` is a Keras builder, which accepts `NetworkSettings`."""
        return self.adapter == NETWORK_ADAPTER

    @property
    def source_file(self) -> Path | None:
        """The file of a `file.py:name` source; None for any other source."""
        return self.source.path if isinstance(self.source, ModelSource) else None

    def load_object(self) -> Any:
        """Return the class or function that `source` refers to, importing it if necessary."""
        return self.source.load() if isinstance(self.source, ModelSource) else self.source

    def build(self, source_object: Any) -> Forecaster:
        """Return an unfitted forecaster for `source_object`, with `settings` applied."""
        factory = source_object
        if self.adapter is not None:
            factory = partial(self.adapter.source.load(), source_object)
        forecaster: Forecaster = factory(**self.settings)
        return forecaster


# The fields that built-in architectures and plug-in builders share.
make_network_spec = partial(
    ModelSpec,
    adapter=NETWORK_ADAPTER,
    preprocessing=NETWORK_PREPROCESSING,
    uses_pipeline=True,
    stochastic=True,
    covariates=("past", "future"),
    is_global=True,
    preload_modules=(NETWORK_ADAPTER.source.location,),
    source_packages=("neural",),
)


@dataclass(frozen=True)
class EnsembleSpec:
    """An ensemble, which is included in a run if at least `min_member_count` members are."""

    members: tuple[str, ...]
    min_member_count: int
    combine: Literal["mean", "median", "greedy"] = "mean"
    summary: str = ""

    @property
    def required_members(self) -> tuple[str, ...]:
        return self.members if self.min_member_count == len(self.members) else ()


def get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Return the parameters without evaluating annotations, which may name undefined types."""
    return inspect.signature(function, annotation_format=Format.STRING).parameters
