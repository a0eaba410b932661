"""The compiled trainer against neuralforecast: 12 seeds on one monthly series.

Both use the same look-back, layer sizes, step count and batch size.
"""

import logging
import warnings

import pandas as pd
import pytest

from perf.workloads import (
    FIXED_STEP_SETTINGS,
    NETWORK_MODULES,
    SEEDS,
    TrainerMeasurements,
    load_single_origin_task,
    run_compiled_trainer,
)

STEP_COUNT = FIXED_STEP_SETTINGS["steps"]
# architecture → (class name, hyperparameters)
NEURALFORECAST_MODELS = {
    "lstm": ("LSTM", {"encoder_n_layers": 1, "encoder_hidden_size": 32, "decoder_hidden_size": 32}),
    "nhits": (
        "NHITS",
        {
            "mlp_units": [[64, 64]] * 2,
            "n_pool_kernel_size": [4, 2, 1],
            "n_freq_downsample": [4, 2, 1],
        },
    ),
    "patchtst": (
        "PatchTST",
        {
            "encoder_layers": 1,
            "n_heads": 4,
            "hidden_size": 32,
            "linear_hidden_size": 64,
            "patch_len": 2,  # as in ours, a token spans two steps, and each step starts one
            "stride": 1,
            "dropout": 0.0,
            "fc_dropout": 0.0,
        },
    ),
}
LIGHTNING_OPTIONS = dict.fromkeys(
    ["logger", "enable_progress_bar", "enable_checkpointing", "enable_model_summary"], False
)


def run_neuralforecast(name, task):
    """Train and forecast with all `SEEDS`, and return the trainable parameter count."""
    from neuralforecast import NeuralForecast, models

    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    values = task.get_history(task.origins[0]).values.ravel()
    frame = pd.DataFrame({"unique_id": 0, "ds": range(len(values)), "y": values})
    class_name, hyperparameters = NEURALFORECAST_MODELS[name]
    for seed in SEEDS:
        model = getattr(models, class_name)(
            h=task.horizon,
            input_size=FIXED_STEP_SETTINGS["look_back"],
            max_steps=STEP_COUNT,
            num_lr_decays=1,  # after the last step; PyTorch rejects the default's float interval
            windows_batch_size=FIXED_STEP_SETTINGS["batch_size"],
            scaler_type="standard",
            random_seed=seed,
            **hyperparameters,
            **LIGHTNING_OPTIONS,
        )
        forecaster = NeuralForecast([model], freq=1)
        forecaster.fit(frame)
        assert forecaster.predict()[class_name].notna().all()
    return sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad)


@pytest.fixture(scope="module", params=NEURALFORECAST_MODELS)
def network_name(request):
    return request.param


@pytest.fixture(scope="module")
def measurements(network_name, tmp_path_factory):
    return TrainerMeasurements(tmp_path_factory.mktemp(network_name))


@pytest.mark.parametrize("cache_state", ["cold", "cached"])
def test_compiled_trainer(time_on_one_core, benchmark, network_name, measurements, cache_state):
    measurements.seconds[cache_state], measurements.workload = time_on_one_core(
        run_compiled_trainer,
        network_name,
        load_single_origin_task(),
        FIXED_STEP_SETTINGS,
        modules=NETWORK_MODULES,
        cache_directory=measurements.cache_directory,
    )
    benchmark.extra_info["parameter_count"] = measurements.workload.parameter_count
    assert measurements.workload.step_counts == [STEP_COUNT] * len(SEEDS)


def test_neuralforecast(time_on_one_core, benchmark, network_name, measurements, ratios):
    neuralforecast_seconds, parameter_count = time_on_one_core(
        run_neuralforecast,
        network_name,
        load_single_origin_task(),
        modules=["neuralforecast.models"],
    )
    benchmark.extra_info["parameter_count"] = parameter_count
    assert measurements.workload.parameter_count > 0.9 * parameter_count
    for cache_state, seconds in measurements.seconds.items():
        title = f"neuralforecast / compiled trainer, {cache_state}"
        ratios[title][network_name] = neuralforecast_seconds / seconds
