"""Backtest models over many seeds, and rank them."""

from argparse import ArgumentParser
from typing import Any

import benchmarks
from benchmarks.cli.arguments import add_option_flags
from benchmarks.cli.output import print_backtest_result
from benchmarks.config.option_types import FlagGroup


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--suite", metavar="NAME|FILE", help="the suite to run (default: core)")
    parser.add_argument("--data", metavar="FILE", help="a file or directory, instead of a suite")
    add_option_flags(parser, *FlagGroup)


def main(**options: Any) -> int:
    return print_backtest_result(benchmarks.run(**options))
