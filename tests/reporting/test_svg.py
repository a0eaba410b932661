import re
from xml.etree import ElementTree

import pytest

from benchmarks.reporting.figures.style import NARROW_WIDTH, create_axes, use_report_style
from benchmarks.reporting.figures.svg import CaptionedFigure


@pytest.fixture(scope="module")
def svg():
    with use_report_style():
        figure, (axes,) = create_axes(NARROW_WIDTH, 100)
        axes.plot([0, 1], [0, 1], marker="o")
        return CaptionedFigure(figure, "Title", "Caption").render_chart("chart").inline_svg


def test_svg_has_no_style_sheet_or_metadata(svg):
    root = ElementTree.fromstring(svg)
    assert root.findall(".//{*}style") == []
    assert root.findall(".//{*}metadata") == []


@pytest.mark.parametrize("pattern", [r'clip-path="url\(#(.*?)\)"', r'href="#(.*?)"'])
def test_svg_keeps_referenced_definitions_under_prefixed_ids(svg, pattern):
    definitions = ElementTree.fromstring(svg).findall(".//{*}defs/*")
    referenced_ids = set(re.findall(pattern, svg))
    assert referenced_ids
    assert referenced_ids <= {element.get("id") for element in definitions}
    assert all(element_id.startswith("chart-") for element_id in referenced_ids)
