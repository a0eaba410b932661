"""The shared preprocessing pipeline: a history to windows, and predictions to the data's units.

It depends only on NumPy, so a model of any framework can use it.
"""

from dataclasses import dataclass, replace

import numpy as np

from forecasters.imputation import find_last_observed_indices
from forecasters.interface import BoolArray, FloatArray, History, IntArray
from forecasters.neural.preprocessing.adjustment import should_adjust_covariates
from forecasters.neural.preprocessing.channels import FeatureChannels
from forecasters.neural.preprocessing.covariates import CovariateScaler, build_time_channels
from forecasters.neural.preprocessing.decomposition import Decomposition
from forecasters.neural.preprocessing.features import TargetFeatures
from forecasters.neural.preprocessing.static import encode_static
from forecasters.neural.preprocessing.target_transformer import (
    InverseTransform,
    TargetTransformer,
    TransformedTarget,
)
from forecasters.neural.preprocessing.time_features import TimeFeatures
from forecasters.neural.preprocessing.transforms import Differencer
from forecasters.neural.preprocessing.volatility import compute_mean_change
from forecasters.neural.preprocessing.window_config import WindowConfig
from forecasters.neural.preprocessing.windows import Batch, WindowDataset
from forecasters.neural.settings import PipelineSettings, PreprocessingSettings


@dataclass(frozen=True)
class TargetGroup:
    """Target columns that have equal settings, and are transformed together."""

    columns: list[int]
    adjusts_covariates: bool
    transformer: TargetTransformer
    features: TargetFeatures


@dataclass(frozen=True)
class PredictionInput:
    """The model input for some windows, and the state that is needed to invert a prediction."""

    batch: Batch  # a sequence of one or more windows for each of `series_indices`
    pipeline: Pipeline
    series_indices: IntArray  # (window,); at a forecast origin, every series in order
    inverses: list[InverseTransform]  # one per target group
    observation_counts: IntArray  # (series, target)

    @property
    def sequence_length(self) -> int:
        return len(self.batch.past) // len(self.series_indices)

    def select_last_windows(self, values: FloatArray) -> FloatArray:
        """Return the rows of `values`, which is aligned with `batch`, that end a sequence."""
        return values[self.sequence_length - 1 :: self.sequence_length]

    def invert(self, predictions: FloatArray) -> FloatArray:
        """Convert `predictions` (…, window, horizon, target) to the data's units."""
        return self.pipeline.decomposition.inverse_transform(self.invert_columns(predictions))

    def invert_columns(self, predictions: FloatArray) -> FloatArray:
        """Like `invert`, but keep a column for each component of a decomposed target."""
        values = np.empty(predictions.shape)
        for group, inverse in zip(self.pipeline.groups, self.inverses, strict=True):
            values[..., group.columns] = inverse.apply(predictions[..., group.columns])
        return values


@dataclass(frozen=True)
class TransformedHistory:
    """The output of `Pipeline.transform`."""

    pipeline: Pipeline
    windows: WindowDataset
    targets: list[TransformedTarget]  # one per target group
    observation_counts: IntArray  # (series, target)

    def make_input(
        self,
        series_indices: IntArray,
        origins: IntArray,
        sequence_length: int,
        is_masked: BoolArray | None = None,
    ) -> PredictionInput:
        """Return the model input for the windows that `WindowDataset.get_batch` returns."""
        inverses = [
            group.transformer.build_inverse(target, series_indices, origins)
            for group, target in zip(self.pipeline.groups, self.targets, strict=True)
        ]
        batch = self.windows.get_batch(series_indices, origins, sequence_length, is_masked)
        return PredictionInput(
            batch, self.pipeline, series_indices, inverses, self.observation_counts
        )


