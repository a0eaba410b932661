"""Identify the models that several runs share, and rename different models that share a name."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from benchmarks.experiment.merging.inputs import InputRun, are_close, make_unique_name
from benchmarks.experiment.merging.metrics import ExcludedMetrics
from benchmarks.formatting import format_list
from benchmarks.reporting.path_stripping import strip_directories
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.manifest import ModelRecord
from benchmarks.store.schema import STATUS_COLUMNS, WINDOWS_FILE
from benchmarks.store.tuning_record import TuningRecord
from forecasters.registry import REFERENCE_MODELS

POINT_METRICS = [name for name, metric in METRICS.items() if not metric.uses_quantiles]
PER_TASK_FIELDS = ("fits", "parameter_counts", "step_limit_counts")


@dataclass(frozen=True, eq=False)
class RunModel:
    """A model as one input has it."""

    run: InputRun
    record: ModelRecord
    excluded_metrics: ExcludedMetrics

    @property
    def original_name(self) -> str:
        return self.record.original_name or self.record.name

    @property
    def source_names(self) -> list[str]:
        return [self.run.sources[name].name for name in self.record.runs or self.run.sources]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Indexed by task and seed, with 0 for the excluded metrics."""
        scores = self.run.scores[self.run.scores["model"] == self.record.name].copy()
        if not self.record.stochastic:
            scores["seed"] = 0  # its only fit is stored under the run's first seed
        for task, metrics in self.excluded_metrics.items():
            if metrics:
                scores.loc[scores["task"] == task, list(metrics)] = 0.0
        return scores.set_index(["task", "seed"]).sort_index()

    @cached_property
    def tuning(self) -> list[TuningRecord]:
        """The searches on the common tasks, under the merged task names."""
        task_names = self.run.task_names
        return [
            record.model_copy(update={"task": task_names[record.task]})
            for record in self.run.manifest.tuning
            if record.model == self.record.name and record.task in task_names
        ]

    @cached_property
    def definition(self) -> tuple[Any, ...]:
        record = self.record
        names = {
            model.name: model.original_name or model.name for model in self.run.manifest.models
        }
        # A plug-in's directory differs between machines.
        settings = strip_directories(json.dumps(record.settings, sort_keys=True))
        members = sorted(names[member] for member in record.members)
        searches = {item.task: (item.trial_count, item.search_space) for item in self.tuning}
        return record.group, record.ranked, settings, members, record.combine, searches

    def includes(self, other: RunModel) -> bool:
        """Return whether this model has every fit of `other`, with the same scores."""
        has_all_fits = other.scores.index.isin(self.scores.index).all()
        return bool(has_all_fits) and self._agrees_on_shared_fits(other, list(METRICS))

    def is_same_model(self, other: RunModel) -> bool:
        if self.definition != other.definition:
            return False
        if self.record.group == "baselines":  # their seeds and intervals may differ
            return self._agrees_on_shared_fits(other, POINT_METRICS)
        return self.includes(other) or other.includes(self)

    def _agrees_on_shared_fits(self, other: RunModel, metrics: list[str]) -> bool:
        scores, other_scores = self.scores.align(other.scores, join="inner", axis=0)
        has_same_statuses = scores[list(STATUS_COLUMNS)].equals(other_scores[list(STATUS_COLUMNS)])
        return has_same_statuses and are_close(scores[metrics], other_scores[metrics])


@dataclass(frozen=True)
class MergedModels:
    copies: Mapping[str, Sequence[RunModel]]  # by merged name; the first supplies the rows

    def get_names(self, run: InputRun) -> dict[str, str]:
        """Return the merged name of every model of `run`, by its name in `run`."""
        return {
            copy.record.name: name
            for name, copies in self.copies.items()
            for copy in copies
            if copy.run is run
        }

    def get_supplied_names(self, run: InputRun) -> dict[str, str]:
        """Return the entries of `get_names` whose rows are taken from `run`."""
        return {
            copies[0].record.name: name
            for name, copies in self.copies.items()
            if copies[0].run is run
        }

    def iter_records(self) -> Iterator[ModelRecord]:
        for name, copies in self.copies.items():
            model = copies[0]
            model_names, task_names = self.get_names(model.run), model.run.task_names
            update: dict[str, Any] = {
                "name": name,
                "original_name": None if name == model.original_name else model.original_name,
                "runs": tuple(dict.fromkeys(run for copy in copies for run in copy.source_names)),
                "members": tuple(model_names[member] for member in model.record.members),
            }
            for field in PER_TASK_FIELDS:
                values = getattr(model.record, field)
                update[field] = {
                    new: values[old] for old, new in task_names.items() if old in values
                }
            yield model.record.model_copy(update=update)

    def iter_tuning_records(self) -> Iterator[TuningRecord]:
        for name, copies in self.copies.items():
            yield from (record.model_copy(update={"model": name}) for record in copies[0].tuning)

    def describe_omitted_copies(self) -> Iterator[str]:
        """Yield a note on the baselines whose omitted copies have other seeds or intervals."""
        names_by_source = defaultdict(list)
        for name, (model, *others) in self.copies.items():
            if not all(map(model.includes, others)):
                names_by_source[model.source_names[0]].append(name)
        for source, names in names_by_source.items():
            yield (
                f"Baselines taken from {source}, although another run has them with other seeds or "
                f"prediction intervals: {format_list(names)}."
            )


def merge_models(runs: Sequence[InputRun], excluded_metrics: ExcludedMetrics) -> MergedModels:
    variants_by_name: dict[str, list[list[RunModel]]] = defaultdict(list)
    for run in runs:
        for record in run.manifest.models:
            model = RunModel(run, record, excluded_metrics)
            _add_model(variants_by_name[model.original_name], model)
    merged: dict[str, list[RunModel]] = {}
    for name, variants in variants_by_name.items():
        for index, copies in enumerate(variants):
            # The analysis finds the reference models by name.
            if len(variants) == 1 or (index == 0 and name in REFERENCE_MODELS):
                merged[name] = copies
            else:
                qualified_name = f"{name}@{copies[0].source_names[0]}"
                merged[make_unique_name(qualified_name, {*merged, *variants_by_name})] = copies
    return MergedModels(merged)


def _add_model(variants: list[list[RunModel]], model: RunModel) -> None:
    """Add `model` to the variant that it is a copy of, and put the most complete copy first."""
    for copies in variants:
        if copies[0].is_same_model(model):
            copies.append(model)
            copies.sort(key=_measure_completeness, reverse=True)
            return
    variants.append([model])


def _measure_completeness(model: RunModel) -> tuple[int, bool]:
    return len(model.scores), model.run.directory.has_file(WINDOWS_FILE)
