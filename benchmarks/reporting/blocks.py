"""The format-independent elements of a report. Their text is unescaped: the renderers escape it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import quote

type RowStyle = Literal["best", "tied", "control", "published", ""]
type Emphasis = Literal["best", "second", ""]


@dataclass(frozen=True)
class Cell:
    text: str
    sort_key: float | None = None  # None sorts by `text`
    std: str = ""  # the standard deviation over seeds
    emphasis: Emphasis = ""

    @property
    def text_with_std(self) -> str:
        return f"{self.text} ± {self.std}" if self.std else self.text


@dataclass(frozen=True)
class Column:
    title: str
    cells: tuple[Cell, ...]
    kind: Literal["number", "name", "full-name", "text", "wrapped"] = "number"
    tooltip: str = ""
    higher_is_better: bool = False
    spanner: str = ""  # a title that adjacent columns share
    metric: str = ""  # set if the cells are scores of this metric

    @property
    def full_title(self) -> str:
        return f"{self.spanner}: {self.title}" if self.spanner else self.title

    @cached_property
    def has_std(self) -> bool:
        return any(cell.std for cell in self.cells)


class Row(NamedTuple):
    style: RowStyle
    cells: list[tuple[Column, Cell]]


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    caption: str = ""
    row_styles: tuple[RowStyle, ...] = ()  # one per row, or empty for none
    static_row_count: int | None = None  # Markdown cannot be sorted, so it shows only these rows

    @property
    def rows(self) -> list[Row]:
        cells_by_row = list(zip(*(column.cells for column in self.columns), strict=True))
        styles: Sequence[RowStyle] = self.row_styles or [""] * len(cells_by_row)
        return [
            Row(style, list(zip(self.columns, cells, strict=True)))
            for style, cells in zip(styles, cells_by_row, strict=True)
        ]


class ModelOption(NamedTuple):
    """An entry of a model selector."""

    model_index: int  # in the manifest; identifies the model's SVG layer
    name: str


@dataclass(frozen=True)
class Chart:
    name: str  # the file stem; never user input
    title: str
    caption: str
    standalone_svg: str  # with the layer of the first model option only
    inline_svg: str  # with the layer of every model option
    model_options: tuple[ModelOption, ...] = ()  # the first is selected
    is_full_width: bool = False


@dataclass(frozen=True)
class ChartGroup:
    charts: tuple[Chart, ...]


@dataclass(frozen=True)
class Summary:
    headline: str
    points: tuple[str, ...] = ()
    note: str = ""  # defines the metric


@dataclass(frozen=True)
class TaskGaps:
    title: str
    error_label: str
    # [model][other model of a lower index]: the log error ratio, its two limits, and the p-value
    pairs: list[list[list[float | None]]]


@dataclass(frozen=True)
class ComparisonPicker:
    """Compares any two models. Only HTML is interactive, so Markdown shows just `note`."""

    model_options: tuple[ModelOption, ...]  # the first two are selected
    tasks: tuple[TaskGaps, ...]
    note: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class BulletList:
    items: tuple[str, ...]


@dataclass(frozen=True)
class CodeBlock:
    text: str


@dataclass(frozen=True)
class CollapsibleSection:
    title: str
    blocks: tuple[Block, ...]


type Block = (
    Summary
    | Table
    | ChartGroup
    | Heading
    | Paragraph
    | BulletList
    | CodeBlock
    | CollapsibleSection
    | ComparisonPicker
)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    summary: Summary
    sections: tuple[Section, ...]
    leaderboard_tables: tuple[Table, ...]  # for LaTeX
    paper_tables: tuple[Table, ...] = ()  # models by tasks, for LaTeX and Markdown

    @property
    def charts(self) -> list[Chart]:
        blocks = (block for section in self.sections for block in section.blocks)
        groups = (block for block in blocks if isinstance(block, ChartGroup))
        return [chart for group in groups for chart in group.charts]


INDEX_TITLE = "Published reports"
INDEX_INTRODUCTION = (
    "Each suite's data and main result. Its name links to the full report, which says whether the "
    "first model's lead is significant."
)


@dataclass(frozen=True)
class IndexEntry:
    """A report in the index of the published reports."""

    name: str  # of its directory
    description: str
    subtitle: str
    headline: str

    @property
    def url(self) -> str:
        return quote(self.name)
