"""The default search spaces, and the validation windows."""

from dataclasses import replace

import pytest

from benchmarks.config.search_space import SearchSpace, format_path, get_boundary_values
from benchmarks.errors import InputError
from benchmarks.experiment.tuning.sampling import sample_trials
from benchmarks.experiment.tuning.spaces import select_search_space
from benchmarks.experiment.tuning.study import apply_trial
from benchmarks.experiment.tuning.windows import build_tuning_task
from benchmarks.model_loading.settings import SettingsParser
from forecasters.neural.settings import PipelineSettings
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame

TASK = make_backtest_task(make_monthly_frame(200), horizon=6, origins=4)
HISTORY = TASK.get_history(TASK.origins[0])
TRAINER_KEYS = {"look_back", "learning_rate", "dropout"}
PIPELINE_KEYS = {"pipeline.seasonal_adjustment", "pipeline.window_scaling"}


def list_default_keys(name, task_pipeline=None, **settings):
    model = replace(MODELS[name], settings=settings)
    space = select_search_space(model, SearchSpace(), task_pipeline, HISTORY)
    return set(map(format_path, space.dimensions))


def test_network_space_has_only_settings_that_architecture_and_data_use():
    assert list_default_keys("dlinear") == TRAINER_KEYS | PIPELINE_KEYS
    assert list_default_keys("nbeats") == TRAINER_KEYS | PIPELINE_KEYS | {"units", "layers"}


def test_fixed_settings_are_not_searched():
    task_pipeline = PipelineSettings.model_validate({"sales": {"seasonal_adjustment": True}})
    settings = {"look_back": 12, "pipeline": {"window-scaling": False}}
    assert list_default_keys("linear", task_pipeline, **settings) == {"learning_rate", "dropout"}
    assert list_default_keys("linear", pipeline={"scaling_only": True}) == TRAINER_KEYS
    assert list_default_keys("theta", theta=3) == set()


def test_task_pipeline_does_not_hide_choice_that_equals_default():
    parser = SettingsParser(MODELS["linear"], "", is_tuning=True)
    _, declared = parser.parse_table({"pipeline": {"trend": [True, False]}})

    space = select_search_space(MODELS["linear"], declared, PipelineSettings(trend=True), HISTORY)

    assert {("pipeline", "trend"): False} in sample_trials(space, 3)


def test_only_parameterless_baselines_and_controls_lack_default_space():
    untunable_names = {name for name in MODELS if not list_default_keys(name)}
    assert untunable_names == {"naive", "seasonal-naive", "drift", "noisy-naive", "pipeline-only"}


@pytest.mark.parametrize("name", [name for name in MODELS if MODELS[name].group != "neural"])
def test_model_accepts_every_boundary_of_its_default_space(name):
    model = MODELS[name]
    for path, dimension in select_search_space(
        model, SearchSpace(), None, HISTORY
    ).dimensions.items():
        for value in get_boundary_values(dimension):
            assert apply_trial(model, {path: value}).build(model.load_object())


@pytest.mark.parametrize(
    ("length", "options", "expected_origins"),
    [
        (200, {"origins": 4}, (151, 157, 163, 169)),
        (60, {"origins": 4}, (17, 23, 29)),
        (38, {"origins": 4}, (7,)),
        (200, {"origins": 1, "train_end": "2030-02-01"}, (181, 187)),
    ],
)
def test_validation_windows_end_at_first_origin(length, options, expected_origins):
    task = make_backtest_task(make_monthly_frame(length), horizon=6, **options)
    tuning_task = build_tuning_task(task)
    assert tuning_task.origins == expected_origins
    assert tuning_task.dataset.length == task.origins[0] + 1


def test_history_without_room_for_validation_window_is_input_error():
    task = make_backtest_task(make_monthly_frame(37), horizon=6, origins=4)
    with pytest.raises(InputError, match=r"too short for --trials.* needs 14 values.* has 13"):
        build_tuning_task(task)
