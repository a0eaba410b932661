"""Identify this package's output by its content, in a directory that has no inventory."""

import re
from pathlib import Path

from benchmarks.store.schema import (
    DATAFRAME_FILES,
    FIGURE_FILES,
    FUTURE_PLOT_FILE,
    FUTURE_TABLE_FILE,
    HTML_FILE,
    LEADERBOARD_CSV_FILE,
    LEADERBOARD_LATEX_FILE,
    MANIFEST_FILE,
    MARKDOWN_FILE,
    PAIRWISE_FILE,
    PAPER_LATEX_FILE,
    PAPER_MARKDOWN_FILE,
    RUN_FILES,
    SERIES_SCORES_FILE,
    SUITE_FILE,
)

# These match a whole file, so that text added before or after the output counts as the user's.
LATEX_SIGNATURE = rb"% Needs \\usepackage\{booktabs,graphicx\}.*\\end\{table\}\s*"
REPORT_SIGNATURES = {
    HTML_FILE: rb'<!doctype html>.*<p class="kicker">Forecast benchmark</p>.*</html>\s*',
    MARKDOWN_FILE: rb"# Forecast benchmark: .*\n- Data, by SHA-256 of the values: [^\n]*\n",
    LEADERBOARD_CSV_FILE: rb"task,model,rank,ranked_by,.*",
    LEADERBOARD_LATEX_FILE: LATEX_SIGNATURE,
    PAPER_LATEX_FILE: LATEX_SIGNATURE,
    PAPER_MARKDOWN_FILE: rb"\| Model \|.*\|\n\n[^\n]* by task\.[^\n]*\n",
    PAIRWISE_FILE: rb"task,model,other_model,gap,.*",
    SERIES_SCORES_FILE: rb"task,model,id,target,rdr,.*",
    **dict.fromkeys(FIGURE_FILES, rb'<svg [^>]* role="img" [^>]*"system-ui, .*</svg>'),
}
# These match the first HEADER_BYTES, because a table can be gigabytes long.
RUN_SIGNATURES = {
    MANIFEST_FILE: rb'\{\s*"format_version": 1,\s*"name": .*"created": .*"command": ',
    SUITE_FILE: rb"name = .*\nseeds = ",
    **{name: rb"task,model," for name in RUN_FILES if name.endswith(".csv")},
    **{name: rb"PAR1" for name in RUN_FILES if name.endswith(".parquet")},
    FUTURE_TABLE_FILE: rb"id,target,origin,time,model,forecast,",
    FUTURE_PLOT_FILE: rb"\x89PNG",
}
HEADER_BYTES = 65_536


def find_generated_files(directory: Path) -> list[str]:
    report_files = [
        name
        for name, signature in REPORT_SIGNATURES.items()
        if re.fullmatch(signature, _read_bytes(directory / name), re.DOTALL)
    ]
    return report_files + _find_run_files(directory)


def _find_run_files(directory: Path) -> list[str]:
    names = [
        name
        for name, signature in RUN_SIGNATURES.items()
        if re.match(signature, _read_bytes(directory / name, HEADER_BYTES), re.DOTALL)
    ]
    if MANIFEST_FILE not in names:
        return []
    if FUTURE_PLOT_FILE in names and FUTURE_TABLE_FILE not in names:
        names.remove(FUTURE_PLOT_FILE)
    suite_lines = _read_bytes(directory / SUITE_FILE).splitlines()
    return names + [
        name
        for field, name in DATAFRAME_FILES.items()
        # Arrow's CSV writer quotes every column name.
        if f'{field} = "{name}"'.encode() in suite_lines
        and _read_bytes(directory / name, 1) == b'"'
    ]


def _read_bytes(path: Path, size: int = -1) -> bytes:
    """Return up to `size` bytes, or no bytes if `path` is not a regular file."""
    if not path.is_file(follow_symlinks=False):
        return b""
    with path.open("rb") as file:
        return file.read(size)
