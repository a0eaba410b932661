"""The tasks and the training workload that several comparisons share."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks.config.suite_file import read_suite
from benchmarks.data.loading import build_backtest_task, load_dataset
from benchmarks.runner.fitting import FitSpec, Job, run_job
from forecasters.registry import MODELS

SEEDS = range(12)
FIXED_STEP_SETTINGS = {"steps": 300, "batch_size": 32, "look_back": 24, "early_stopping": False}
NETWORK_MODULES = ["forecasters.neural.forecaster"]


class TrainingWorkload(NamedTuple):
    step_counts: list[int]  # per seed
    validation_check_counts: list[int]  # per seed
    parameter_count: int


@dataclass
class TrainerMeasurements:
    """The results of the compiled trainer, which later tests compare another library with."""

    cache_directory: Path
    seconds: dict[str, float] = field(default_factory=dict)  # by cache state
    workload: TrainingWorkload | None = None


def load_built_in_task(suite_name, task_name):
    config = read_suite(suite_name).tasks[task_name]
    return build_backtest_task(task_name, config, load_dataset(config))


def load_single_origin_task():
    """Return the task `monthly` of `single-series`, restricted to its first origin."""
    task = load_built_in_task("single-series", "monthly")
    return replace(task, origins=task.origins[:1])


def run_compiled_trainer(architecture, task, settings):
    """Train and forecast with all `SEEDS`, as a worker does, and return the workload."""
    from forecasters.neural.training.compiled_model import CompiledModel

    model = replace(MODELS[architecture], settings=settings)
    job = Job(model, fits=tuple(FitSpec("", task, seed) for seed in SEEDS))
    step_counts, validation_check_counts = [], []
    with mock.patch.object(
        CompiledModel, "train_on_batches", autospec=True, side_effect=CompiledModel.train_on_batches
    ) as spy:
        for result in run_job(job):
            validation_check_counts.append(len(result.summary.curve))
            calls = [call.args for call in spy.call_args_list]
            step_counts.append(sum(step_count for _, _, step_count, _ in calls))
            compiled_model, *_ = spy.call_args.args
            spy.reset_mock()
    return TrainingWorkload(step_counts, validation_check_counts, compiled_model.weights.shape[0])
