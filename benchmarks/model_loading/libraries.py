"""Distinguish installed libraries, identified by version, from local files."""

import os
import re
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

import benchmarks
import forecasters

SITE_DIRECTORY_NAMES = ("site-packages", "dist-packages")
# The cache key already covers Python's version and this project's code.
RUNTIME = "runtime"
RUNTIME_DIRECTORIES = frozenset(
    Path(normalize(directory))
    for directory in (sysconfig.get_path("stdlib"), *benchmarks.__path__, *forecasters.__path__)
    for normalize in (os.path.abspath, os.path.realpath)
)
TOP_LEVEL_NAME = re.compile(r"^[^/,\n]+", re.MULTILINE)


class LibraryIndex:
    """A cached view of the installed distributions. Create a new one to see later installs."""

    def __init__(self) -> None:
        self.find_version = cache(self._find_version)
        self._find_owner = cache(self._search_parents)
        self._list_distributions = cache(_list_distributions)

    def is_library(self, path: str) -> bool:
        return self.find_version(path) is not None

    def _find_version(self, path: str) -> str | None:
        """Return `name version` of the distributions that installed `path`; None if it is local."""
        if path.startswith("<frozen "):
            return RUNTIME
        absolute_path = Path(os.path.abspath(path))  # noqa: PTH100 - keeps symbolic links
        return self._find_owner(absolute_path) or self._find_owner(Path(os.path.realpath(path)))

    def _search_parents(self, path: Path) -> str | None:
        if path in RUNTIME_DIRECTORIES:
            return RUNTIME
        if path == path.parent or path.name in SITE_DIRECTORY_NAMES:
            return None
        if owner := self._find_owner(path.parent):
            return owner
        distributions = self._list_distributions(path.parent).get(path.name, ())
        headers = [distribution.metadata for distribution in distributions]
        versions = [f"{header.get('Name')} {header.get('Version')}" for header in headers]
        return ", ".join(sorted(versions)) or None


def _list_distributions(directory: Path) -> dict[str, list[metadata.Distribution]]:
    """Map each entry of `directory` to its distributions. An editable install lists no source."""
    distributions = defaultdict(list)
    for distribution in metadata.distributions(path=[str(directory)]):
        names = set(TOP_LEVEL_NAME.findall(distribution.read_text("RECORD") or ""))
        if not names and directory.name in SITE_DIRECTORY_NAMES:  # system packages omit RECORD
            modules = (distribution.read_text("top_level.txt") or "").split()
            names = {*modules, *(f"{module}.py" for module in modules)}
        for name in names:
            distributions[name].append(distribution)
    return distributions


@contextmanager
def bypass_local_bytecode(libraries: LibraryIndex) -> Iterator[None]:
    """Compile local modules from source: a `.pyc` misses a same-size edit in the same second."""
    get_cached_code = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        if libraries.is_library(self.path):
            return get_cached_code(self, fullname)
        return self.source_to_code(self.get_data(self.path), self.path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        SourceFileLoader.get_code = get_cached_code  # type: ignore[method-assign]
