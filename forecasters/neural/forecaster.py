"""Adapt a Keras builder to `Forecaster`, using the shared pipeline and the compiled trainer."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import lru_cache
from typing import Any

import forecasters.neural.training.runtime  # noqa: F401 - must precede the Keras import

# isort: split
import numpy as np
from scipy.interpolate import make_interp_spline

from forecasters.interface import QUANTILE_LEVELS, FloatArray, Forecast, History, UnsuitableError
from forecasters.model_spec import get_parameters
from forecasters.neural import layers as _layers  # noqa: F401 - preloaded before a worker forks
from forecasters.neural.bias_correction import BiasCorrection, draw_bias_sample
from forecasters.neural.calibration import compute_width_factors
from forecasters.neural.limits import validate_input_size
from forecasters.neural.pipeline import Pipeline, PredictionInput
from forecasters.neural.preprocessing.window_config import WindowConfig
from forecasters.neural.preprocessing.windows import Batch
from forecasters.neural.settings import NetworkSettings
from forecasters.neural.spec import NetworkSpec
from forecasters.neural.training.compiled_model import STEPS_PER_EXECUTION, CompiledModel
from forecasters.neural.training.model_factory import ModelFactory
from forecasters.neural.training.plan import TrainingPlan
from forecasters.neural.training.trainer import Trainer
from forecasters.quantiles import scale_quantiles, widen_quantiles

TRAINING_SEQUENCE_LENGTH = 5  # consecutive windows over which a stateful network keeps its state

_get_compiled_model = lru_cache(maxsize=4)(CompiledModel)


class NeuralForecaster:
    """A `StagedForecaster`. `builder` gets any setting that it names or that is not shared."""

    uses_validation = True

    def __init__(self, builder: Callable[..., Any], **settings: Any) -> None:
        overrides = {key: value for key, value in settings.items() if value is not None}
        merged = getattr(builder, "defaults", {}) | overrides
        shared = {key: merged[key] for key in NetworkSettings.model_fields if key in merged}
        trainer_keys = shared.keys() - get_parameters(builder).keys()
        self.builder = builder
        self.builder_kwargs = {key: merged[key] for key in merged.keys() - trainer_keys}
        self.settings = NetworkSettings(**shared)
        self.is_stateful = getattr(builder, "is_stateful", False)

    def fit(self, history: History, seed: int) -> None:
        self.prepare(history)
        self.train(seed)

    def predict(self, history: History) -> Forecast:
        return self.predict_batch([self.make_input(history)])[0]

    def prepare(self, history: History) -> None:
        """Fit the pipeline, and build the model factory and the training plan."""
        validate_input_size(history)
        settings = self.settings
        training_history = history.drop_validation()
        config = WindowConfig.from_history(training_history, settings.look_back)
        self.pipeline = Pipeline(training_history, settings.pipeline, config)
        transformed = self.pipeline.transform(history)
        windows = transformed.windows
        past_shape, future_shape, (horizon, target_count) = (
            array.shape[1:] for array in windows.get_latest_batch()
        )
        hyperparameters = settings.model_dump(
            include={field.name for field in fields(NetworkSpec)}, exclude_none=True
        )
        spec = NetworkSpec(horizon, target_count, windows.layout, **hyperparameters)
        self.model_factory = ModelFactory(
            self.builder, spec, past_shape, future_shape, self.builder_kwargs
        )
        training_size = int(windows.observed[:, : training_history.length].sum())
        self.disjoint_window_count = max(training_size // horizon, 1)
        sequence_length = TRAINING_SEQUENCE_LENGTH if self.is_stateful else 1
        self.training_plan = TrainingPlan.from_windows(
            windows, settings.early_stopping, sequence_length, history.validation_start
        )
        self.bias_sample = draw_bias_sample(transformed, self.training_plan.all_windows)
        is_long_sequence = self.is_stateful and history.length > sequence_length * config.look_back
        self.forecast_sequence_length = STEPS_PER_EXECUTION if is_long_sequence else sequence_length

    def train(self, seed: int) -> None:
        settings, plan = self.settings, self.training_plan
        self.compiled_model = _get_compiled_model(
            self.model_factory, settings.optimiser, settings.weight_decay, settings.batch_size
        )
        head = self.compiled_model.head
        has_quantiles = head.quantiles is not None and self.pipeline.preserves_quantiles
        if any(self.pipeline.point_quantiles) and not has_quantiles:
            raise UnsuitableError(
                "`point_quantile` needs a head with quantiles, and no target with `decompose`"
            )
        result = Trainer(self.compiled_model, plan, settings, seed).run()
        self.fit_summary = result.summary
        # Other instances share the compiled model, and overwrite its state.
        self.trained_state = self.compiled_model.get_state()
        self.width_factors = np.ones(len(QUANTILE_LEVELS))
        if head.quantiles and plan.validation and result.validation_outputs is not None:
            self.width_factors = compute_width_factors(
                head.quantiles(result.validation_outputs),
                plan.validation.target,
                plan.validation_size,
            )
        self.bias_correction = BiasCorrection()
        if settings.steps != 0:  # an untrained network is a control, and fits nothing
            [outputs] = self._compute_outputs([self.bias_sample])
            mean, std = head.compute_mean_and_std(outputs)
            self.bias_correction = BiasCorrection.fit(self.bias_sample, mean, std)

    def make_input(self, history: History) -> PredictionInput:
        return self.pipeline.question(history, self.forecast_sequence_length)

    def predict_batch(self, inputs: Sequence[PredictionInput]) -> list[Forecast]:
        """Forecast all `inputs` in one forward pass."""
        return self._predict_inputs(inputs, needs_quantiles=True)

    def predict_point_batch(self, inputs: Sequence[PredictionInput]) -> list[Forecast]:
        """Like `predict_batch`, but skip the quantiles unless they give the point forecast."""
        return self._predict_inputs(inputs, needs_quantiles=any(self.pipeline.point_quantiles))

    def _predict_inputs(
        self, inputs: Sequence[PredictionInput], needs_quantiles: bool
    ) -> list[Forecast]:
        self.compiled_model.set_state(self.trained_state)
        pairs = zip(inputs, self._compute_outputs(inputs), strict=True)
        return [self._decode_outputs(*pair, needs_quantiles) for pair in pairs]

    def _compute_outputs(self, inputs: Sequence[PredictionInput]) -> list[FloatArray]:
        """Return the outputs at the origins of each of `inputs`, which have equal shapes."""
        batches = [model_input.batch for model_input in inputs]
        batch = Batch(*map(np.concatenate, zip(*batches, strict=True)))
        outputs, _ = self.compiled_model.predict_with_loss(batch, inputs[0].sequence_length)
        return np.split(inputs[0].select_last_windows(outputs), len(inputs))

    def _decode_outputs(
        self, model_input: PredictionInput, outputs: FloatArray, needs_quantiles: bool
    ) -> Forecast:
        head = self.compiled_model.head
        point = self.bias_correction.compute_mean(model_input, *head.compute_mean_and_std(outputs))
        if head.quantiles is None or not (needs_quantiles and self.pipeline.preserves_quantiles):
            return Forecast(point)

        quantiles = np.sort(scale_quantiles(head.quantiles(outputs), self.width_factors))
        quantiles = np.moveaxis(model_input.invert(np.moveaxis(quantiles, -1, 0)), 0, -1)
        # Few windows without overlap make in-sample errors small, as few observations do.
        sample_sizes = np.minimum(model_input.observation_counts, self.disjoint_window_count)
        quantiles = widen_quantiles(quantiles, sample_sizes)
        for target, level in enumerate(self.pipeline.point_quantiles):
            if level is not None:
                interpolate = make_interp_spline(
                    QUANTILE_LEVELS, quantiles[:, :, target], 1, axis=-1
                )
                point[..., target] = interpolate(level)
        return Forecast(point, quantiles)
