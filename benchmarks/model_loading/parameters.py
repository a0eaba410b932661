"""Describe the settings that a model accepts: their defaults and their declared types."""

import inspect
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from benchmarks.config.search_space import SettingPath, is_list
from benchmarks.model_loading.plugins import import_plugin
from forecasters.model_spec import ModelSpec, get_parameters
from forecasters.neural.discovery import get_architecture_defaults
from forecasters.neural.settings import NetworkSettings, PreprocessingSettings

PIPELINE_KEY = "pipeline"
# Annotations are matched as text, because evaluating them may fail.
LIST_TYPE = r"\b(?:list|tuple|set|frozenset|sequence|iterable|collection)\b"
ARRAY_TYPE = r"\b(?:ndarray|arraylike)\b"
TABLE_TYPE = r"\b(?:dict|mapping)\b"


@dataclass(frozen=True)
class SettingParameter:
    default: Any = None
    annotation: str = ""
    is_required: bool = False
    is_built_in: bool = False  # declared by this project, so its type is certain

    @property
    def list_depth(self) -> float:
        """The nesting of the lists that it takes: 0 for a scalar, and for an undeclared type."""
        if self._matches_annotation(ARRAY_TYPE):
            return math.inf
        patterns = (LIST_TYPE, rf"{LIST_TYPE}\[[\w.]*{LIST_TYPE}")
        return max(sum(map(self._matches_annotation, patterns)), get_list_depth(self.default))

    @property
    def is_float(self) -> bool:
        return isinstance(self.default, float) or self._matches_annotation(r"\bfloat\b")

    @property
    def is_table(self) -> bool:
        return isinstance(self.default, Mapping) or self._matches_annotation(TABLE_TYPE)

    def _matches_annotation(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.annotation, re.IGNORECASE))


def get_list_depth(value: Any) -> int:
    """Return 0 for a scalar, 1 for a list of scalars, 2 for a list of lists, and so on."""
    return 1 + max(map(get_list_depth, value), default=0) if is_list(value) else 0


def _convert_to_lists(value: Any) -> Any:
    return list(map(_convert_to_lists, value)) if is_list(value) else value


class ModelParameters:
    """The parameters of one model. Its source is imported at most once, and only if needed."""

    def __init__(self, model: ModelSpec) -> None:
        self.model = model

    @property
    def shared_keys(self) -> list[str]:
        """The keys that `NetworkSettings` validates."""
        if self.model.is_network:
            return list(NetworkSettings.model_fields)
        return [PIPELINE_KEY] if self.model.uses_pipeline else []

    @property
    def is_built_in(self) -> bool:
        return self.model.group not in ("plug-in", "extra")

    @cached_property
    def signature(self) -> dict[str, inspect.Parameter]:
        """The parameters of the model's class or function that a suite may set."""
        model = self.model
        if model.is_network and not model.is_plugin:
            return {}  # a built-in builder has none, so TensorFlow need not be imported
        source_object, _ = import_plugin(model.source)
        first_index = model.adapter.argument_count if model.adapter else 0
        return dict(list(get_parameters(source_object).items())[first_index:])

    def is_pipeline_path(self, path: SettingPath) -> bool:
        return self.model.uses_pipeline and path[0] == PIPELINE_KEY

    def get_defaults(self, paths: Iterable[SettingPath]) -> dict[SettingPath, Any]:
        """Return the default of each of `paths` that the model declares, with arrays as lists."""
        return {
            path: _convert_to_lists(parameter.default)
            for path in paths
            if (parameter := self.describe_parameter(path))
        }

    def describe_parameter(self, path: SettingPath) -> SettingParameter | None:
        """Return the parameter at `path`, or None if the model does not declare it."""
        key = path[-1]
        if len(path) > 1:
            is_pipeline = self.is_pipeline_path(path)
            return _describe_field(PreprocessingSettings, key) if is_pipeline else None
        if parameter := self.signature.get(key):
            is_required = parameter.default is parameter.empty
            return SettingParameter(
                default=None if is_required else parameter.default,
                annotation=str(parameter.annotation),
                is_required=is_required and key not in self.shared_keys,
                is_built_in=self.is_built_in,
            )
        if key in self.shared_keys and (field := _describe_field(NetworkSettings, key)):
            defaults = get_architecture_defaults(self.model.source)
            return replace(field, default=defaults.get(key, field.default))
        return None


def _describe_field(schema: type[BaseModel], key: str) -> SettingParameter | None:
    if field := schema.model_fields.get(key):
        return SettingParameter(field.default, str(field.annotation), is_built_in=True)
    return None
