"""Assemble the sections of a report, independently of its output format."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL
from benchmarks.formatting import format_count
from benchmarks.reporting import notes
from benchmarks.reporting.baseline import select_baseline
from benchmarks.reporting.blocks import (
    Block,
    BulletList,
    CollapsibleSection,
    Document,
    Paragraph,
    Section,
    Table,
)
from benchmarks.reporting.comparison import build_comparison_picker
from benchmarks.reporting.ensemble_weights import iter_weight_sections
from benchmarks.reporting.figures.context import FigureContext
from benchmarks.reporting.figures.registry import build_charts
from benchmarks.reporting.labels import format_group_label, format_metric_label
from benchmarks.reporting.paper_tables import iter_paper_blocks
from benchmarks.reporting.path_stripping import strip_directories
from benchmarks.reporting.provenance import build_reproduction_section, describe_merge
from benchmarks.reporting.summary import build_summary
from benchmarks.reporting.tables import RankingTables, make_name_column, make_text_column
from benchmarks.reporting.tuning import build_tuning_section
from benchmarks.reporting.worst_series import iter_worst_series_blocks
from benchmarks.store.manifest import Manifest, TaskRecord
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import MAX_TASKS_WITH_FIGURES, TARGET_SCORES_FILE


def build_report(
    run_directory: RunDirectory, leaderboard: Leaderboard, series_scores: pd.DataFrame
) -> Document:
    manifest = run_directory.manifest
    sections, ranking_names = [], [task.name for task in manifest.tasks]
    if leaderboard.primary_task == OVERALL:
        ranking_names.insert(0, OVERALL)
        sections.append(Section("Overall", tuple(_iter_overall_blocks(run_directory, leaderboard))))
    for task_number, task in enumerate(manifest.tasks, start=1):
        blocks = _iter_task_blocks(run_directory, leaderboard, series_scores, task, task_number)
        sections.append(Section(task.name, tuple(blocks)))
    sections.insert(1, Section("Compare two models", (build_comparison_picker(leaderboard),)))
    paper_blocks = tuple(iter_paper_blocks(leaderboard))
    if leaderboard.primary_task == OVERALL and (manifest.task_groups or manifest.published):
        sections.insert(1, Section("Scores by task", paper_blocks))
    if failures := tuple(notes.describe_failures(run_directory.scores)):
        sections.insert(1, Section("Failures and skips", (BulletList(failures),)))
    if manifest.sources:
        sections.insert(1, Section("Merged runs", (BulletList(tuple(describe_merge(manifest))),)))
    if manifest.trials:
        sections.append(build_tuning_section(manifest))
    sections += [
        _build_models_section(manifest),
        Section("Methods", (BulletList(notes.METHODOLOGY_NOTES),)),
        build_reproduction_section(manifest),
    ]
    return Document(
        title=manifest.name,
        subtitle=_format_subtitle(manifest, leaderboard),
        summary=build_summary(leaderboard, leaderboard.primary_task),
        sections=tuple(sections),
        leaderboard_tables=tuple(
            RankingTables(leaderboard, name).build_latex_table() for name in ranking_names
        ),
        paper_tables=tuple(block for block in paper_blocks if isinstance(block, Table)),
    )


def _format_subtitle(manifest: Manifest, leaderboard: Leaderboard) -> str:
    parts = [
        format_count(len(manifest.models), "model"),
        format_count(len(manifest.tasks), "task"),
        format_count(len(manifest.sources), "run")
        if manifest.sources
        else format_count(len(manifest.seeds), "seed"),
        f"ranked by {format_metric_label(leaderboard.rankings[leaderboard.primary_task])}",
        manifest.created[: len("YYYY-MM-DD")],
    ]
    return " · ".join(parts)


def _iter_overall_blocks(run_directory: RunDirectory, leaderboard: Leaderboard) -> Iterator[Block]:
    tables = RankingTables(leaderboard, OVERALL)
    yield tables.build_full_table()
    if tables.ranking.best_index is not None:
        yield build_charts(FigureContext(run_directory, leaderboard), prefix=OVERALL)
    yield CollapsibleSection("By task", (tables.build_by_task_table(),))
    yield CollapsibleSection("All metrics", (tables.build_all_metrics_table(),))


def _iter_task_blocks(
    run_directory: RunDirectory,
    leaderboard: Leaderboard,
    series_scores: pd.DataFrame,
    task: TaskRecord,
    task_number: int,
) -> Iterator[Block]:
    manifest, tables = run_directory.manifest, RankingTables(leaderboard, task.name)
    yield Paragraph(notes.describe_task(task))
    if leaderboard.primary_task == OVERALL:
        yield build_summary(leaderboard, task.name)
    yield tables.build_full_table()
    yield _build_task_notes(manifest, leaderboard, task)
    if task_number > MAX_TASKS_WITH_FIGURES:
        yield Paragraph(
            f"Only the first {MAX_TASKS_WITH_FIGURES} tasks have figures and worst series."
        )
    elif tables.ranking.best_index is not None:
        context = FigureContext(run_directory, leaderboard, task)
        yield build_charts(context, prefix=f"task{task_number}")
        if units := context.sampling_units:
            baseline = select_baseline(leaderboard, task.name)
            yield from iter_worst_series_blocks(
                series_scores, tables.ranking, units.windows, baseline
            )
    yield CollapsibleSection("All metrics", (tables.build_all_metrics_table(),))
    if len(task.targets) > 1 and run_directory.has_file(TARGET_SCORES_FILE):
        table = tables.build_by_target_table(run_directory.target_scores, task.targets)
        yield CollapsibleSection("By target", (table,))
    yield from iter_weight_sections(run_directory, task)
    fits = {
        model.name: model.fits[task.name] for model in manifest.models if task.name in model.fits
    }
    if fits:
        descriptions = map(strip_directories, fits.values())
        columns = (
            make_name_column("Model", fits),
            make_text_column("Fit with the first seed", descriptions, wrap=True),
        )
        yield CollapsibleSection("Fitted models", (Table(columns),))


def _build_task_notes(manifest: Manifest, leaderboard: Leaderboard, task: TaskRecord) -> BulletList:
    items = [*notes.describe_assumptions(task), *notes.describe_covariate_use(task, manifest)]
    if units := leaderboard.sampling_units[task.name]:
        ranking = leaderboard.rankings[task.name]
        sample_size = ranking.estimates[ranking.metric].sample_size
        items.append(notes.describe_sampling_units(task, units, sample_size))
    return BulletList(tuple(items))


def _build_models_section(manifest: Manifest) -> Section:
    models = manifest.models
    columns = [
        make_name_column("Model", (model.name for model in models)),
        make_text_column("Group", (format_group_label(model.group) for model in models)),
        make_text_column("Description", map(notes.describe_model, models), wrap=True),
    ]
    if manifest.sources:
        columns.insert(1, make_text_column("Run", (model.runs[0] for model in models)))
    refit_policy = Paragraph(notes.describe_refit_policy(manifest))
    return Section("Models", (refit_policy, Table(tuple(columns))))
