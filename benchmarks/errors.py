"""The exception for invalid input, and the formatting of error messages."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from benchmarks.formatting import format_list

MAX_MESSAGE_LENGTH = 300
MIN_SIMILARITY = 0.5  # of a suggested name, as the ratio of `difflib`


class InputError(ValueError):
    """An option, a file or its data is invalid. The message gives the location and the remedy."""


def make_unknown_name_error(
    kind: str, name: str, choices: Iterable[str], location: str = ""
) -> InputError:
    """Return an error that suggests the closest match to `name`, or else lists the `choices`."""
    choice_by_key = {choice.casefold(): choice for choice in choices}
    if matches := get_close_matches(name.casefold(), choice_by_key, n=1, cutoff=MIN_SIMILARITY):
        suggestion = f"Did you mean '{choice_by_key[matches[0]]}'?"
    else:
        suggestion = f"Choose from: {format_list(choice_by_key.values(), conjunction='or')}."
    location_suffix = f" in {location}" if location else ""
    return InputError(f"Unknown {kind} '{name}'{location_suffix}. {suggestion}")


def format_exception(error: BaseException) -> str:
    """Return one line with the file name and line number that raised `error`, but no directory."""
    error_type, message = type(error).__name__, " ".join(str(error).split())[:MAX_MESSAGE_LENGTH]
    summary = f"{error_type}: {message}" if message else error_type
    if error_type == "SyntaxError":  # its message has the location
        return summary
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{summary} ({Path(frame.filename).name}, line {frame.lineno})"
