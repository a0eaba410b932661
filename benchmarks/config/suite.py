"""The schema of a suite: its tasks, models and ensembles."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from benchmarks.config.locations import SYNTHETIC_PREFIX
from benchmarks.config.option_types import NameList, Option
from benchmarks.config.published import PublishedScores, TaskGroup
from benchmarks.config.run_options import SuiteOptions, TaskOptions
from benchmarks.errors import InputError
from forecasters.neural.settings import PipelineSettings

# These do not affect forecasts or scores, so a run's suite.toml omits them.
EXECUTION_ONLY_KEYS = {"out", "jobs", "timeout", "scheduler", "fresh", "quiet", "publish"}
PUBLISHED_DIRECTORY = "published"


def _validate_data_source(source: Any) -> Any:
    if not isinstance(source, str | PathLike) and not hasattr(source, "to_csv"):
        raise ValueError("should be a path, or a pandas DataFrame or Series")
    return source


DataSource = Annotated[Any, BeforeValidator(_validate_data_source)]


class TaskConfig(TaskOptions):
    """One `[tasks.NAME]` table: a data source, how to read it, and its test windows."""

    data: DataSource  # a path, URL, prefixed name such as `bundled:…`, DataFrame or Series
    forecasts: DataSource | None = None  # external forecasts to score
    sha256: str | None = None  # of `data`, if it is a URL
    test_sha256: str | None = None  # of `test_data`, if it is a URL
    note: str | None = None  # shown in the report
    pipeline: Annotated[
        PipelineSettings | None, Option("preprocessing settings for every neural network")
    ] = None

    @property
    def process_name(self) -> str | None:
        """The process that generates `data`; None if the data is not synthetic."""
        if isinstance(self.data, str) and self.data.startswith(SYNTHETIC_PREFIX):
            return self.data.removeprefix(SYNTHETIC_PREFIX)
        return None


class EnsembleConfig(BaseModel):
    """One `[ensembles.NAME]` table."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    members: Annotated[NameList, Field(min_length=1)]
    combine: Literal["mean", "median", "greedy"] = "mean"

    @property
    def is_weighted(self) -> bool:
        return self.combine == "greedy"


class Suite(SuiteOptions):
    """The complete configuration of a run."""

    description: str = ""
    ensembles: Annotated[
        dict[str, EnsembleConfig],
        Option("ensembles by name, each with `members` and `combine` (mean, median or greedy)"),
    ] = Field(default={})
    tasks: Annotated[dict[str, TaskConfig], Field(min_length=1)]
    task_groups: dict[str, TaskGroup] = Field(default={})
    published: tuple[PublishedScores, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _apply_task_defaults(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Use each task key at the top level as a default for every task."""
        defaults = {key: value for key, value in fields.items() if key in TaskConfig.model_fields}
        suite_fields = {key: value for key, value in fields.items() if key not in defaults}
        implicit_tasks: Any = {fields.get("name"): {}} if "data" in defaults else None
        tasks = fields.get("tasks", implicit_tasks)
        if not isinstance(tasks, dict):
            return suite_fields
        merged_tasks = {
            name: defaults | task if isinstance(task, dict) else task
            for name, task in tasks.items()
        }
        return suite_fields | {"tasks": merged_tasks}

    def get_refit_interval(self, task_name: str) -> int | None:
        """Return the task's number of origins per fit, or None if it is fitted only once."""
        refit_every = self.tasks[task_name].refit_every
        if self.refit and refit_every not in (None, 1):
            raise InputError(
                f"--refit fits at every origin, which contradicts --refit-every {refit_every} in "
                f"task {task_name}. Remove one of them."
            )
        if (self.refit or refit_every) and self.tasks[task_name].train_end is not None:
            raise InputError(
                f"Task {task_name} has --train-end, so --refit and --refit-every would have no "
                "later data to fit. Remove one of them."
            )
        return 1 if self.refit else refit_every

    @property
    def seed_list(self) -> tuple[int, ...]:
        return tuple(range(self.first_seed, self.first_seed + self.seeds))

    @property
    def run_path(self) -> Path:
        """The run's directory, relative to `results/` or `reports/`."""
        return Path(PUBLISHED_DIRECTORY, self.name) if self.publish else Path(self.name)

    @property
    def run_directory(self) -> Path:
        return Path(self.out, "results", self.run_path)

    @property
    def report_directory(self) -> Path:
        return Path(self.out, "reports", self.run_path)

    @property
    def cache_directory(self) -> Path:
        return Path(self.out, "results", ".store")
