"""The interface of a file reader, and the checks on file access that all readers share."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data.reading.limits import check_limit
from benchmarks.data.reading.table import RawTable
from benchmarks.errors import InputError

AUXILIARY_FILE_PREFIXES = (".", "~$", "readme.", "license.")  # "~$" marks an Excel lock file


@dataclass(frozen=True)
class FileOptions:
    # Named by the user; they identify the header, the sheet and the layout.
    expected_columns: Collection[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    id_columns: Collection[str] = ()  # a subset of `expected_columns`
    target_columns: Collection[str] = ()  # likewise
    static_columns: Collection[str] = ()  # likewise


type TableReader = Callable[[Path, FileOptions], RawTable]


def is_auxiliary_file(name: str) -> bool:
    return name.casefold().startswith(AUXILIARY_FILE_PREFIXES)


def check_file_size(path: Path) -> None:
    check_limit("bytes", path.stat().st_size, f"{path.name} has")


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Raise an `InputError` that names `path` in place of an `OSError`."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"There is no file or directory {path}.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error
