"""Render a report as one self-contained HTML file, and a leaderboard for a notebook."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from benchmarks.formatting import escape_control_characters
from benchmarks.reporting.blocks import (
    INDEX_INTRODUCTION,
    INDEX_TITLE,
    Block,
    BulletList,
    ChartGroup,
    CodeBlock,
    CollapsibleSection,
    ComparisonPicker,
    Document,
    Heading,
    IndexEntry,
    Paragraph,
    Summary,
    Table,
)
from benchmarks.reporting.figures.style import PHONE_FONT_SIZE
from benchmarks.reporting.theme import THEME_COLORS
from benchmarks.store.schema import HTML_FILE

# The macro in templates/blocks.html that renders each block type.
BLOCK_MACROS: dict[type[Block], str] = {
    Summary: "render_summary",
    Table: "render_table",
    ChartGroup: "render_chart_group",
    Heading: "render_heading",
    Paragraph: "render_paragraph",
    BulletList: "render_bullet_list",
    CodeBlock: "render_code_block",
    CollapsibleSection: "render_collapsible_section",
    ComparisonPicker: "render_comparison_picker",
}


def render_html(document: Document) -> str:
    return (
        _get_environment().get_template("page.html").render(title=document.title, document=document)
    )


def render_html_index(entries: Sequence[IndexEntry]) -> str:
    template = _get_environment().get_template("index.html")
    return template.render(
        title=INDEX_TITLE, introduction=INDEX_INTRODUCTION, entries=entries, report_file=HTML_FILE
    )


def render_notebook(summary: Summary, table: Table) -> str:
    return "".join([_render_block(summary), _render_block(table)])


def _render_block(block: Block) -> str:
    if type(block) not in BLOCK_MACROS:
        raise TypeError(f"BLOCK_MACROS has no macro for the block type {type(block).__name__}.")
    macros = _get_environment().get_template("blocks.html").module
    markup: str = getattr(macros, BLOCK_MACROS[type(block)])(block)
    return markup


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("benchmarks.reporting.renderers"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"colors": THEME_COLORS, "phone_font_size": PHONE_FONT_SIZE}
    environment.filters |= {
        "asdict": asdict,
        "escape_controls": escape_control_characters,
        "render_block": _render_block,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.tests["finite"] = math.isfinite
    return environment
