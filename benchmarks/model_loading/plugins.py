"""Import a user's class or function, and infer its `ModelSpec` from its signature."""

import importlib
import inspect
import sys
from typing import Any

from benchmarks.errors import InputError, format_exception, make_unknown_name_error
from benchmarks.model_loading.extras import load_statsforecast_spec
from benchmarks.model_loading.libraries import LibraryIndex, bypass_local_bytecode
from forecasters.model_source import ModelSource
from forecasters.model_spec import FUNCTION_ADAPTER, ModelSpec, get_parameters, make_network_spec

PLUGIN_SOURCE_PACKAGES = ("statistical", "trees", "neural")  # a plug-in may import any of them


def load_plugin_spec(source: Any) -> ModelSpec:
    """Return the spec for `source`: `file.py:name`, `module:name`, or a class or function."""
    if isinstance(source, str):
        source = ModelSource.parse(source)
    if statsforecast_spec := load_statsforecast_spec(source):
        return statsforecast_spec
    plugin, import_path = import_plugin(source)
    name = source.attribute if isinstance(source, ModelSource) else get_object_name(source)
    summary = (getattr(plugin, "__doc__", None) or "A plug-in.").strip().partition("\n")[0]
    common_fields: dict[str, Any] = {
        "name": name,
        "group": "plug-in",
        "summary": summary,
        "source": source,
        "pretrained": getattr(plugin, "pretrained", False),
        "source_packages": PLUGIN_SOURCE_PACKAGES,
        "is_plugin": True,
        "import_path": import_path,
    }
    if inspect.isclass(plugin) and hasattr(plugin, "fit") and hasattr(plugin, "predict"):
        return ModelSpec(
            **common_fields,
            stochastic=getattr(plugin, "stochastic", True),
            learns=getattr(plugin, "learns", True),
            covariates=tuple(getattr(plugin, "covariates", ())),
            is_global=True,
        )
    parameters = get_parameters(plugin) if callable(plugin) else {}
    if list(parameters)[2:3] == ["spec"]:
        return make_network_spec(**common_fields)
    if len(parameters) >= 2 and not inspect.isclass(plugin):
        stochastic = "seed" in parameters
        return ModelSpec(
            **common_fields,
            adapter=FUNCTION_ADAPTER,
            stochastic=stochastic,
            learns=False,
            per_series=True,
        )
    raise InputError(
        f"{name} is not a model. Pass a class with `fit` and `predict`, a function "
        "`(history, horizon)`, or a Keras builder `(past, future, spec)`."
    )


def get_object_name(value: Any) -> str:
    return str(getattr(value, "__name__", type(value).__name__))


def import_plugin(source: Any) -> tuple[Any, tuple[str, ...]]:
    """Return the object at `source`, and the directories that its import added to `sys.path`.

    `sys.path` and the local entries of `sys.modules` are restored afterwards, so that two
    plug-ins can import different modules with the same name.
    """
    if not isinstance(source, ModelSource):
        return source, ()
    import_path, previous_modules = list(sys.path), set(sys.modules)
    libraries = LibraryIndex()
    importlib.invalidate_caches()
    try:
        with bypass_local_bytecode(libraries):
            return _load_source(source), tuple(
                entry for entry in sys.path if entry not in import_path
            )
    finally:
        new_modules = sys.modules.keys() - previous_modules
        for name in [name for name in new_modules if _is_local_source(name, libraries)]:
            del sys.modules[name]
        sys.path[:] = import_path


def _is_local_source(module_name: str, libraries: LibraryIndex) -> bool:
    """Return whether the module is local and pure Python. An extension cannot be reloaded."""
    spec = getattr(sys.modules[module_name], "__spec__", None)
    if spec is None:
        return False
    if spec.origin is None:  # a namespace package
        directories = list(spec.submodule_search_locations or ())
        return bool(directories) and not any(map(libraries.is_library, directories))
    return spec.origin.endswith(".py") and not libraries.is_library(spec.origin)


def _load_source(source: ModelSource) -> Any:
    if source.path and not source.path.is_file():
        raise InputError(
            f"There is no file {source.location} to load the model '{source.attribute}' from."
        )
    try:
        return source.load()
    except (Exception, SystemExit) as error:
        if (
            isinstance(error, AttributeError)
            and error.name == source.attribute
            and inspect.ismodule(error.obj)
        ):
            names = [name for name in vars(error.obj) if not name.startswith("_")]
            raise make_unknown_name_error(
                "model", source.attribute, names, source.location
            ) from None
        raise InputError(f"Cannot import {source}: {format_exception(error)}") from error
