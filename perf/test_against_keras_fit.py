"""The compiled trainer against `Model.fit`: 12 seeds on one monthly series, with equal steps."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from forecasters.registry import MODELS
from perf.workloads import (
    FIXED_STEP_SETTINGS,
    NETWORK_MODULES,
    SEEDS,
    TrainerMeasurements,
    load_single_origin_task,
    run_compiled_trainer,
)

COMPILE_OPTIONS = {
    "plain": {},
    "grouped": {"steps_per_execution": 25},
    "jitted": {"steps_per_execution": 25, "jit_compile": True},
}
# The non-default options would take an hour on all architectures.
TUNED_ARCHITECTURES = ["lstm", "bilstm", "nhits", "patchtst"]


def build_model_inputs(batch, head):
    """A stateful network starts each window from zero, which is the same amount of work."""
    states = [np.zeros((len(batch.past), state.shape[1]), "float32") for state, _ in head.states]
    return [batch.past, batch.future, *states]


def use_keras_layers():
    """Restore Keras's own recurrent and attention code, which is rewritten for XLA only."""
    from keras import layers

    from forecasters.neural.layers import FastSelfAttention
    from forecasters.neural.recurrent_layers import FastBidirectional, FastGRU, FastLSTM

    FastBidirectional.call = layers.Bidirectional.call
    FastGRU.inner_loop = layers.GRU.inner_loop
    FastLSTM.inner_loop = layers.LSTM.inner_loop
    FastSelfAttention.call = lambda self, inputs: layers.MultiHeadAttention.call(
        self, inputs, inputs
    )


def run_keras_fit(architecture, task, overrides, workload, compile_options):
    """Repeat the steps and validation checks of `workload` with `Model.fit`."""
    import keras

    from forecasters.neural.training.compiled_model import (
        GLOBAL_CLIPNORM,
        STEPS_PER_EXECUTION,
        compute_masked_loss,
    )

    class HeadLoss(keras.losses.Loss):  # Keras would squeeze the outputs of a plain function
        def __init__(self, head):
            super().__init__()
            self.head = head

        def call(self, target, outputs):
            loss_sum, target_count = compute_masked_loss(self.head.loss, target, outputs)
            return loss_sum / target_count

    use_keras_layers()
    spec = replace(MODELS[architecture], settings=overrides)
    forecaster = spec.build(spec.load_object())
    forecaster.prepare(task.get_history(task.origins[0]))
    settings, plan = forecaster.settings, forecaster.training_plan
    for seed, step_count, check_count in zip(
        SEEDS, workload.step_counts, workload.validation_check_counts, strict=True
    ):
        keras.utils.set_random_seed(seed)
        full_model, head = forecaster.model_factory.build()

        model = keras.Model(full_model.inputs, full_model.outputs[0])
        optimizer = keras.optimizers.Adam(
            weight_decay=settings.weight_decay, global_clipnorm=GLOBAL_CLIPNORM
        )
        model.compile(optimizer, HeadLoss(head), **compile_options)
        sequence_count = step_count * settings.batch_size // plan.training.sequence_length
        batches = plan.training.draw(sequence_count, np.random.default_rng(seed))
        validation_options = {}
        if validation := plan.validation:
            validation_options = {
                "validation_data": (build_model_inputs(validation, head), validation.target),
                "validation_freq": list(range(1, check_count + 1)),
            }
        steps_per_epoch = STEPS_PER_EXECUTION if validation else step_count
        model.fit(
            build_model_inputs(batches, head),
            batches.target,
            batch_size=settings.batch_size,
            epochs=step_count // steps_per_epoch,
            steps_per_epoch=steps_per_epoch,
            shuffle=False,
            verbose=0,
            **validation_options,
        )
        assert int(optimizer.iterations) == step_count


@pytest.fixture(scope="module")
def measurements(architecture, tmp_path_factory):
    return TrainerMeasurements(tmp_path_factory.mktemp(architecture))


@pytest.fixture
def time_compiled_trainer(time_on_one_core, architecture, measurements):
    return partial(
        time_on_one_core,
        run_compiled_trainer,
        architecture,
        load_single_origin_task(),
        {},
        modules=NETWORK_MODULES,
        cache_directory=measurements.cache_directory,
    )


def test_compiled_trainer_cold(time_compiled_trainer, measurements):
    measurements.seconds["cold"], measurements.workload = time_compiled_trainer()
    assert list(measurements.cache_directory.rglob("*.pb"))


def test_compiled_trainer_cached(time_compiled_trainer, measurements):
    measurements.seconds["cached"], workload = time_compiled_trainer()
    assert workload == measurements.workload


@pytest.mark.parametrize("variant", COMPILE_OPTIONS)
def test_keras_fit(time_on_one_core, architecture, variant, measurements, ratios):
    if COMPILE_OPTIONS[variant] and architecture not in TUNED_ARCHITECTURES:
        pytest.skip(f"the variant '{variant}' runs only on TUNED_ARCHITECTURES")
    assert measurements.workload, "run test_compiled_trainer_cold first"
    keras_seconds, _ = time_on_one_core(
        run_keras_fit,
        architecture,
        load_single_origin_task(),
        {},
        measurements.workload,
        COMPILE_OPTIONS[variant],
        modules=NETWORK_MODULES,
    )
    for cache_state, seconds in measurements.seconds.items():
        title = f"{variant} Model.fit / compiled trainer, {cache_state}"
        ratios[title][architecture] = keras_seconds / seconds


@pytest.fixture(scope="module")
def fixed_step_measurements(tmp_path_factory):
    return TrainerMeasurements(tmp_path_factory.mktemp("fixed-steps"))


@pytest.mark.parametrize("cache_state", ["cold", "cached"])
def test_fixed_steps_compiled_trainer(time_on_one_core, fixed_step_measurements, cache_state):
    measurements = fixed_step_measurements
    measurements.seconds[cache_state], measurements.workload = time_on_one_core(
        run_compiled_trainer,
        "bilstm",
        load_single_origin_task(),
        FIXED_STEP_SETTINGS,
        modules=NETWORK_MODULES,
        cache_directory=measurements.cache_directory,
    )
    assert set(measurements.workload.step_counts) == {FIXED_STEP_SETTINGS["steps"]}


def test_fixed_steps_keras_fit(time_on_one_core, fixed_step_measurements, ratios):
    """One epoch without validation is where `fit` has the least overhead."""
    keras_seconds, _ = time_on_one_core(
        run_keras_fit,
        "bilstm",
        load_single_origin_task(),
        FIXED_STEP_SETTINGS,
        fixed_step_measurements.workload,
        COMPILE_OPTIONS["plain"],
        modules=NETWORK_MODULES,
    )
    for cache_state, seconds in fixed_step_measurements.seconds.items():
        title = f"Model.fit without validation / compiled trainer, {cache_state}"
        ratios[title]["bilstm"] = keras_seconds / seconds
