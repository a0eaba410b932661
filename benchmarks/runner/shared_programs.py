"""Merge the plans of a network whose settings can share compiled programs into one job."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from benchmarks.runner.planning import ModelPlan
from forecasters.neural.settings import RUNTIME_SETTINGS


def merge_plans(plans: Sequence[ModelPlan]) -> list[ModelPlan]:
    """Return plans that run the same fits as `plans`, which differ only in one model's settings.

    The fits of a merged plan are numbered consecutively, not by seed.
    """
    if not plans[0].model.is_network:
        return list(plans)
    groups: dict[str, list[ModelPlan]] = {}
    for plan in plans:
        groups.setdefault(repr(_get_graph_settings(plan)), []).append(plan)
    return list(map(_merge_group, groups.values()))


def _get_graph_settings(plan: ModelPlan) -> list[tuple[str, Any]]:
    """Return the settings that always change the graph. Only some steps of `pipeline` do."""
    settings = plan.model.settings
    keys = sorted(settings.keys() - {*RUNTIME_SETTINGS, "pipeline"})
    return [("dropout", bool(settings.get("dropout"))), *((key, settings[key]) for key in keys)]


def _merge_group(plans: Sequence[ModelPlan]) -> ModelPlan:
    # A process keeps only its latest compiled programs, so equal pipelines run consecutively.
    plans = sorted(plans, key=lambda plan: repr(plan.model.settings.get("pipeline")))
    fits = (
        tuple(replace(fit, settings=plan.model.settings) for fit in shard_fits)
        for plan in plans
        for shard_fits in plan.fits.values()
    )
    return ModelPlan(plans[0].model, dict(enumerate(fits)))
