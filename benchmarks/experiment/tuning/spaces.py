"""Select the search space of a model on a task: the declared one, or else the model's default."""

from collections.abc import Iterator, Mapping

from benchmarks.config.search_space import Choices, Dimension, Range, SearchSpace, SettingPath
from benchmarks.model_loading.parameters import PIPELINE_KEY, ModelParameters
from forecasters.interface import History
from forecasters.model_spec import ModelSpec
from forecasters.neural.discovery import ARCHITECTURE_PACKAGE, get_architecture_defaults
from forecasters.neural.preprocessing.window_config import WindowConfig
from forecasters.neural.settings import SCALING_ONLY_DEFAULTS, PipelineSettings
from forecasters.registry import MODELS

LOOK_BACK_FACTORS = (0.5, 2, 4, 8, 16)  # of the default look-back
MAX_LOOK_BACK = 1_024  # twice the default is allowed even if it is longer
MIN_LOOK_BACKS_PER_SERIES = 3
LEARNING_RATES = Range(0.0003, 0.01, log=True)
DROPOUT_RATES = (0.0, 0.1, 0.3)
LINEAR_ARCHITECTURES = f"{ARCHITECTURE_PACKAGE}.linear:"  # they have no width or depth
BOOLEANS = Choices((True, False))
MOVING_AVERAGE_CYCLE_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


def select_search_space(
    model: ModelSpec,
    declared: SearchSpace,
    task_pipeline: PipelineSettings | None,
    history: History,
) -> SearchSpace:
    """Return the space of `model` on the task of `history`. It is empty if nothing is tunable."""
    pipeline_keys = _list_fixed_pipeline_keys(model, task_pipeline)
    if declared.dimensions:
        # The task or another pipeline key may replace the default of a pipeline step.
        initial_values = {
            path: value
            for path, value in declared.initial_values.items()
            if not (model.uses_pipeline and path[0] == PIPELINE_KEY and path[-1] in pipeline_keys)
        }
        return SearchSpace(declared.dimensions, initial_values)
    fixed_paths: set[SettingPath] = {(key,) for key in model.settings}
    fixed_paths |= {(PIPELINE_KEY, key) for key in pipeline_keys}
    if model.is_network:
        dimensions = dict(_iter_network_dimensions(model, history))
    else:
        dimensions = {(key,): value for key, value in _find_default_space(model, history).items()}
    searched = {
        path: dimension
        for path, dimension in dimensions.items()
        if path not in fixed_paths and dimension.size > 1
    }
    return SearchSpace(searched, ModelParameters(model).get_defaults(searched))


def _list_fixed_pipeline_keys(model: ModelSpec, task_pipeline: PipelineSettings | None) -> set[str]:
    """Return the pipeline steps that the model or the task sets, for any target."""
    if not model.uses_pipeline:
        return set()
    own_pipeline = PipelineSettings.model_validate(model.settings.get(PIPELINE_KEY, {}))
    keys: set[str] = set()
    for pipeline in filter(None, [own_pipeline, task_pipeline]):
        for table in (pipeline, *pipeline.targets.values()):
            keys |= table.model_fields_set
            if table.scaling_only:
                keys |= {*SCALING_ONLY_DEFAULTS, "window_scaling"}
    return keys


def _find_default_space(model: ModelSpec, history: History) -> Mapping[str, Dimension]:
    """Return the space of a model that is not a network. A choice of None is its default."""
    windows = (count * history.season for count in MOVING_AVERAGE_CYCLE_COUNTS)
    spaces: dict[str, dict[str, Dimension]] = {
        "moving-average": {
            "window": Choices(tuple(window for window in windows if window <= history.length))
        },
        "sarima": {"log": BOOLEANS},
        "ets": {"trend": Choices((None, "N", "A", "Ad")), "average": BOOLEANS},
        "theta": {"theta": Range(1.0, 10.0, log=True)},
        "mstl": {"log": BOOLEANS},
        "croston": {"alpha": Range(0.01, 0.5, log=True)},
        "lightgbm": {
            "learning_rate": Range(0.02, 0.3, log=True),
            "num_leaves": Range(7, 127, log=True),
            "min_data_in_leaf": Range(5, 100, log=True),
            "feature_fraction": Range(0.3, 1.0),
            "extra_trees": BOOLEANS,
            "lags": Choices((3, 6, 12, 24, 48)),
        },
    }
    # By source, because `[settings]` may give a built-in model another name.
    return next((spaces[name] for name in spaces if MODELS[name].source == model.source), {})


def _iter_network_dimensions(
    model: ModelSpec, history: History
) -> Iterator[tuple[SettingPath, Dimension]]:
    yield ("look_back",), Choices((None, *_list_look_backs(history)))
    yield ("learning_rate",), LEARNING_RATES
    yield (PIPELINE_KEY, "window_scaling"), BOOLEANS
    if history.seasons:
        yield (PIPELINE_KEY, "seasonal_adjustment"), BOOLEANS
    if history.known.shape[-1]:
        yield (PIPELINE_KEY, "covariate_adjustment"), BOOLEANS
    if model.is_plugin:  # its builder may ignore the rest of `spec`
        return
    yield ("dropout",), Choices(DROPOUT_RATES)
    if not str(model.source).startswith(LINEAR_ARCHITECTURES):
        defaults = get_architecture_defaults(model.source)
        units, layers = defaults["units"], defaults["layers"]
        yield ("units",), Choices((units // 2, units, 2 * units))
        yield ("layers",), Choices((layers, layers + 1))


def _list_look_backs(history: History) -> list[int]:
    default = WindowConfig.from_history(history).look_back
    length = int(history.observed.any(axis=2).sum(axis=1).max())
    limit = min(length // MIN_LOOK_BACKS_PER_SERIES, max(MAX_LOOK_BACK, 2 * default))
    look_backs = {min(round(factor * default), limit) for factor in LOOK_BACK_FACTORS}
    return sorted(look_backs - {default})
