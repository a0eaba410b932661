"""The colors and layout of all figures. Margins are fixed in points to avoid a layout pass."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import IdentityTransform

from benchmarks.analysis.ranking import ModelRanking
from benchmarks.data.time_index import format_iso_times
from benchmarks.reporting.labels import EXTERNAL_GROUP, format_group_label, format_metric_label
from benchmarks.reporting.theme import THEME_COLORS
from benchmarks.reporting.truncation import abbreviate_name
from benchmarks.scoring.metrics import METRICS
from forecasters.interface import TimeArray

POINTS_PER_INCH = 72
NARROW_WIDTH, FULL_WIDTH = 300, 680  # points; a narrow figure has 11 px text on a 390 px screen
FONT_SIZE = 9
PHONE_FONT_SIZE = FONT_SIZE * FULL_WIDTH / NARROW_WIDTH  # of a full-width figure, set by page.css
DIGIT_WIDTH_EM = 0.64  # in DejaVu Sans, the widest of the usual fonts
CHARACTER_WIDTH = 5.2  # the mean, in points
MAX_LABEL_WIDTH, LEGEND_LABEL_WIDTH = 24, 20  # characters
SINGLE_STEP_INTERVAL_WIDTH = 8  # points: the area of a single step has zero width

TEXT_COLOR, SECONDARY_COLOR, BORDER_COLOR, GRID_COLOR = (
    THEME_COLORS[name].light for name in ("text", "secondary", "axis", "grid")
)
BLUE, ORANGE, GREEN, PURPLE, YELLOW, BROWN, GREY = (
    THEME_COLORS[name].light
    for name in ("blue", "orange", "green", "purple", "yellow", "brown", "grey")
)
# One (color, line style) per model, where a figure shows several at once.
MODEL_STYLES = ((BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PURPLE, ":"))


class GroupStyle(NamedTuple):
    color: str
    marker: str


# The markers differ too, for readers who are color-blind.
GROUP_STYLES = {
    "baselines": GroupStyle(GREY, "s"),
    "statistical": GroupStyle(ORANGE, "D"),
    "neural": GroupStyle(BLUE, "o"),
    "extra": GroupStyle(TEXT_COLOR, "X"),
    "trees": GroupStyle(BROWN, "p"),
    "ensemble": GroupStyle(GREEN, "P"),
    "plug-in": GroupStyle(PURPLE, "^"),
    EXTERNAL_GROUP: GroupStyle(YELLOW, "v"),
}
RC_PARAMS = {
    "font.size": FONT_SIZE,
    "text.color": TEXT_COLOR,
    "text.parse_math": False,  # a name may contain dollar signs
    "axes.edgecolor": BORDER_COLOR,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": GRID_COLOR,
    "xtick.labelcolor": SECONDARY_COLOR,
    "ytick.labelcolor": SECONDARY_COLOR,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.pad": 1,
    "ytick.major.pad": 1,
    "lines.linewidth": 1.2,
    "lines.markersize": 5,
    "lines.markeredgewidth": 0,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "",  # makes the generated ids deterministic
}


@contextmanager
def use_report_style() -> Iterator[None]:
    """Override the user's Matplotlib settings, and restore them on exit."""
    with matplotlib.style.context(["default", RC_PARAMS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser renders SVG text
        yield


def create_axes(
    width: float,
    height: float,
    row_count: int = 1,
    *,
    left: float = 44,
    right: float = 12,
    top: float = 22,
    bottom: float = 34,
) -> tuple[Figure, list[Axes]]:
    """Return a figure with `row_count` stacked axes, each `height` points high plus margins."""
    row_height = top + height + bottom
    figure_size = np.array([width, row_count * row_height])
    figure = Figure(figsize=tuple(figure_size / POINTS_PER_INCH), dpi=POINTS_PER_INCH)
    axes_list = []
    for row in reversed(range(row_count)):
        box = (left, row * row_height + bottom, width - left - right, height)
        axes = figure.add_axes(tuple(box / np.tile(figure_size, 2)))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(FuncFormatter(lambda value, _: _format_number_tick(value)))
        axes_list.append(axes)
    return figure, axes_list


def fit_left_margin(axes_list: Sequence[Axes], font_size: float = FONT_SIZE) -> None:
    """Widen the left margin to hold the y tick labels at `font_size`. Set the y limits first."""
    ticks = [tick for axes in axes_list for tick in axes.yaxis.get_majorticklocs()]
    margin = 8 + DIGIT_WIDTH_EM * font_size * max(len(_format_number_tick(tick)) for tick in ticks)
    for axes in axes_list:
        box = axes.get_position()
        left = max(box.x0, margin / axes.figure.bbox.width)
        axes.set_position((left, box.y0, box.x1 - left, box.height))


def _format_number_tick(value: float) -> str:
    for magnitude, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if magnitude <= abs(value) < 1e15:
            return f"{value / magnitude:g}{suffix}"
    return f"{value:z,g}"


def format_times(times: TimeArray) -> list[str]:
    """Return tick labels for stored times: timestamps, step numbers or text."""
    labels = times if times.dtype == object else format_iso_times(times)
    return [format_time_tick(str(label)) for label in labels]


def format_time_tick(label: str) -> str:
    """Shorten an ISO 8601 label: a space for the T, and no seconds if they are zero."""
    return re.sub(r"T(\d\d:\d\d)(:00)?", r" \1", label)


def format_score_label(ranking: ModelRanking) -> str:
    direction = "higher" if METRICS[ranking.metric].higher_is_better else "lower"
    return f"{format_metric_label(ranking)} ({direction} is better)"


def abbreviate_labels(names: Sequence[str]) -> list[str]:
    return [abbreviate_name(name, names, MAX_LABEL_WIDTH) for name in names]


def label_axes(
    axes: Axes, x_label: str = "", y_label: str = "", color: str = SECONDARY_COLOR
) -> None:
    """Write `x_label` below the axes, and `y_label` horizontally above their top left corner."""
    options: dict[str, Any] = {
        "xycoords": "axes fraction",
        "textcoords": "offset points",
        "color": color,
        "annotation_clip": False,
    }
    if x_label:
        axes.annotate(x_label, (0.5, 0), (0, -28), ha="center", **options)
    if y_label:
        axes.annotate(y_label, (0, 1), (0, 7), **options)


def add_group_legend(figure: Figure, groups: Sequence[str]) -> None:
    """Draw a legend along the top edge. `Figure.legend` takes a fifth of a figure's run time."""
    x, y, transform = 8.0, figure.bbox.height - 8, IdentityTransform()
    for group, (color, marker) in GROUP_STYLES.items():
        if group not in groups:
            continue
        label = format_group_label(group)
        width = 18 + CHARACTER_WIDTH * len(label)
        if x + width > NARROW_WIDTH:
            x, y = 8.0, y - 11
        figure.add_artist(Line2D([x], [y], color=color, marker=marker, transform=transform))
        figure.text(x + 6, y - 3, label, color=SECONDARY_COLOR, transform=transform)
        x += width


def add_line_legend(figure: Figure, line_styles: Mapping[str, tuple[str, str]]) -> None:
    """Draw a two-column legend along the top edge, from each name's (color, line style)."""
    labels = [abbreviate_name(name, list(line_styles), LEGEND_LABEL_WIDTH) for name in line_styles]
    for index, (color, line_style) in enumerate(line_styles.values()):
        row, column = divmod(index, 2)
        x, y = 8 + column * NARROW_WIDTH / 2, figure.bbox.height - 8 - 11 * row
        options: dict[str, Any] = {"transform": IdentityTransform()}
        figure.add_artist(Line2D([x, x + 16], [y, y], color=color, ls=line_style, **options))
        figure.text(x + 20, y - 3, labels[index], color=SECONDARY_COLOR, **options)
