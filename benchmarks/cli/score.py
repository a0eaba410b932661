"""Score external forecasts, and rank them with the baselines."""

from argparse import ArgumentParser
from typing import Any

import benchmarks
from benchmarks.cli.arguments import add_option_flags
from benchmarks.cli.output import print_backtest_result
from benchmarks.config.option_types import FlagGroup
from benchmarks.config.run_options import ORIGIN_OPTIONS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "forecasts",
        metavar="FORECASTS",
        help="a cross-validation table of statsforecast or neuralforecast, or a future.csv",
    )
    parser.add_argument("--data", metavar="FILE", required=True, help="the history and the actuals")
    add_option_flags(
        parser,
        FlagGroup.MODELS,
        FlagGroup.WINDOWS,
        FlagGroup.READING,
        FlagGroup.EXECUTION,
        exclude=ORIGIN_OPTIONS,
    )


def main(**options: Any) -> int:
    return print_backtest_result(benchmarks.score(**options))