class Pipeline:
    """Preprocessing that is fitted on `history`, and applied unchanged at later origins."""

    def __init__(
        self,
        history: History,
        settings: PipelineSettings | None = None,
        window_config: WindowConfig | None = None,
    ) -> None:
        settings = settings or PipelineSettings()
        target_settings = [settings.get_target_settings(target) for target in history.targets]
        self.point_quantiles = [target.point_quantile for target in target_settings]
        self.shared_settings = _merge_shared_settings(target_settings)
        self.window_config = window_config or WindowConfig.from_history(history)
        self.training_length = history.length
        self.decomposition = Decomposition(tuple(target.decompose for target in target_settings))

        history = self._select_inputs(history)
        look_back = self.window_config.look_back
        self.past_scaler = CovariateScaler.fit(history.past, look_back)
        self.known_scaler = CovariateScaler.fit(history.known[:, : history.length], look_back)
        static = history.static if self.shared_settings.static else {}
        self.static_features = encode_static(static, len(history.values))
        self.mean_changes = compute_mean_change(history.values)  # (series, 1, column)

        columns_by_settings: dict[PreprocessingSettings, list[int]] = {}
        for column, target_index in enumerate(self.decomposition.target_indices):
            # The choice of the point forecast must not reorder the inputs, and so change the fit.
            key = target_settings[target_index].model_copy(update={"point_quantile": None})
            columns_by_settings.setdefault(key, []).append(column)
        self.groups = [
            self._fit_group(history, columns, group_settings)
            for group_settings, columns in columns_by_settings.items()
        ]
        self.is_log = np.empty(self.mean_changes.shape, dtype=bool)
        for group in self.groups:
            self.is_log[..., group.columns] = group.transformer.log_transformer.is_enabled

    @property
    def preserves_quantiles(self) -> bool:
        """False if a target is decomposed, since the quantiles of components are not additive."""
        return not any(self.decomposition.is_decomposed)

    def windows(self, history: History) -> WindowDataset:
        """Return all windows of `history`, for training."""
        return self.transform(history).windows

    def question(self, history: History, sequence_length: int = 1) -> PredictionInput:
        """Return the model input at the origin of `history`, with `sequence_length` windows."""
        transformed = self.transform(history, self._find_context_start(history, sequence_length))
        series_indices = np.arange(len(history.values))
        origins = np.full_like(series_indices, transformed.windows.length - 1)
        return transformed.make_input(series_indices, origins, sequence_length)

    def transform(self, history: History, start: int = 0) -> TransformedHistory:
        """Transform `history` from the time index `start` on."""
        positions = np.arange(start, history.length + history.horizon)
        time_features = TimeFeatures(positions, history.times[:, start:])
        context = replace(
            history,
            values=history.values[:, start:],
            past=history.past[:, start:],
            known=history.known[:, start:],
        )
        context = self._select_inputs(context)
        known = self.known_scaler.transform(context.known)

        channels: list[FeatureChannels] = []
        targets = []
        target, level, scale = np.empty((3, *context.values.shape))
        differencers: dict[int, Differencer] = {}
        for group in self.groups:
            columns = np.s_[:, :, group.columns]
            regressors = _select_covariates(known, group.adjusts_covariates)
            transformed = group.transformer.transform(
                context.values[columns], regressors, time_features
            )
            targets.append(transformed)
            channels += group.features.transform(transformed, group.columns)
            target[columns], level[columns] = transformed.values, transformed.level
            scale[columns] = transformed.scale
            differencers |= dict.fromkeys(group.columns, group.transformer.differencer)

        config = self.window_config
        lags = {lag for group in self.groups for lag in group.features.lags}
        covered_lags = sorted(lag for lag in lags if lag <= config.look_back)
        channels += [
            self.past_scaler.build_past_channels(self.past_scaler.transform(context.past)),
            *self.known_scaler.build_known_channels(known, config.horizon, covered_lags),
            *build_time_channels(
                time_features,
                context.seasons,
                self.shared_settings,
                self.training_length,
                config.horizon,
            ),
        ]
        target_channels = FeatureChannels(target, "target", level, scale)
        windows = WindowDataset(
            channels, self.static_features, target_channels, differencers, config
        )
        return TransformedHistory(self, windows, targets, history.observed.sum(axis=1))

    def _select_inputs(self, history: History) -> History:
        """Drop the disabled covariates, and decompose the targets."""
        past = _select_covariates(history.past, self.shared_settings.past_covariates)
        known = _select_covariates(history.known, self.shared_settings.future_covariates)
        return self.decomposition.transform(replace(history, past=past, known=known))

    def _fit_group(
        self, history: History, columns: list[int], settings: PreprocessingSettings
    ) -> TargetGroup:
        values, length = history.values[:, :, columns], history.length
        known = self.known_scaler.transform(history.known)
        adjusts_covariates = settings.future_covariates and should_adjust_covariates(
            values, settings.covariate_adjustment
        )
        known = _select_covariates(known, adjusts_covariates)[:, :length]
        time_features = TimeFeatures(np.arange(length), history.times[:, :length])
        transformer = TargetTransformer.fit(
            values, known, time_features, history.seasons, self.window_config, settings
        )
        transformed = transformer.transform(values, known, time_features)
        features = TargetFeatures.fit(
            transformer, transformed, history, self.window_config, settings
        )
        return TargetGroup(columns, adjusts_covariates, transformer, features)

    def _find_context_start(self, history: History, sequence_length: int) -> int:
        """Return the first time index that the last `sequence_length` windows depend on."""
        context_length = max(
            group.features.receptive_field + group.transformer.differencer.lag
            for group in self.groups
        )
        context_length += sequence_length * self.window_config.look_back
        context_length += self.window_config.max_level_window
        context_length += self.decomposition.get_receptive_field(history.season)
        start = max(history.length - context_length, 0)
        # If `start` is in a gap, forward filling needs the last observation before it.
        for values in (history.values, history.past, history.known):
            if np.isnan(values[:, start]).any():
                last_observed = find_last_observed_indices(values[:, : start + 1])[:, -1]
                start = int(last_observed[last_observed >= 0].min(initial=start))
        return start


def _merge_shared_settings(target_settings: list[PreprocessingSettings]) -> PreprocessingSettings:
    """Return the settings of the inputs that all targets share. Any target can enable one."""
    return PreprocessingSettings(
        fourier=max(settings.fourier for settings in target_settings),
        calendar=any(settings.calendar for settings in target_settings),
        trend=any(settings.trend for settings in target_settings),
        past_covariates=any(settings.past_covariates for settings in target_settings),
        future_covariates=any(settings.future_covariates for settings in target_settings),
        static=any(settings.static for settings in target_settings),
    )


def _select_covariates(covariates: FloatArray, is_enabled: bool) -> FloatArray:
    return covariates if is_enabled else covariates[:, :, :0]
