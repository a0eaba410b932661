"""Terminal output and exit statuses."""

from typing import TYPE_CHECKING, TextIO

from benchmarks.formatting import escape_control_characters
from benchmarks.store.schema import HTML_FILE, MARKDOWN_FILE

if TYPE_CHECKING:
    from benchmarks.api.results import BacktestResult

SUCCESS = 0
FAILURE = 1  # a model or the regression check failed
INPUT_ERROR = 2
INTERRUPTED = 130


def print_escaped(text: str, file: TextIO | None = None) -> None:
    """Print `text` with its control characters escaped, since it may quote a user's file."""
    print("\n".join(map(escape_control_characters, text.split("\n"))), file=file)


def print_backtest_result(result: BacktestResult) -> int:
    """Print the leaderboard and the report paths, and return the exit status."""
    print_escaped(str(result))
    if result.reports_kept:
        print("The run directory contains only scores, so the existing reports were not replaced.")
    print_escaped(f"Markdown: {result.report_directory / MARKDOWN_FILE}")
    print_escaped(f"HTML:     {result.report_directory / HTML_FILE}")
    return SUCCESS if result.failures.empty else FAILURE
