"""Load the models of optional dependencies (extras), and check that those are installed."""

import inspect
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from benchmarks.errors import InputError, make_unknown_name_error
from forecasters.adapters.checkpoints import (
    CHECKPOINT_FILES,
    DEFAULT_CHECKPOINT,
    resolve_checkpoint_directory,
)
from forecasters.model_source import ModelSource
from forecasters.model_spec import FULL_PREPROCESSING, STATSFORECAST_ADAPTER, ModelSpec

# The distributions of each extra. Their versions are part of the cache key.
EXTRA_DISTRIBUTIONS = {
    "chronos": ("chronos-forecasting", "torch", "transformers"),
    "statsforecast": ("statsforecast",),
    "dask": ("distributed",),
}
STATSFORECAST_MODULE = "statsforecast.models"
STATSFORECAST_LOCATIONS = ("statsforecast", STATSFORECAST_MODULE)


def require_extra(extra: str, required_by: str) -> None:
    """Raise `InputError` with the install command if a distribution of `extra` is missing."""
    if not all(any(metadata.distributions(name=name)) for name in EXTRA_DISTRIBUTIONS[extra]):
        raise InputError(
            f"{required_by} needs the extra '{extra}'. In the project directory, run: "
            f'pip install ".[{extra}]"'
        )


def load_statsforecast_spec(source: Any) -> ModelSpec | None:
    """Return the spec if `source` is `statsforecast:Name` or that class, and None otherwise."""
    if inspect.isclass(source):
        source = ModelSource.parse(f"{source.__module__}:{source.__name__}")
    if not isinstance(source, ModelSource) or source.location not in STATSFORECAST_LOCATIONS:
        return None
    require_extra("statsforecast", str(source))
    name, members = source.attribute, vars(import_module(STATSFORECAST_MODULE))
    model_classes = {
        key: value
        for key, value in members.items()
        if not key.startswith("_") and hasattr(value, "uses_exog")
    }
    if name not in model_classes:
        raise make_unknown_name_error("model", name, model_classes, "statsforecast")
    return ModelSpec(
        name=name,
        group="extra",
        summary=f"statsforecast's {name}, fitted to each series.",
        source=source.with_location(STATSFORECAST_MODULE),
        adapter=STATSFORECAST_ADAPTER,
        preprocessing=FULL_PREPROCESSING,
        relative_cost=2.0,
        extra="statsforecast",
        learns=hasattr(model_classes[name], "forward"),
        per_series=True,
        covariates=("future",) if model_classes[name].uses_exog else (),
    )


def get_checkpoint_files(model: ModelSpec) -> list[Path]:
    """Return the files of a pretrained model's checkpoint, downloading them if necessary."""
    checkpoint = str(model.settings.get("checkpoint", DEFAULT_CHECKPOINT))
    try:
        directory = resolve_checkpoint_directory(checkpoint)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download {checkpoint} from Hugging Face ({type(error).__name__}). Check the "
            "name and the connection, or set `checkpoint` to a directory, such as ./weights."
        ) from error
    for name in CHECKPOINT_FILES:
        if not (directory / name).is_file():
            raise InputError(f"The checkpoint {checkpoint} has no file {name}.")
    return [directory / name for name in CHECKPOINT_FILES]
