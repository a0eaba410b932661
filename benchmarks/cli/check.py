"""Fail if a run's scores are worse than those of a reference run."""

from argparse import ArgumentParser
from typing import Any

import benchmarks
from benchmarks.cli.output import FAILURE, SUCCESS, print_escaped


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN_DIRECTORY", help="such as results/core")
    parser.add_argument(
        "--against",
        required=True,
        metavar="RUN_DIRECTORY",
        help="the reference run, such as results/published/core",
    )
    parser.add_argument(
        "--tolerance",
        metavar="X",
        help="the drop in RdR or RMSE skill, or the relative rise in an error, that always passes "
        "(default: 0.02)",
    )
    parser.add_argument(
        "--metric",
        metavar="A,B",
        help="the metrics to check (default: RdR, RMSE skill, the run's ranking metric and the "
        "quantile loss)",
    )


def main(**options: Any) -> int:
    result = benchmarks.check(**options)
    print_escaped(str(result))
    return SUCCESS if result.passed else FAILURE
