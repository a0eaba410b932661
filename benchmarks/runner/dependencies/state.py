"""Read the current state of a dependency, as a string that changes when the dependency does."""

import hashlib
import os
import stat
import sys
import time
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from benchmarks.errors import InputError
from benchmarks.model_loading.libraries import LibraryIndex
from benchmarks.store.atomic_write import write_atomically
from benchmarks.store.dependencies import Dependency
from benchmarks.store.inventory import TIMESTAMP_RESOLUTION_SECONDS
from forecasters.cache import get_cache_directory

MISSING, DIRECTORY, SPECIAL_FILE = "missing", "directory", "special file"
INSTALLED_PREFIX = "installed: "
BYTECODE_DIRECTORY = "__pycache__"
MIN_CACHED_FILE_BYTES = 2**24


class StateReader:
    def __init__(self) -> None:
        self.libraries = LibraryIndex()
        self.import_path = list(sys.path)
        PathFinder.invalidate_caches()

    def read_state(self, dependency: Dependency) -> str:
        path = Path(dependency.name)
        try:
            match dependency.kind:
                case "path":
                    return _read_path_state(path)
                case "listing":
                    return _hash_text(repr([child.name for child in list_children(path)]))
                case "tree":
                    files = list_files(path)
                    states = [
                        (str(file.relative_to(path)), _read_path_state(file)) for file in files
                    ]
                    return _hash_text(repr(states))
                case "import":
                    return self._read_import_state(dependency)
                case "cwd":
                    return str(Path.cwd())
        except OSError:
            return MISSING

    def locate_module(self, dependency: Dependency) -> list[str]:
        """Return the file of a module, or the directories of a package, that an import finds."""
        entries = (*dependency.search_path, *self.import_path)
        spec = PathFinder.find_spec(dependency.name, list(map(os.path.abspath, entries)))
        if spec is None:
            return []
        if spec.origin is not None:
            return list(spec.submodule_search_locations or [spec.origin])
        # A namespace package's own path is recomputed from `sys.path` when iterated.
        candidates = (Path(os.path.realpath(entry), dependency.name) for entry in entries)
        return sorted({str(candidate) for candidate in candidates if candidate.is_dir()})

    def _read_import_state(self, dependency: Dependency) -> str:
        """Return a library's version, or a local module's location (its files are tracked too)."""
        locations = self.locate_module(dependency)
        versions = sorted(set(filter(None, map(self.libraries.find_version, locations))))
        if versions:
            return INSTALLED_PREFIX + ", ".join(versions)
        return os.pathsep.join(map(os.path.realpath, locations)) or MISSING


def list_children(directory: Path) -> list[Path]:
    return sorted(child for child in directory.iterdir() if child.name != BYTECODE_DIRECTORY)


def list_files(directory: Path) -> list[Path]:
    paths = directory.rglob("*")
    return sorted(path for path in paths if path.is_file() and BYTECODE_DIRECTORY not in path.parts)


def hash_file(file: Path) -> str:
    """Return the SHA-256 of `file`. A large file's hash is cached by inode and timestamps."""
    status = file.stat()
    is_recent = time.time() - status.st_ctime < TIMESTAMP_RESOLUTION_SECONDS
    if status.st_size < MIN_CACHED_FILE_BYTES or is_recent:
        return _hash_content(file)
    identity = (file.resolve(), status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    cache_file = get_cache_directory() / "digests" / _hash_text(repr(identity))
    with suppress(OSError):
        return cache_file.read_text(encoding="ascii")
    digest = _hash_content(file)
    with suppress(InputError):  # the cache directory may be read-only
        write_atomically(cache_file, digest.encode())
    return digest


def _read_path_state(path: Path) -> str:
    mode = path.stat().st_mode
    if stat.S_ISREG(mode):
        return hash_file(path)
    return DIRECTORY if stat.S_ISDIR(mode) else SPECIAL_FILE


def _hash_content(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
