"""The models that others are compared with."""

from collections.abc import Collection
from dataclasses import dataclass

from benchmarks.errors import make_unknown_name_error
from forecasters.model_source import ModelSource
from forecasters.registry import PIPELINE_CONTROL, REFERENCE_MODELS


@dataclass(frozen=True)
class ReferenceModel:
    name: str
    label: str  # in reports

    @property
    def column(self) -> str:
        """The leaderboard column that says whether the best model beats this one."""
        return f"beats_{self.name}"


NAIVE, SEASONAL_NAIVE = REFERENCE_MODELS  # part of every run
# The best model is tested against each of these that a run includes.
OPTIONAL_REFERENCE_MODELS = (ReferenceModel("sarima", "SARIMA"),)
LINEAR = "linear"
# The summary gives the best network's gap to each of these that a run includes.
NETWORK_REFERENCE_MODELS = (PIPELINE_CONTROL, LINEAR, "sarima")


def find_reference_name(reference: str, model_names: Collection[str]) -> str:
    """Return the one of `model_names` that `reference`, a name or `file.py:name`, refers to."""
    for name in (reference, ModelSource.parse(reference).attribute):
        if name in model_names:
            return name
    raise make_unknown_name_error("--reference", reference, model_names, "the run's models")
