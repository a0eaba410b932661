"""Backtest, then forecast beyond the end of the data."""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import benchmarks
from benchmarks.cli.arguments import add_option_flags
from benchmarks.cli.output import FAILURE, SUCCESS, print_backtest_result, print_escaped
from benchmarks.config.option_types import FlagGroup
from benchmarks.formatting import format_list

if TYPE_CHECKING:
    from benchmarks.api.results import ForecastResult


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--data", metavar="FILE", required=True, help="a file or directory")
    parser.add_argument(
        "--future-data", metavar="FILE", help="the values of the --future columns over the horizon"
    )
    parser.add_argument(
        "--no-backtest", action="store_true", help="fit and write exactly the --models"
    )
    add_option_flags(
        parser, FlagGroup.MODELS, FlagGroup.WINDOWS, FlagGroup.READING, FlagGroup.EXECUTION
    )


def main(**options: Any) -> int:
    result = benchmarks.forecast(**options)
    backtest_status = SUCCESS
    if (backtest := result.backtest) is not None:
        backtest_status = print_backtest_result(backtest)
        print()
    print_escaped("\n".join(_describe_forecast(result)))
    return FAILURE if result.failures else backtest_status


def _describe_forecast(result: ForecastResult) -> Iterator[str]:
    for model, reason in result.failures.items():
        yield f"{model} could not be fitted on all the data: {reason}"
    if result.excluded_ids:
        yield f"Too short to forecast: {format_list(result.excluded_ids)}"
    if result.discontinued:
        yield f"Discontinued, so not forecast: {format_list(result.discontinued)}"
    yield from result.clipping_notes
    if result.stale_ids:
        yield f"No value at the origin, so less certain: {format_list(result.stale_ids)}"
    for model, weights in result.weights.items():
        members = sorted(weights, key=weights.__getitem__, reverse=True)
        shares = [f"{member} {weights[member]:.0%}" for member in members]
        yield f"Weights of {model}: {format_list(shares, max_count=8)}"
    if result.future.empty:
        yield "No forecast was made."
    else:
        yield f"Forecast by {format_list(result.future['model'].unique())}: {result.file}"
        yield f"Plot: {result.file.with_suffix('.png')}"
    if result.archived_file:
        yield f"The previous forecast is archived as {result.archived_file}"
