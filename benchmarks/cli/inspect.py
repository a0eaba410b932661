"""Show how a file is read."""

import sys
from argparse import ArgumentParser
from typing import Any

from benchmarks.cli.arguments import add_option_flags
from benchmarks.cli.output import SUCCESS, print_escaped
from benchmarks.config.option_types import FlagGroup


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--csv", action="store_true", help="print only the parsed table, as CSV")
    add_option_flags(parser, FlagGroup.READING)


def main(file: str, csv: bool = False, **options: Any) -> int:
    from benchmarks.data.local_times import format_times
    from benchmarks.data.summary import format_dataset_summary
    from benchmarks.experiment.inspection import build_inspection_table, load_inspected_dataset

    dataset = load_inspected_dataset(file, options)
    if not csv:
        print_escaped(format_dataset_summary(dataset))
        return SUCCESS
    text = build_inspection_table(dataset, format_times).to_csv(index=False, lineterminator="\n")
    if sys.stdout.isatty():
        print_escaped(text.removesuffix("\n"))
    else:  # a file or pipe receives unescaped UTF-8, regardless of the locale
        sys.stdout.buffer.write(text.encode())
    return SUCCESS
