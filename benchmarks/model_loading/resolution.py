"""Resolve the model, group and ensemble names of a suite to the models of a run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from benchmarks.config.search_space import SearchSpace, format_path
from benchmarks.config.suite import EnsembleConfig, Suite
from benchmarks.errors import InputError, make_unknown_name_error
from benchmarks.model_loading.extras import require_extra
from benchmarks.model_loading.plugins import load_plugin_spec
from benchmarks.model_loading.settings import SettingsParser
from forecasters.model_source import ModelSource
from forecasters.model_spec import EnsembleSpec, ModelSpec
from forecasters.registry import (
    DEFAULT_ENSEMBLES,
    GROUPS,
    MODELS,
    OPTIONAL_MODELS,
    ORACLE,
    PIPELINE_CONTROL,
    REFERENCE_MODELS,
    WEIGHTED_ENSEMBLE,
)

BUILT_IN_MODELS = MODELS | OPTIONAL_MODELS


@dataclass(frozen=True)
class ModelSet:
    models: dict[str, ModelSpec]
    ensembles: dict[str, EnsembleConfig]
    requested_names: tuple[str, ...] = ()  # those of `suite.models`, with groups expanded
    search_spaces: dict[str, SearchSpace] = field(default_factory=dict)  # declared in `[settings]`

    @property
    def weighted_ensembles(self) -> list[str]:
        return [name for name, ensemble in self.ensembles.items() if ensemble.is_weighted]

    def select_models(self, names: Sequence[str]) -> Self:
        """Return the subset with `names` and the members of the ensembles in `names`."""
        ensembles = {name: config for name, config in self.ensembles.items() if name in names}
        selected = set(names).union(*(config.members for config in ensembles.values()))
        models = {name: model for name, model in self.models.items() if name in selected}
        return replace(self, models=models, ensembles=ensembles)


def resolve_models(suite: Suite, external_names: Collection[str] = ()) -> ModelSet:
    """Return the models and ensembles that `suite.models` selects; all of them if it is None.

    `suite.reference` is added, unless it is one of `external_names`.
    """
    has_process = any(task.process_name for task in suite.tasks.values())
    oracle = {ORACLE.name: ORACLE} if has_process else {}
    available = BUILT_IN_MODELS | oracle
    spaces = {}
    for name, table in suite.settings.items():
        available[name], spaces[name] = _configure_model(name, table, suite.trials > 0)
    selection = _get_selection(suite)
    incumbents = [] if suite.reference in (None, *external_names) else [str(suite.reference)]
    requested_names = []
    for reference in dict.fromkeys([*REFERENCE_MODELS, *selection, *incumbents, *oracle]):
        source = ModelSource.parse(reference)
        requested_names.append(source.attribute)
        if ":" in reference and not _is_configured(source, suite):
            model = load_plugin_spec(reference)
            if model.name in available:
                raise InputError(
                    f"Two models are called '{model.name}'. Rename {model.source}, or assign it "
                    "another name under [settings] in a suite file."
                )
            available[model.name] = model

    ensembles = _collect_ensembles(suite)
    _check_names(available, ensembles)
    _check_incumbents(incumbents, [*available, *ensembles, *external_names])
    names = _expand_names(requested_names, available, ensembles)
    if PIPELINE_CONTROL not in names and any(available[name].is_network for name in names):
        names.append(PIPELINE_CONTROL)
    for name in names:
        if extra := available[name].extra:
            require_extra(extra, f"The model {name}")
        if not suite.trials and name in spaces:
            _reject_search_space(name, spaces[name])
    if WEIGHTED_ENSEMBLE in requested_names and WEIGHTED_ENSEMBLE not in suite.ensembles:
        members = tuple(name for name in names if available[name].ranked)
        ensembles[WEIGHTED_ENSEMBLE] = replace(ensembles[WEIGHTED_ENSEMBLE], members=members)
    return ModelSet(
        {name: available[name] for name in names},
        _select_ensembles(ensembles, names),
        _expand_groups(suite.models or ()),
        spaces,
    )


def _check_incumbents(incumbents: Sequence[str], known_names: Sequence[str]) -> None:
    """Require each of `incumbents` to be one model or ensemble, and not a group."""
    for incumbent in incumbents:
        if ModelSource.parse(incumbent).attribute not in known_names:
            raise make_unknown_name_error("--reference", incumbent, known_names)


def _reject_search_space(name: str, space: SearchSpace) -> None:
    if path := next(iter(space.dimensions), None):
        raise InputError(
            f"[settings.{name}] {format_path(path)} declares a search space. Pass --trials N to "
            "search it, or set a single value."
        )


def _get_selection(suite: Suite) -> tuple[str, ...]:
    """Return `suite.models`; all models if it is None, or names only `weighted-ensemble`."""
    lacks_members = (
        suite.models == (WEIGHTED_ENSEMBLE,) and WEIGHTED_ENSEMBLE not in suite.ensembles
    )
    if suite.models is not None and not lacks_members:
        return suite.models
    default_ensembles = () if WEIGHTED_ENSEMBLE in suite.ensembles else (WEIGHTED_ENSEMBLE,)
    return (*MODELS, *suite.settings, *default_ensembles)


def _expand_groups(references: Sequence[str]) -> tuple[str, ...]:
    """Return the names in `references`, with each group replaced by its ranked models."""
    names: list[str] = []
    for name in (ModelSource.parse(reference).attribute for reference in references):
        members = [key for key, model in MODELS.items() if model.group == name and model.ranked]
        names += members or [name]
    return tuple(dict.fromkeys(names))


def _is_configured(source: ModelSource, suite: Suite) -> bool:
    """Return whether the `[settings]` table of the plug-in's own name refers to `source`."""
    return suite.settings.get(source.attribute, {}).get("model") == str(source)


