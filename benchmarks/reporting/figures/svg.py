"""Convert a Matplotlib figure to minified SVG, with a switchable layer for each model."""

import copy
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from benchmarks.formatting import escape_control_characters
from benchmarks.reporting.blocks import Chart, ModelOption
from benchmarks.reporting.figures.style import FONT_SIZE, FULL_WIDTH
from benchmarks.reporting.theme import THEME_COLORS

SVG_NAMESPACE = "http://www.w3.org/2000/svg"
FONT_FAMILY = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif"
LAYER_PREFIX = "layer-"
PIXELS_PER_POINT = 1.35
_CSS_VARIABLES = {color.light: f"var(--{name})" for name, color in THEME_COLORS.items()}
_THEME_COLOR = re.compile("|".join(_CSS_VARIABLES))
_EXCESS_DECIMALS = re.compile(r"(?<=\.\d)\d+")
_DEFAULT_FONT_RULE = re.compile(rf"font-family:[^;]*;?|font(-size)?: {FONT_SIZE}px[^;]*;?")


def format_layer_id(model_index: int) -> str:
    """Return the `gid` for an artist that is visible only while its model is selected."""
    return f"{LAYER_PREFIX}{model_index}"


@dataclass(frozen=True)
class CaptionedFigure:
    figure: Figure
    title: str
    caption: str
    model_options: Sequence[ModelOption] = ()  # the first is selected
    tooltips: Mapping[str, Sequence[str]] = field(default_factory=dict)  # gid → one per marker

    def render_chart(self, name: str) -> Chart:
        root = _render_svg(self.figure)
        for element in list(root.iter()):
            _minify_element(element, id_prefix=name)
            if element.tag == "g":
                self._annotate_group(element, element.attrib.pop("id", "").removeprefix(f"{name}-"))
        _flatten_groups(root)
        width, height = (float(size) for size in root.attrib["viewBox"].split()[2:])
        root.attrib = {
            "xmlns": SVG_NAMESPACE,
            "viewBox": f"0 0 {width:g} {height:g}",
            "width": f"{width * PIXELS_PER_POINT:.0f}",
            "role": "img",
            "aria-label": escape_control_characters(self.title),
            "font-family": FONT_FAMILY,
            "font-size": str(FONT_SIZE),
            "stroke-linejoin": "round",
        }
        # A file keeps the light colors and its opaque background, so it is legible on any page.
        standalone_root = copy.deepcopy(root)
        _remove_hidden_layers(standalone_root)
        _replace_colors_with_variables(root)
        return Chart(
            name=name,
            title=self.title,
            caption=self.caption,
            standalone_svg=ElementTree.tostring(standalone_root, encoding="unicode"),
            inline_svg=ElementTree.tostring(root, encoding="unicode"),
            model_options=tuple(self.model_options),
            is_full_width=width >= FULL_WIDTH,
        )

    def _annotate_group(self, group: Element, gid: str) -> None:
        """Mark `group` as a model's layer, or add tooltips to its markers, according to `gid`."""
        if gid.startswith(LAYER_PREFIX):
            group.set("data-layer", gid.removeprefix(LAYER_PREFIX))
            if gid != format_layer_id(self.model_options[0].model_index):
                group.set("display", "none")
        markers = group.iterfind(".//{*}use")
        for tooltip, marker in zip(self.tooltips.get(gid, ()), markers, strict=False):
            ElementTree.SubElement(marker, "title").text = escape_control_characters(tooltip)


def _render_svg(figure: Figure) -> Element:
    buffer = io.StringIO()
    FigureCanvasSVG(figure).print_svg(buffer, metadata={"Date": None})  # type: ignore[no-untyped-call]
    root = ElementTree.fromstring(buffer.getvalue())
    # An inline style sheet would apply to the whole page. Other <defs> hold the clip paths.
    for element in [*root.findall("{*}metadata"), *root.findall("{*}defs[{*}style]")]:
        root.remove(element)
    return root


def _minify_element(element: Element, id_prefix: str) -> None:
    element.tag, element.tail = _strip_namespace(element.tag), None
    if element.tag != "text":
        element.text = None
    element.attrib = {
        _strip_namespace(key): _minify_attribute(_strip_namespace(key), value, id_prefix)
        for key, value in element.attrib.items()
        if not value.startswith("rotate(-0 ")
    }


def _strip_namespace(name: str) -> str:
    return name.rpartition("}")[2]


def _minify_attribute(key: str, value: str, id_prefix: str) -> str:
    """Shorten `value`. Ids get `id_prefix`, to be unique among the charts of a page."""
    match key:
        case "d":
            return " ".join(_EXCESS_DECIMALS.sub("", value).replace("L", "").split())
        case "x" | "y" | "width" | "height":
            return _EXCESS_DECIMALS.sub("", value)
        case "style":
            return _DEFAULT_FONT_RULE.sub("", value).replace(": ", ":").replace("; ", ";").strip()
        case "id":
            return f"{id_prefix}-{value}"
        case "href" | "clip-path":
            return value.replace("#", f"#{id_prefix}-")
    return value


def _flatten_groups(parent: Element) -> None:
    """Replace every <g> that has no attributes with its children."""
    children: list[Element] = []
    for child in parent:
        _flatten_groups(child)
        children += list(child) if child.tag == "g" and not child.attrib else [child]
    parent[:] = children


def _replace_colors_with_variables(root: Element) -> None:
    for element in root.iterfind(".//*[@style]"):
        style = _THEME_COLOR.sub(lambda color: _CSS_VARIABLES[color[0]], element.attrib["style"])
        element.set("style", style)


def _remove_hidden_layers(root: Element) -> None:
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.get("display") != "none"]
