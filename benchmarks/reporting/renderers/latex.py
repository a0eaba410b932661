"""Render LaTeX tables of mean ± standard deviation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from benchmarks.formatting import escape_control_characters
from benchmarks.reporting.blocks import Cell, Column, RowStyle, Table

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "÷": r"$\div$",
        "≈": r"$\approx$",
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
        "–": "--",
        "`": r"\textasciigrave{}",
        # At the start of a row, the preceding \\ would read these as its arguments.
        "[": "{[}",
        "*": "{*}",
    }
    # pdfLaTeX rejects most Unicode spaces and zero-width characters.
    | dict.fromkeys([*"\u00a0\u202f\u205f\u3000", *map(chr, range(0x2000, 0x200B))], "~")
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff", "")
)
_LIGATURE_BOUNDARY = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
_EMPHASIS_COMMANDS = {"best": r"\textbf", "second": r"\underline"}
_NAME_COMMANDS = {"best": r"\textbf", "published": r"\textit"}  # by row style


def render_latex(tables: Iterable[Table]) -> str:
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx}.", *map(_render_table, tables)])


def _escape_latex(text: str) -> str:
    # The parts are joined by an empty group, so that "--" in a name does not become a dash.
    parts = _LIGATURE_BOUNDARY.split(escape_control_characters(text))
    return "{}".join(part.translate(_ESCAPES) for part in parts)


def _render_table(table: Table) -> str:
    alignment = "".join("r" if column.kind == "number" else "l" for column in table.columns)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape_latex(table.caption)}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *_render_spanners(table.columns),
        _render_row(_escape_latex(column.title) for column in table.columns),
    ]
    for _, rows in groupby(table.rows, lambda row: row.style == "published"):
        lines.append(r"\midrule")
        lines += [
            _render_row(_render_cell(column, cell, style) for column, cell in cells)
            for style, cells in rows
        ]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table}"]) + "\n"


def _render_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _render_spanners(columns: Sequence[Column]) -> Iterator[str]:
    """Yield a header row of the shared titles and the rules below them, if there are any."""
    cells, rules, end = [], [], 0
    for spanner, group in groupby(columns, attrgetter("spanner")):
        start, end = end + 1, end + len(list(group))
        cells.append(rf"\multicolumn{{{end - start + 1}}}{{c}}{{{_escape_latex(spanner)}}}")
        if spanner:
            rules.append(rf"\cmidrule(lr){{{start}-{end}}}")
    if rules:
        yield _render_row(cells)
        yield " ".join(rules)


def _render_cell(column: Column, cell: Cell, row_style: RowStyle) -> str:
    text = _escape_latex(cell.text)
    if column.kind == "number" and cell.text.startswith("-"):
        text = f"$-${text[1:]}"
    command = _EMPHASIS_COMMANDS.get(cell.emphasis)
    if column.kind == "name":
        command = _NAME_COMMANDS.get(row_style)
    if command:
        text = f"{command}{{{text}}}"
    if not column.has_std:
        return text
    # An invisible std aligns a score that has none with the other scores.
    std = cell.std or next(other.std for other in column.cells if other.std)
    std_text = rf"{{\scriptsize\,$\pm$\,{_escape_latex(std)}}}"
    return text + (std_text if cell.std else rf"\phantom{std_text}")
