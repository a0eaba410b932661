"""Render a run's leaderboard and summary as plain text, 80 columns wide."""

from collections.abc import Iterable

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from benchmarks.analysis.leaderboard import Leaderboard
from benchmarks.analysis.ranking import OVERALL
from benchmarks.formatting import escape_control_characters
from benchmarks.reporting.blocks import Column, Table
from benchmarks.reporting.notes import describe_assumptions, describe_failures
from benchmarks.reporting.paper_tables import iter_summary_tables
from benchmarks.reporting.provenance import describe_cache_use, describe_merge
from benchmarks.reporting.summary import build_summary
from benchmarks.reporting.tables import RankingTables
from benchmarks.reporting.truncation import truncate_middle
from benchmarks.reporting.tuning import describe_tuning, describe_unequal_budgets
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import SCORES_FILE

LINE_WIDTH = 80
MAX_NAME_WIDTH = 24
MAX_LISTED_FAILURES = 20


def render_terminal(run_directory: RunDirectory, leaderboard: Leaderboard) -> str:
    manifest = run_directory.manifest
    table = RankingTables(leaderboard, leaderboard.primary_task).build_compact_table()
    summary = build_summary(leaderboard, leaderboard.primary_task)
    paragraphs = [
        [*_render_table(table), *_wrap_text(table.caption)],
        [
            *_wrap_text(summary.headline),
            *_wrap_text(summary.note),
            *_render_bullet_list(summary.points),
        ],
    ]
    if leaderboard.primary_task == OVERALL:
        headlines = (
            f"{task.name}: {build_summary(leaderboard, task.name).headline}"
            for task in manifest.tasks
        )
        paragraphs.append(["By task:", *_render_bullet_list(headlines)])
        paragraphs += [
            [*_render_table(group_table), *_wrap_text(group_table.caption)]
            for group_table in iter_summary_tables(leaderboard)
        ]
    if failures := list(describe_failures(run_directory.scores)):
        if (omitted_count := len(failures) - MAX_LISTED_FAILURES) > 0:
            failures[MAX_LISTED_FAILURES:] = [f"{omitted_count} more: see {SCORES_FILE}."]
        paragraphs.append(["Failed or skipped:", *_render_bullet_list(failures)])
    if manifest.trials:
        budget_notes = _render_bullet_list(describe_unequal_budgets(manifest))
        paragraphs.append([*_wrap_text(describe_tuning(manifest)), *budget_notes])
    data_notes = [
        f"{task.name}: {assumptions}"
        for task in manifest.tasks
        if (assumptions := " ".join(describe_assumptions(task)))
    ]
    if data_notes:
        paragraphs.append(["The data:", *_render_bullet_list(data_notes)])
    if manifest.sources:
        paragraphs.append(["The runs:", *_render_bullet_list(describe_merge(manifest))])
    else:
        paragraphs.append([describe_cache_use(manifest)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def _wrap_text(text: str, prefix: str = "") -> list[str]:
    """Wrap `text` with a hanging indent. Unlike `textwrap`, count a wide character as two cells."""
    if not text:
        return []
    first_line, *other_lines = Text(escape_control_characters(text)).wrap(
        Console(), LINE_WIDTH - len(prefix)
    )
    indent = " " * len(prefix)
    lines = [f"{prefix}{first_line}", *(f"{indent}{line}" for line in other_lines)]
    return [line.rstrip() for line in lines]


def _render_bullet_list(items: Iterable[str]) -> list[str]:
    return [line for item in items for line in _wrap_text(item, prefix="- ")]


def _render_table(table: Table) -> list[str]:
    """Drop the last columns until the table fits; `rich.table` would wrap or crop the numbers."""
    columns = [_render_column(column) for column in table.columns]
    while (width := cell_len(" ".join(column[0] for column in columns))) > LINE_WIDTH:
        columns.pop()
    separator = "  " if width + len(columns) - 1 <= LINE_WIDTH else " "
    lines = (separator.join(row).rstrip() for row in zip(*columns, strict=True))
    return [line for line in lines if line]


def _render_column(column: Column) -> list[str]:
    """Return two header lines and one line per cell, all padded to the same width."""
    stds = [f" ±{cell.std}" if cell.std else "" for cell in column.cells]
    std_width = max(map(len, stds))
    texts = [cell.text + std.ljust(std_width) for cell, std in zip(column.cells, stds, strict=True)]
    if column.kind == "name":
        texts = [truncate_middle(text, MAX_NAME_WIDTH) for text in texts]
    if len(column.title) <= max(map(len, texts)):
        lines = ["", column.title, *texts]
    else:
        leading_words, _, last_word = column.title.rpartition(" ")
        lines = [leading_words, last_word, *texts]
    width = max(map(cell_len, lines))
    if column.kind == "name":
        return [set_cell_size(line, min(width, MAX_NAME_WIDTH)) for line in lines]
    return [line.rjust(width) for line in lines]
