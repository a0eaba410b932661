"""Render a report as GitHub Flavored Markdown."""

import re
from collections.abc import Iterable, Iterator
from typing import assert_never

from benchmarks.formatting import escape_control_characters
from benchmarks.reporting.blocks import (
    INDEX_INTRODUCTION,
    INDEX_TITLE,
    Block,
    BulletList,
    Cell,
    Chart,
    ChartGroup,
    CodeBlock,
    CollapsibleSection,
    Column,
    ComparisonPicker,
    Document,
    Heading,
    IndexEntry,
    Paragraph,
    RowStyle,
    Summary,
    Table,
)
from benchmarks.store.schema import FIGURES_DIRECTORY, MARKDOWN_FILE

# Inline markup, the characters that trigger autolinks, and a leading list or heading marker.
_SPECIAL_CHARACTER = re.compile(r"[\\`*_\[\]<>|&$~#@]|:(?=\S)|(?<=www)\.|^[-+=](?![\d.])")
_ORDERED_LIST_MARKER = re.compile(r"^(\d+)([.)])(?= )")
_HEADER = re.compile(r"# .*\n\n(.*)\n\n\*\*(.*)\*\*\n")
_EMPHASIS_FORMATS = {"best": "**{}**", "second": "<ins>{}</ins>", "": "{}"}  # GitHub removes <u>


def escape_markdown(text: str) -> str:
    escaped = _SPECIAL_CHARACTER.sub(r"\\\g<0>", escape_control_characters(text).strip())
    return _ORDERED_LIST_MARKER.sub(r"\1\\\2", escaped)


def render_markdown(document: Document) -> str:
    parts = [
        f"# Forecast benchmark: {escape_markdown(document.title)}",
        escape_markdown(document.subtitle),
        *_render_blocks([document.summary]),
    ]
    for section in document.sections:
        parts += [f"## {escape_markdown(section.title)}", *_render_blocks(section.blocks)]
    return "\n\n".join(filter(None, parts)) + "\n"


def parse_markdown_header(text: str) -> tuple[str, str]:
    """Return the subtitle and the headline that `render_markdown` wrote, or else empty strings."""
    if not (match := _HEADER.match(text)):
        return "", ""
    subtitle, headline = (re.sub(r"\\(.)", r"\1", part) for part in match.groups())
    return subtitle, headline


def render_markdown_index(entries: Iterable[IndexEntry]) -> str:
    parts = [f"# {INDEX_TITLE}", INDEX_INTRODUCTION]
    for entry in entries:
        parts.append(f"## [{escape_markdown(entry.name)}]({entry.url}/{MARKDOWN_FILE})")
        parts.append(escape_markdown(entry.description))
        if entry.headline:
            parts += _render_blocks([Summary(entry.headline, note=entry.subtitle)])
    return "\n\n".join(filter(None, parts)) + "\n"


def render_markdown_tables(tables: Iterable[Table]) -> str:
    return "\n\n".join(_render_blocks(tables)) + "\n"


def render_table(table: Table) -> str:
    rows = [
        [escape_markdown(column.full_title) for column in table.columns],
        ["--:" if column.kind == "number" else ":--" for column in table.columns],
    ]
    for style, cells in table.rows[: table.static_row_count]:
        rows.append([_render_cell(column, cell, style) for column, cell in cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def render_bullet_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {escape_markdown(item)}" for item in items)


def _render_cell(column: Column, cell: Cell, row_style: RowStyle) -> str:
    text = escape_markdown(cell.text_with_std)
    if column.kind == "number":
        return _EMPHASIS_FORMATS[cell.emphasis].format(text.replace(" ", "\N{NO-BREAK SPACE}"))
    if row_style == "published" and column.kind == "name":
        return f"*{text}*"
    return f"**{text}**" if row_style == "best" and column.kind == "name" else text


def _render_blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Summary(headline, points, note):
                yield f"**{escape_markdown(headline)}**"
                yield escape_markdown(note)
                yield render_bullet_list(points)
            case Table():
                yield render_table(block)
                yield escape_markdown(block.caption)
            case ChartGroup(charts):
                yield from map(_render_chart, charts)
            case Heading(text):
                yield f"### {escape_markdown(text)}"
            case Paragraph(text) | ComparisonPicker(note=text):
                yield escape_markdown(text)
            case BulletList(items):
                yield render_bullet_list(items)
            case CodeBlock(text):
                yield f"~~~sh\n{escape_control_characters(text)}\n~~~"
            case CollapsibleSection(title, children):
                yield f"<details><summary>{title}</summary>"
                yield from _render_blocks(children)
                yield "</details>"
            case _:
                assert_never(block)


def _render_chart(chart: Chart) -> str:
    heading = chart.title
    if chart.model_options:
        heading += f": {chart.model_options[0].name}"
    image = f"![{chart.title}]({FIGURES_DIRECTORY}/{chart.name}.svg)"
    return f"### {escape_markdown(heading)}\n\n{image}\n\n{escape_markdown(chart.caption)}"
