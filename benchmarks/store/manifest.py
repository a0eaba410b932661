"""The schema of `run.json`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from benchmarks.config.published import PublishedScores, TaskGroup
from benchmarks.store.tuning_record import TuningRecord

FORMAT_VERSION = 1


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")  # a merge keeps a later release's keys


class TaskRecord(FrozenModel):
    name: str
    data: str  # the file's name
    data_hash: str  # of the values passed to the models
    actuals_hash: str  # of the actuals of the test windows
    frequency: str
    seasons: tuple[float, ...]
    length: int
    series: int
    targets: tuple[str, ...]
    past: tuple[str, ...]
    future: tuple[str, ...]  # covariates known in advance
    static: tuple[str, ...] = ()  # attributes that are constant in each series
    horizon: int  # the count of scored steps
    gap: int = 0  # unscored steps after each origin
    origins: tuple[int, ...]  # indices on the time axis
    sampled_origins: tuple[int, ...] = ()  # in a dense task, those with stored forecasts
    refit_every: int | None = None  # read it with `Manifest.get_refit_interval`
    first_origin: str
    last_origin: str
    train_end: str | None = None  # the last time that parameters were fitted on, if it was set
    standardize: bool = False  # whether scores are in training standard deviations
    missing_values: int  # gaps within the series
    missing_actuals: int  # steps of test windows that could not be scored
    windows: int  # origins × series × targets
    undefined: dict[str, int]  # metric → the count of windows excluded from it
    left_out: tuple[str, ...]  # ids of series that were too short
    discontinued: tuple[str, ...] = ()  # series and targets that ended before the first origin
    notes: tuple[str, ...]  # assumptions about the data, and the suite's notes

    @property
    def total_horizon(self) -> int:
        return self.gap + self.horizon

    @property
    def forecast_origins(self) -> tuple[int, ...]:
        """Return the origins that have rows in `forecasts.parquet`."""
        return self.sampled_origins or self.origins


class ModelRecord(FrozenModel):
    name: str
    group: Literal[
        "baselines", "statistical", "trees", "neural", "extra", "plug-in", "ensemble", "outside"
    ]
    summary: str
    settings: dict[str, Any] = {}
    stochastic: bool = False  # runs with every seed; any other model runs once
    learns: bool = True  # false: no fitted parameters, so it is recomputed at each origin
    ranked: bool = True  # false for a control, which is reported but not ranked
    pretrained: bool = False  # its training data may include public test data
    covariates: tuple[str, ...] = ()  # "past", "future": the kinds it uses where a task has them
    members: tuple[str, ...] = ()
    combine: str | None = None
    fits: dict[str, str] = {}  # task → the fit summary of the first seed
    is_builder: bool = False  # a Keras builder, built in or a plug-in; older runs lack the key
    parameter_counts: dict[str, int] = {}  # task → trainable weights
    step_limit_counts: dict[str, int] = {}  # task → seeds that reached the step limit, if any
    runs: tuple[str, ...] = ()  # in a merged run, the sources that have it; the first supplied it
    original_name: str | None = None  # its name in those runs, if a merge renamed it

    @property
    def is_network(self) -> bool:
        return self.is_builder or (self.group == "neural" and self.ranked)


class GitState(FrozenModel):
    commit: str
    dirty: bool  # whether tracked files had uncommitted changes


class SourceRun(FrozenModel):
    """A run that a merged run took models from. The other fields are those of its `Manifest`."""

    name: str  # unique in the merged run
    digest: str  # of its manifest and scores, which identifies it in a later merge
    created: str
    command: str
    seeds: tuple[int, ...]
    metric: str
    trials: int
    versions: dict[str, str]
    git: GitState | None
    hardware: dict[str, str | int]
    trained: int
    reused: int
    seconds: float


class Manifest(FrozenModel):
    format_version: int = FORMAT_VERSION
    name: str
    description: str | None = None  # the suite's; older runs lack the key
    created: str
    command: str  # reproduces the run
    seeds: tuple[int, ...]
    metric: str
    reference: str | None = None  # the incumbent, one of `models`
    refit: bool
    tasks: tuple[TaskRecord, ...]
    models: tuple[ModelRecord, ...]
    table_metrics: tuple[str, ...] = ()  # if any, they replace those of every task group
    task_groups: dict[str, TaskGroup] = {}
    published: tuple[PublishedScores, ...] = ()  # only for tasks on the suite's own protocol
    trials: int = 0  # the budget of each tunable model on each task
    tuning: tuple[TuningRecord, ...] = ()
    versions: dict[str, str]
    hardware: dict[str, str | int]
    trained: int  # the count of fits that this run trained
    reused: int  # the count of fits loaded from the cache
    seconds: float  # wall-clock time until the last fit ended
    git: GitState | None = None  # of the working directory, before the first fit
    sources: tuple[SourceRun, ...] = ()  # only in a merged run
    merge_notes: tuple[str, ...] = ()  # what the merge excluded, renamed or chose

    def get_trial_budget(self, model: ModelRecord) -> int:
        """Return `trials`, or in a merged run the largest of the sources that have `model`."""
        budgets = (source.trials for source in self.sources if source.name in model.runs)
        return max(budgets, default=self.trials)

    def get_tuning_metric(self, model_name: str) -> str:
        """Return the metric that scored the model's trials: that of the run that supplied it."""
        runs = next(model.runs for model in self.models if model.name == model_name)
        return next((item.metric for item in self.sources if item.name in runs[:1]), self.metric)

    def get_refit_interval(self, task: TaskRecord) -> int | None:
        """Return the number of origins per fit, or None if `task` was fitted only once."""
        return 1 if self.refit else task.refit_every
