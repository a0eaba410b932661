"""The suite settings of a network. Unless noted, None selects a value from the data."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

Activation = Literal["elu", "gelu", "linear", "relu", "sigmoid", "silu", "softsign", "tanh"]

SCALING_ONLY_DEFAULTS = {
    "log": False,
    "seasonal_adjustment": False,
    "covariate_adjustment": False,
    "difference": 0,
    "scaling": "standard",
    "level": False,
    "changes": False,
    "lags": (),
    "seasonal_means": False,
    "fourier": 0,
}
# Networks that differ only in these share compiled programs, if both or neither have dropout.
RUNTIME_SETTINGS = frozenset(
    ["amplitude_jitter", "dropout", "early_stopping", "learning_rate", "plateau_length", "steps"]
)


class PreprocessingSettings(BaseModel):
    """The preprocessing settings of one target."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    scaling_only: bool = False  # changes the defaults to `SCALING_ONLY_DEFAULTS`
    decompose: bool = False
    log: bool | None = None
    seasonal_adjustment: bool | None = None
    covariate_adjustment: bool | None = None
    difference: Annotated[int, Field(ge=0)] | None = None  # the lag; 0 disables differencing
    scaling: Literal["change", "standard", "min-max", "none"] = "change"
    level: bool = True
    window_scaling: bool = True  # requires `level`
    changes: bool = True
    lags: tuple[PositiveInt, ...] | None = None
    seasonal_means: bool = True
    fourier: Annotated[int, Field(ge=0, le=20)] = 1  # harmonics per season
    calendar: bool = False
    trend: bool = False
    past_covariates: bool = True
    future_covariates: bool = True
    static: bool = True
    # The level of the quantile that is the point forecast; None for the mean.
    point_quantile: Annotated[float, Field(ge=0.1, le=0.9)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _replace_dashes(cls, data: Any) -> Any:
        """Accept `seasonal-means` for `seasonal_means`. Target names keep their dashes."""
        if not isinstance(data, dict):
            return data
        return {
            key if isinstance(value, dict) else str(key).replace("-", "_"): value
            for key, value in data.items()
        }


class PipelineSettings(PreprocessingSettings):
    """Preprocessing settings for all targets, with overrides in a table named after a target."""

    targets: dict[str, PreprocessingSettings] = {}

    @model_validator(mode="before")
    @classmethod
    def _collect_target_tables(cls, data: Any) -> Any:
        """Move every `TARGET` table to `targets.TARGET`."""
        if not isinstance(data, dict):
            return data
        tables = {
            key: value
            for key, value in data.items()
            if isinstance(value, dict) and key != "targets"
        }
        if not tables:
            return data
        options = {key: value for key, value in data.items() if key not in tables}
        return options | {"targets": options.get("targets", {}) | tables}

    def merge_over(self, base: PipelineSettings) -> dict[str, Any]:
        """Return the explicitly set keys of `base` and `self`. Those of `self` take precedence."""
        overrides = self.model_dump(exclude_unset=True)
        defaults = base.model_dump(exclude_unset=True)
        target_overrides, target_defaults = (
            overrides.pop("targets", {}),
            defaults.pop("targets", {}),
        )
        targets = {
            name: target_defaults.get(name, {}) | overrides | target_overrides.get(name, {})
            for name in target_defaults | target_overrides
        }
        return defaults | overrides | {"targets": targets}

    def get_target_settings(self, target: str) -> PreprocessingSettings:
        """Return the settings for all targets, with the overrides for `target` applied."""
        overrides = self.targets.get(target, PreprocessingSettings()).model_dump(exclude_unset=True)
        explicit = self.model_dump(exclude={"targets"}, exclude_unset=True) | overrides
        defaults = SCALING_ONLY_DEFAULTS if explicit.get("scaling_only") else {}
        return PreprocessingSettings.model_validate(defaults | explicit)


class NetworkSettings(BaseModel):
    """The hyperparameters that every architecture accepts."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    units: Annotated[int, Field(ge=1, le=4096)] = 32
    layers: Annotated[int, Field(ge=1, le=32)] | None = None  # None: the architecture's default
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    activation: Activation | None = None  # None: the architecture's default
    head: Literal["dense", "per-step"] | None = None  # None: the architecture's default
    look_back: Annotated[int, Field(ge=1, le=100_000)] | None = None
    optimiser: Literal["adam", "adamw", "nadam", "rmsprop", "sgd"] = "adam"
    learning_rate: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    weight_decay: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.1
    amplitude_jitter: Annotated[float, Field(ge=0, le=2)] = 0.4  # the initial log-normal sigma
    batch_size: Annotated[int, Field(ge=1, le=4096)] = 32
    steps: Annotated[int, Field(ge=0)] | None = None  # excludes the fine-tuning steps
    early_stopping: bool = True
    plateau_length: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1.0  # see `PlateauRule`
    pipeline: PipelineSettings = PipelineSettings()
