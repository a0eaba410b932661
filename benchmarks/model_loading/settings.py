"""Validate a `[settings.NAME]` table, and split it into fixed settings and a search space."""

import reprlib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from benchmarks.config.search_space import (
    CHOICES_KEY,
    LOG_KEY,
    RANGE_KEY,
    Choices,
    Dimension,
    SearchSpace,
    SettingPath,
    format_path,
    get_boundary_values,
    is_list,
    parse_choices,
    parse_dimension,
    update_settings,
)
from benchmarks.config.validation import validate_options
from benchmarks.errors import InputError, make_unknown_name_error
from benchmarks.model_loading.parameters import ModelParameters, SettingParameter, get_list_depth
from forecasters.model_spec import ModelSpec
from forecasters.neural.settings import NetworkSettings


class SettingsParser:
    """Parses the settings of one model. `is_tuning` is whether the run has `--trials`."""

    def __init__(self, model: ModelSpec, location: str, is_tuning: bool) -> None:
        self.parameters = ModelParameters(model)
        self.location, self.is_tuning = location, is_tuning

    def parse_table(self, table: Mapping[str, Any]) -> tuple[dict[str, Any], SearchSpace]:
        """Return the settings of trial 0 and the declared search space, or raise InputError."""
        if not table:
            return {}, SearchSpace()
        dimensions: dict[SettingPath, Dimension] = {}
        settings = self._extract_dimensions(table, (), dimensions)
        required_values = {
            path: get_boundary_values(dimension)[0]
            for path, dimension in dimensions.items()
            if (parameter := self.parameters.describe_parameter(path)) and parameter.is_required
        }
        settings = update_settings(settings, required_values)
        self._validate_settings(settings)
        for key, value in settings.items():
            self._check_constructor({key: value}, f"{key} is {reprlib.repr(value)}")
        for path, dimension in dimensions.items():
            for value in get_boundary_values(dimension):
                trial_settings = update_settings(settings, {path: value})
                self._validate_settings(trial_settings)
                subject = f"{format_path(path)} includes {reprlib.repr(value)}"
                self._check_constructor(trial_settings, subject)
        initial_values = self.parameters.get_defaults(dimensions) | required_values
        return settings, SearchSpace(dimensions, initial_values)

    def _extract_dimensions(
        self,
        table: Mapping[str, Any],
        table_path: SettingPath,
        dimensions: dict[SettingPath, Dimension],
    ) -> dict[str, Any]:
        """Add the searched settings of `table` to `dimensions`, and return the fixed ones."""
        settings = {}
        for key, value in table.items():
            path = (*table_path, key)
            if table_path and self.parameters.is_pipeline_path(path) and not _is_subtable(value):
                path = (*table_path, str(key).replace("-", "_"))
            match self._parse_dimension(path, value):
                case Choices(values=[single_value]):
                    settings[key] = single_value
                case None if type(value) is dict:
                    settings[key] = self._extract_dimensions(value, path, dimensions)
                case None:
                    settings[key] = value
                case dimension:
                    dimensions[path] = dimension
        return settings

    def _parse_dimension(self, path: SettingPath, value: Any) -> Dimension | None:
        """Return the dimension that `value` declares, or None if it is the setting's value."""
        if not (is_list(value) or _is_dimension_table(value)):
            return None
        parameter = self.parameters.describe_parameter(path) or SettingParameter()
        subject = f"{self.location} {format_path(path)}"
        is_nested = len(path) > 1 and not self.parameters.is_pipeline_path(path)
        # Without --trials, a plug-in gets whatever can be a value of its parameter.
        is_searchable = self.is_tuning or parameter.is_built_in
        if is_list(value):
            if is_nested or not is_searchable or len(value) == 0:
                return None
            is_choices = get_list_depth(value) > parameter.list_depth
            return parse_choices(value, subject) if is_choices else None
        has_other_keys = not value.keys() <= {CHOICES_KEY, RANGE_KEY, LOG_KEY}
        if not is_searchable and (parameter.is_table or has_other_keys):
            return None
        return parse_dimension(value, subject, parameter.is_float)

    def _validate_settings(self, settings: Mapping[str, Any]) -> None:
        shared_keys, signature = self.parameters.shared_keys, self.parameters.signature
        shared_settings = {key: value for key, value in settings.items() if key in shared_keys}
        validate_options(NetworkSettings, shared_settings, self.location)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.values()):
            return
        allowed_keys = ["model", *shared_keys, *signature]
        for key in settings:
            if key not in allowed_keys:
                raise make_unknown_name_error("key", key, allowed_keys, self.location)

    def _check_constructor(self, settings: Mapping[str, Any], subject: str) -> None:
        """Raise InputError if a built-in class rejects `settings`. `subject` names the value."""
        model = self.parameters.model
        if not self.parameters.is_built_in or model.uses_pipeline:
            return
        try:
            model.load_object()(**settings)
        except (TypeError, ValueError) as error:
            reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise InputError(
                f"{self.location} {subject}, which the model rejects: {reason}"
            ) from None


def _is_dimension_table(value: Any) -> bool:
    """Return whether `value` has `choices` or `range`. A target of that name has a subtable."""
    return isinstance(value, dict) and any(
        not isinstance(value.get(key, {}), dict) for key in (CHOICES_KEY, RANGE_KEY)
    )


def _is_subtable(value: Any) -> bool:
    return isinstance(value, dict) and not _is_dimension_table(value)
