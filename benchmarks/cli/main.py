"""Parse the command line, run the command, and map exceptions to exit statuses."""

import io
import os
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Sequence
from typing import NoReturn

from benchmarks.cli import check, forecast, inspect, report, run, score
from benchmarks.cli import list as list_command
from benchmarks.cli.output import INPUT_ERROR, INTERRUPTED, SUCCESS, print_escaped
from benchmarks.errors import InputError, make_unknown_name_error

COMMANDS = {
    "run": run,
    "forecast": forecast,
    "score": score,
    "report": report,
    "check": check,
    "inspect": inspect,
    "list": list_command,
}


class CliParser(ArgumentParser):
    """Raises InputError on a usage error, instead of printing the usage and exiting."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def build_parser() -> CliParser:
    parser = CliParser(
        prog="python -m benchmarks",
        description="Which forecaster is really better on this data, and by how much?",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, module in COMMANDS.items():
        # SUPPRESS omits absent flags, so that the defaults of the API or the suite apply.
        command = commands.add_parser(
            name,
            help=module.__doc__,
            description=module.__doc__,
            argument_default=SUPPRESS,
            allow_abbrev=False,
        )
        module.add_arguments(command)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):  # stderr never raises on encoding
        sys.stdout.reconfigure(errors="replace")
    try:
        if not arguments[0].startswith("-") and arguments[0] not in COMMANDS:
            raise make_unknown_name_error("command", arguments[0], COMMANDS)
        options = vars(build_parser().parse_args(arguments))
        return int(COMMANDS[options.pop("command")].main(**options))
    except InputError as error:
        print_escaped(str(error), file=sys.stderr)
        return INPUT_ERROR
    except KeyboardInterrupt:
        print(
            "Interrupted. Finished fits are cached; repeat the command to resume.", file=sys.stderr
        )
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return SUCCESS
