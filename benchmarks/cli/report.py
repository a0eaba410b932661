"""Report a finished run again, or merge several into one leaderboard, without training."""

from argparse import ArgumentParser
from typing import Any

import benchmarks
from benchmarks.cli.output import print_backtest_result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN_DIRECTORY", help="such as results/core")
    parser.add_argument(
        "--name", metavar="NAME", help="merge the runs into results/NAME and reports/NAME"
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        help="with --name, the parent of results/ and reports/ (default: working directory)",
    )
    parser.add_argument(
        "--metric", metavar="NAME", help="the ranking metric (default: the first run's)"
    )
    parser.add_argument(
        "--reference",
        metavar="MODEL",
        help="the model of the run that is in use today (default: the run's)",
    )
    parser.add_argument(
        "--table-metrics",
        metavar="A,B",
        help="the metrics of paper.tex and paper.md (default: the run's)",
    )


def main(runs: list[str], **options: Any) -> int:
    return print_backtest_result(benchmarks.report(*runs, **options))