def _collect_ensembles(suite: Suite) -> dict[str, EnsembleSpec]:
    """Return the suite's ensembles, followed by the default ones that it does not redefine."""
    ensembles = {
        name: EnsembleSpec(config.members, len(config.members), config.combine)
        for name, config in suite.ensembles.items()
    }
    for name, ensemble in DEFAULT_ENSEMBLES.items():
        ensembles.setdefault(name, ensemble)
    return ensembles


def _select_ensembles(
    ensembles: Mapping[str, EnsembleSpec], model_names: Sequence[str]
) -> dict[str, EnsembleConfig]:
    """Return the ensembles that have enough members in `model_names`, with only those members."""
    selected = {}
    for name, ensemble in ensembles.items():
        members = tuple(member for member in ensemble.members if member in model_names)
        if len(members) >= ensemble.min_member_count:
            selected[name] = EnsembleConfig(members=members, combine=ensemble.combine)
    return selected


def _expand_names(
    requested_names: Sequence[str],
    available: Mapping[str, ModelSpec],
    ensembles: Mapping[str, EnsembleSpec],
) -> list[str]:
    """Return model names, with each group and ensemble replaced by its members."""
    expansions: dict[str, Iterable[str]] = {
        group: [name for name, model in MODELS.items() if model.group == group] for group in GROUPS
    }
    expansions |= {name: ensemble.required_members for name, ensemble in ensembles.items()}
    expansions |= {name: [name] for name in available}
    names: list[str] = []
    for name in requested_names:
        if name not in expansions:
            raise make_unknown_name_error("model", name, expansions)
        names += expansions[name]
    # A requested ensemble with too few selected members adds all of its members.
    satisfied = _select_ensembles(ensembles, names)
    for name in requested_names:
        if name in ensembles and name not in satisfied:
            names += ensembles[name].members
    return list(dict.fromkeys(names))


def _check_names(models: Mapping[str, ModelSpec], ensembles: Mapping[str, EnsembleSpec]) -> None:
    conflicts = (models.keys() & ensembles.keys()) | ({*models, *ensembles} & set(GROUPS))
    if conflicts:
        raise InputError(
            f"The name '{min(conflicts)}' is taken by another model, ensemble or group. "
            "Choose a different name."
        )
    for name, ensemble in ensembles.items():
        for member in ensemble.members:
            if member not in models:
                raise make_unknown_name_error("model", member, models, f"[ensembles.{name}]")


def _configure_model(
    name: str, table: Mapping[str, Any], is_tuning: bool
) -> tuple[ModelSpec, SearchSpace]:
    """Return the model that the table `[settings.NAME]` defines, and its declared search space."""
    location = f"[settings.{name}]"
    settings = dict(table)
    source = settings.pop("model", name)
    if isinstance(source, str) and ":" not in source:
        if source not in BUILT_IN_MODELS:
            raise make_unknown_name_error("model", source, BUILT_IN_MODELS, location)
        base = BUILT_IN_MODELS[source]
    else:
        base = load_plugin_spec(source)
    if name in BUILT_IN_MODELS and base is not BUILT_IN_MODELS[name]:
        raise InputError(
            f"'{name}' is a built-in model, so {location} cannot set `model` to another one. "
            "Choose a different name."
        )
    settings, space = SettingsParser(base, location, is_tuning).parse_table(settings)
    return replace(base, name=name, settings=settings), space
