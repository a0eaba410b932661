"""Accumulate the dependencies of one job. A later seed may use what an earlier one loaded."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.runner.dependencies.state import StateReader, list_files
from benchmarks.store.dependencies import Dependency, DependencyRecord
from forecasters.cache import get_cache_directory

VIRTUAL_FILE_SYSTEMS = ("/proc/", "/sys/", "/dev/")
UNTRACKED_MODULES = sys.stdlib_module_names | {"benchmarks", "forecasters"}


class DependencyRecorder:
    def __init__(self) -> None:
        self.reader = StateReader()
        self.libraries = self.reader.libraries
        self.working_directory = Path.cwd()
        self.untracked_prefixes = (
            *VIRTUAL_FILE_SYSTEMS,
            f"{get_cache_directory().absolute()}{os.sep}",
        )
        self.start_time_ns = time.time_ns()
        self.initial_states: dict[Dependency, str] = {}
        self.read_paths: set[str] = set()  # absolute; opened by Python code
        self.written_paths: set[str] = set()
        self.checked_paths: set[str] = set()
        self.scanned_modules: set[str] = set()
        for name, module in list(sys.modules.items()):
            if "." not in name and getattr(module, "__spec__", None):
                self.add_import(name)

    def add_dependency(self, dependency: Dependency) -> None:
        """Keep the state at first use, so that an edit during the job is detected later."""
        if dependency not in self.initial_states:
            self.initial_states[dependency] = self.reader.read_state(dependency)

    def add_import(self, name: str) -> None:
        if name not in UNTRACKED_MODULES:
            entries = [str(entry) for entry in sys.path if entry not in self.reader.import_path]
            self.add_dependency(Dependency("import", name, tuple(dict.fromkeys(entries))))

    def add_path(self, dependency: Dependency) -> None:
        path = _make_absolute(dependency.name)
        if not path.startswith(self.untracked_prefixes) and not self.libraries.is_library(path):
            is_relocatable = Path.cwd() == self.working_directory
            name = os.path.normpath(dependency.name) if is_relocatable else path
            self.add_dependency(dependency._replace(name=name))

    def add_read(self, path: str) -> None:
        absolute_path = _make_absolute(path)
        if absolute_path not in self.read_paths:
            if self._is_modified(Path(path)):  # created by native code or a subprocess
                self.written_paths.add(absolute_path)
            self.read_paths.add(absolute_path)
        self.add_path(Dependency("path", path))

    def add_write(self, path: str) -> None:
        self.add_path(Dependency("path", path))
        self.written_paths.add(_make_absolute(path))

    def add_existence_check(self, path: str) -> None:
        """Mark `path` as an input, even if the job then creates it, as with downloaded weights."""
        self.checked_paths.add(_make_absolute(path))

    def build_record(self) -> DependencyRecord:
        for file in self._iter_new_module_files():
            self.add_read(file)
        states, overwritten_states = {}, {}
        for dependency, initial_state in list(self.initial_states.items()):
            path = _make_absolute(self.working_directory / dependency.name)
            is_input = path in self.read_paths or path in self.checked_paths
            if dependency.kind == "path" and path in self.written_paths and not is_input:
                continue
            states[dependency] = initial_state
            if self._is_output(dependency, path):
                overwritten_states[dependency] = initial_state
                states[dependency] = self.reader.read_state(dependency._replace(name=path))
        return DependencyRecord(states, overwritten_states)

    def _iter_new_module_files(self) -> Iterator[str]:
        """Yield the files of new local modules. Extension and zip imports raise no `open` event."""
        for name in sys.modules.keys() - self.scanned_modules:
            self.scanned_modules.add(name)
            spec = getattr(sys.modules.get(name), "__spec__", None)
            if spec and spec.has_location:
                file = str(getattr(spec.loader, "archive", spec.origin))
                if not self.libraries.is_library(os.path.dirname(file)):  # noqa: PTH120
                    yield file

    def _is_output(self, dependency: Dependency, path: str) -> bool:
        """Return whether the job modified `path`. A write by native code changes only its mtime."""
        match dependency.kind:
            case "path" if path in self.read_paths:
                return path in self.written_paths
            case "path" | "listing":
                return self._is_modified(Path(path))
            case "tree":
                return any(map(self._is_modified, [Path(path), *list_files(Path(path))]))
        return False

    def _is_modified(self, path: Path) -> bool:
        try:
            return self.start_time_ns <= path.stat().st_mtime_ns <= time.time_ns()
        except OSError:
            return False


def _make_absolute(path: str | Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 - `resolve` would hide a retargeted symbolic link
