from dataclasses import dataclass
from typing import get_args

import pytest

from benchmarks.reporting.blocks import (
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
    Paragraph,
    Section,
    Summary,
    Table,
)
from benchmarks.reporting.renderers.html import render_html
from benchmarks.reporting.renderers.markdown import render_markdown

MARKER = "marker text"
EXAMPLE_BLOCKS = {
    ComparisonPicker: ComparisonPicker((), (), MARKER),
    Summary: Summary("Headline", (MARKER,)),
    Table: Table((Column("Title", (Cell(MARKER),), "text"),)),
    ChartGroup: ChartGroup((Chart("name", "Title", MARKER, "<svg/>", "<svg/>"),)),
    Heading: Heading(MARKER),
    Paragraph: Paragraph(MARKER),
    BulletList: BulletList((MARKER,)),
    CodeBlock: CodeBlock(MARKER),
    CollapsibleSection: CollapsibleSection("Title", (Paragraph(MARKER),)),
}


@dataclass(frozen=True)
class UnknownBlock:
    text: str


def make_document(block):
    return Document("Title", "Subtitle", Summary("Headline"), (Section("Section", (block,)),), ())


@pytest.mark.parametrize("render", [render_html, render_markdown])
@pytest.mark.parametrize("block_type", get_args(Block.__value__))
def test_renderer_outputs_every_block_type(render, block_type):
    assert render(make_document(EXAMPLE_BLOCKS[block_type])).count(MARKER) == 1


@pytest.mark.parametrize(
    ("render", "error_type"), [(render_html, TypeError), (render_markdown, AssertionError)]
)
def test_renderer_rejects_unknown_block_type(render, error_type):
    with pytest.raises(error_type, match="UnknownBlock"):
        render(make_document(UnknownBlock(MARKER)))


def test_html_escapes_nested_blocks_exactly_once():
    html = render_html(make_document(CollapsibleSection("Title", (Paragraph("a < b"),))))
    assert "<p>a &lt; b</p>" in html
