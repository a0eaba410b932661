"""The report section on hyperparameter search: gains, selected settings and unequal budgets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from benchmarks.formatting import format_count, format_list
from benchmarks.reporting.blocks import Block, BulletList, Cell, Column, Paragraph, Section, Table
from benchmarks.reporting.labels import EXTERNAL_GROUP
from benchmarks.reporting.notes import format_setting
from benchmarks.reporting.number_format import format_duration, format_percent
from benchmarks.reporting.path_stripping import strip_directories
from benchmarks.reporting.tables import make_name_column, make_score_column, make_text_column
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.manifest import Manifest, SourceRun
from benchmarks.store.tuning_record import TuningRecord


def build_tuning_section(manifest: Manifest) -> Section:
    blocks: list[Block] = [Paragraph(describe_tuning(manifest))]
    if notes := tuple(describe_unequal_budgets(manifest)):
        blocks += [Paragraph("Unequal budgets:"), BulletList(notes)]
    for task in manifest.tasks:
        # The runs of a merge can have scored their trials differently.
        records_by_protocol = defaultdict(list)
        for record in manifest.tuning:
            if record.task == task.name:
                metric = manifest.get_tuning_metric(record.model)
                records_by_protocol[metric, record.origin_count].append(record)
        for (metric, _), records in records_by_protocol.items():
            blocks += [Paragraph(f"Task {task.name}:"), _build_task_table(records, metric)]
    return Section("Tuning", tuple(blocks))


def describe_tuning(manifest: Manifest) -> str:
    protocols = {(source.trials, source.metric) for source in manifest.sources}
    if protocols - {(manifest.trials, manifest.metric)}:
        budgets = format_list(map(_describe_budget, manifest.sources), len(manifest.sources))
        is_equal = len({source.trials for source in manifest.sources}) == 1
        return (
            f"The runs had {'equal' if is_equal else 'unequal'} budgets per tunable model and "
            f"task: {budgets}. Trials are scored on validation windows before the first origin."
        )
    return (
        f"Each tunable model had a budget of {format_count(manifest.trials, 'trial')} per task, "
        f"scored by {METRICS[manifest.metric].label} on validation windows before the first "
        "origin. The settings of its best trial then ran on the test windows."
    )


def _describe_budget(source: SourceRun) -> str:
    metric = f" scored by {METRICS[source.metric].label}" if source.trials else ""
    return f"{format_count(source.trials, 'trial')}{metric} in {source.name}"


def describe_unequal_budgets(manifest: Manifest) -> Iterator[str]:
    """Yield a sentence for each way in which ranked models had fewer trials than the budget."""
    studies = {(record.model, record.task): record for record in manifest.tuning}
    # sentence → model → tasks
    affected: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for model in manifest.models:
        if model.members or not model.ranked:
            continue
        budget = manifest.get_trial_budget(model)
        for task in manifest.tasks:
            if record := studies.get((model.name, task.name)):
                causes = list(_describe_shortfalls(record, budget))
                if budget < manifest.trials:
                    causes.insert(
                        0, f"a budget of {budget:,} instead of {manifest.trials:,} trials."
                    )
            elif model.group == EXTERNAL_GROUP:
                causes = ["external forecasts, whose budget is unknown."]
            elif not budget:
                causes = ["not tuned, because the run had no --trials."]
            else:
                causes = ["not tuned, for lack of a search space."]
            for cause in causes:
                affected[cause][model.name].append(task.name)
    for cause, tasks_by_model in affected.items():
        labels = (
            name if len(tasks) == len(manifest.tasks) else f"{name} (on {format_list(tasks)})"
            for name, tasks in tasks_by_model.items()
        )
        yield f"{format_list(labels, max_count=40)}: {cause}"


def _describe_shortfalls(record: TuningRecord, budget: int) -> Iterator[str]:
    if record.trial_count < budget:
        count = format_count(record.trial_count, "trial")
        yield f"only {count} of {budget:,}, which exhausted the search space."
    if record.failed_count:
        reason = strip_directories(record.failure_reason or "")
        yield f"{record.failed_count:,} of {record.trial_count:,} trials failed. First: {reason}"
    elif record.selected_score is None:
        yield "not tuned, because the metric is undefined on the validation windows."


def _build_task_table(records: Sequence[TuningRecord], metric: str) -> Table:
    definition = METRICS[metric]
    # None becomes NaN.
    initial = np.array([record.initial_score for record in records], float)
    selected = np.array([record.selected_score for record in records], float)
    with np.errstate(divide="ignore", invalid="ignore"):
        gains = 1 - definition.to_error(selected) / definition.to_error(initial)
    gain_cells = tuple(Cell(format_percent(gain), gain) for gain in gains)
    counts = [record.trial_count - record.failed_count for record in records]
    time_cells = tuple(Cell(format_duration(record.seconds), record.seconds) for record in records)
    columns = (
        make_name_column("Model", (record.model for record in records)),
        Column("Successful trials", tuple(Cell(f"{count:,}", count) for count in counts)),
        make_score_column("Untuned", metric, initial.tolist()),
        make_score_column("Tuned", metric, selected.tolist()),
        Column("Gain", gain_cells, higher_is_better=True),
        Column("Their total time", time_cells),
        make_text_column("Selected settings", map(_describe_selection, records), wrap=True),
    )
    error_label = f"1 − {definition.label}" if definition.is_skill_score else definition.label
    caption = (
        f"{definition.label} at "
        f"{format_count(records[0].origin_count, 'validation origin')}, with one seed. Gain is the "
        f"reduction in {error_label}. It is optimistic, because the same windows selected the "
        "settings."
    )
    return Table(columns, caption)


def _describe_selection(record: TuningRecord) -> str:
    return ", ".join(_iter_settings(record.selected_settings)) or "its own (trial 0)"


def _iter_settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict) and value:
            yield from _iter_settings(value, f"{prefix}{key}.")
        else:
            yield format_setting(f"{prefix}{key}", value)
