"""The options of a task and of a suite. `--help` imports this module, so it must not load NumPy."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PlainSerializer,
    PositiveInt,
)

from benchmarks.config.option_types import (
    FlagGroup,
    NameList,
    Names,
    Option,
    Text,
    split_list,
    wrap_scalar,
)
from benchmarks.config.read_options import ReadFlag, ReadOptions

MAX_SEED_COUNT = 1_000
MAX_TRIAL_COUNT = 1_000
MAX_HORIZON = 10_000
MAX_ORIGIN_COUNT = 100_000
# The options that a table of external forecasts determines.
ORIGIN_OPTIONS = ("horizon", "origins", "step", "first_origin", "validation")

Horizons = Annotated[
    tuple[Annotated[int, Field(ge=1, le=MAX_HORIZON)], ...],
    Field(min_length=1),
    BeforeValidator(wrap_scalar),
    BeforeValidator(split_list),
    PlainSerializer(lambda horizons: horizons[0] if len(horizons) == 1 else list(horizons)),
]

SuiteFlag = partial(Option, group=FlagGroup.SUITE)
ModelFlag = partial(Option, group=FlagGroup.MODELS)
WindowFlag = partial(Option, group=FlagGroup.WINDOWS)
ExecutionFlag = partial(Option, group=FlagGroup.EXECUTION)


class TaskOptions(ReadOptions):
    """The options that apply to each task."""

    test_data: Annotated[
        Text | None, ReadFlag("a competition's test values, one row per series", "FILE")
    ] = None
    horizon: Annotated[
        Horizons | None,
        WindowFlag(
            "the number of steps to forecast; several make a task each", "H[,H]", is_list=True
        ),
    ] = None
    gap: Annotated[
        int,
        Field(ge=0, lt=MAX_HORIZON),
        WindowFlag("steps between the origin and the first scored step (default: 0)", "N"),
    ] = 0
    origins: Annotated[
        Annotated[int, Field(ge=1, le=MAX_ORIGIN_COUNT)] | None,
        WindowFlag("the number of origins (default: up to 8, in the last third of the data)", "N"),
    ] = None
    step: Annotated[
        PositiveInt | None, WindowFlag("steps between origins (default: the horizon)", "N")
    ] = None
    first_origin: Annotated[
        Text | None, WindowFlag("the last time that the first forecast can use", "TIME")
    ] = None
    train_end: Annotated[
        Text | None,
        WindowFlag(
            "fit up to this time; use the rest up to the first origin for validation", "TIME"
        ),
    ] = None
    validation: Annotated[
        bool, WindowFlag("evaluate before the test windows, to choose hyperparameters")
    ] = False
    refit_every: Annotated[
        PositiveInt | None, ModelFlag("fit at every Nth origin; 1 is the same as --refit", "N")
    ] = None
    standardize: Annotated[
        bool, ModelFlag("score on the scale of each target's training mean and std")
    ] = False
    lower_bound: Annotated[
        FiniteFloat | Literal["none"] | None,
        ModelFlag("the minimum forecast (default: 0 if the history is never negative)", "X|none"),
    ] = None
    upper_bound: Annotated[
        FiniteFloat | None, ModelFlag("the maximum forecast (default: none)", "X")
    ] = None


class TaskFilter(BaseModel):
    """The option that selects tasks by name. In a suite file, `tasks` defines them instead."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    tasks: Annotated[
        Names | None, SuiteFlag("run only these tasks of the suite", "A,B", is_list=True)
    ] = None


class SuiteOptions(BaseModel):
    """The options that apply to a whole run."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

    name: Annotated[
        str,
        ExecutionFlag(
            "the run's directory in results/ and reports/ (default: the suite or file name)", "NAME"
        ),
    ]
    models: Annotated[
        Annotated[tuple[str, ...], BeforeValidator(split_list)] | None,
        ModelFlag("model names, groups, or plug-ins as file.py:name", "A,B", is_list=True),
    ] = None
    seeds: Annotated[
        int,
        Field(ge=1, le=MAX_SEED_COUNT),
        ModelFlag("the number of seeds for each stochastic model (default: 12)", "N"),
    ] = 12
    first_seed: Annotated[
        int, Field(ge=0, le=2**31 - MAX_SEED_COUNT), ModelFlag("the first seed (default: 0)", "N")
    ] = 0
    trials: Annotated[
        int,
        Field(ge=0, le=MAX_TRIAL_COUNT),
        ModelFlag("hyperparameter trials for each tunable model and task (default: 0)", "N"),
    ] = 0
    metric: Annotated[
        str, ModelFlag("the ranking metric (default: rdr; rmse_skill for `forecast`)", "NAME")
    ] = "rdr"
    reference: Annotated[
        Annotated[str, Field(min_length=1)] | None,
        ModelFlag(
            "the model in use today, which the summary compares the best model with", "MODEL"
        ),
    ] = None
    table_metrics: Annotated[
        NameList,
        ModelFlag(
            "the metrics of paper.tex and paper.md (default: the suite's)", "A,B", is_list=True
        ),
    ] = ()
    refit: Annotated[bool, ModelFlag("fit at every origin, not only at the first")] = False
    settings: Annotated[
        dict[str, dict[str, Any]],
        Option("hyperparameters by model name; the key `model` derives a new model from another"),
    ] = {}
    publish: Annotated[
        bool, SuiteFlag("write to results/published/ and reports/published/, which Git tracks")
    ] = False
    out: Annotated[
        Text,
        ExecutionFlag("the parent of results/ and reports/ (default: working directory)", "DIR"),
    ] = "."
    jobs: Annotated[
        Annotated[int, Field(ge=1, le=1024)] | None,
        ExecutionFlag("the number of worker processes (default: one per core)", "N"),
    ] = None
    timeout: Annotated[
        Annotated[float, Field(gt=0, le=1e6)] | None,
        ExecutionFlag("fail any fit that takes longer than this", "SECONDS"),
    ] = None
    scheduler: Annotated[
        Annotated[str, Field(min_length=1)] | None,
        ExecutionFlag("train on the Dask cluster with this scheduler", "ADDRESS"),
    ] = None
    fresh: Annotated[bool, ExecutionFlag("ignore cached forecasts and fit again")] = False
    quiet: Annotated[bool, Option("hide the progress display")] = False
