"""Generate flags from the option fields. Values remain strings; the Python API validates them."""

from argparse import ArgumentParser
from collections.abc import Collection

from benchmarks.config.option_types import FlagGroup, format_flag, iter_options, split_list
from benchmarks.config.run_options import SuiteOptions, TaskFilter, TaskOptions


def add_option_flags(
    parser: ArgumentParser, *groups: FlagGroup, exclude: Collection[str] = ()
) -> None:
    """Add a `--help` section with the flags of each of `groups`, except those in `exclude`."""
    sections = {group: parser.add_argument_group(group) for group in groups}
    for name, field, option in iter_options(TaskFilter, SuiteOptions, TaskOptions):
        if option.group is None or option.group not in sections or name in exclude:
            continue
        section, flag = sections[option.group], format_flag(name)
        help_text = option.help.replace("%", "%%")
        if field.annotation is bool:
            section.add_argument(flag, action="store_true", help=help_text)
        else:
            parse = split_list if option.is_list else str
            section.add_argument(flag, type=parse, metavar=option.metavar, help=help_text)
