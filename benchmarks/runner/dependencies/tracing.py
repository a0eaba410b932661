"""Trace the imports and file accesses of a plug-in, until the job's process exits.

Audit events report what Python opens. `os.stat` and native code (HDF5, Arrow, safetensors) raise
none, so `sys.monitoring` reports the paths that are passed to calls.
"""

import importlib.metadata
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from types import CodeType, FrameType, MethodDescriptorType
from typing import Any

from benchmarks.runner.dependencies.recording import DependencyRecorder
from benchmarks.store.dependencies import Dependency, DependencyRecord

MONITORING_TOOL_ID = 4  # not reserved for a debugger, a profiler or coverage
MAX_PATH_LENGTH = 4096
FILE_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")
PATH_TYPES = (str, PurePath, os.DirEntry)
PATH_FUNCTION_IDS = frozenset(map(id, (os.stat, os.access, os.fspath)))
IMPORT_SYSTEM_FILES = ("<frozen importlib", "<frozen zipimport")
METADATA_DIRECTORY = str(Path(importlib.metadata.__file__).parent)
LISTING_EVENTS = ("os.listdir", "os.scandir")
# The values are the number of leading event arguments that may contain paths.
WRITE_EVENTS = {"os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.rename": 2}
NATIVE_EVENTS = {"sqlite3.connect": 1, "ctypes.dlopen": 1, "subprocess.Popen": 2}
AUDIT_EVENTS = frozenset({"open", *LISTING_EVENTS, *WRITE_EVENTS, *NATIVE_EVENTS})


class DependencyTracer:
    def __init__(self) -> None:
        self.recorder = DependencyRecorder()
        self.libraries = self.recorder.libraries
        self.thread_state = threading.local()

    def install_hooks(self) -> None:
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._handle_audit_event)
        monitoring = sys.monitoring
        monitoring.use_tool_id(MONITORING_TOOL_ID, "benchmarks")
        monitoring.register_callback(MONITORING_TOOL_ID, monitoring.events.CALL, self._handle_call)
        monitoring.set_events(MONITORING_TOOL_ID, monitoring.events.CALL)

    def trace_settings(self, settings: Mapping[str, Any]) -> None:
        self._run_untraced(self._record_existing_files, settings)

    def build_record(self) -> DependencyRecord:
        self.thread_state.is_suspended = True
        try:
            return self.recorder.build_record()
        finally:
            self.thread_state.is_suspended = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> None:
        """As the first finder of `sys.meta_path`, record every import, including failed ones."""
        self._run_untraced(self._record_import, name, path)

    def _run_untraced(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Ignore the events that recording itself raises, and arguments that are not paths."""
        if getattr(self.thread_state, "is_suspended", False):
            return None
        self.thread_state.is_suspended = True
        try:
            with suppress(OSError, ValueError):
                return function(*arguments)
        finally:
            self.thread_state.is_suspended = False

    def _record_import(self, name: str, package_path: Sequence[str] | None) -> None:
        if package_path is None:
            self.recorder.add_import(name)
        for directory in package_path or ():
            if not self.libraries.is_library(directory):
                stem = str(Path(directory, name.rpartition(".")[2]))
                self.recorder.add_path(Dependency("path", stem))
                self.recorder.add_read(f"{stem}.py")

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in AUDIT_EVENTS:
            self._run_untraced(self._record_audit_event, event, arguments, sys._getframe().f_back)

    def _record_audit_event(self, event: str, arguments: Any, frame: FrameType | None) -> None:
        if event in NATIVE_EVENTS:
            if not self._is_library_import(frame):
                self._record_existing_files(arguments[: NATIVE_EVENTS[event]])
        elif not isinstance(arguments[0], int):  # a file descriptor has no path
            self._record_file_event(event, arguments, frame)

    def _record_file_event(self, event: str, arguments: Any, frame: FrameType | None) -> None:
        path = os.fsdecode(arguments[0] or os.curdir)
        if frame and frame.f_code.co_filename.startswith(IMPORT_SYSTEM_FILES):
            if event == "open" and path.endswith(".py"):
                self.recorder.add_read(path)
        elif event in WRITE_EVENTS:
            for written_path in arguments[: WRITE_EVENTS[event]]:
                self.recorder.add_write(os.fsdecode(written_path))
        elif event in LISTING_EVENTS:
            if not self._is_library_import(frame):
                self.recorder.add_path(Dependency("listing", path))
        elif not self._is_library_import(frame) or self._is_in_working_directory(path):
            self._record_open(path, flags=arguments[2])

    def _record_open(self, path: str, flags: int) -> None:
        if not flags & os.O_WRONLY:
            self.recorder.add_read(path)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self.recorder.add_write(path)

    def _handle_call(self, code: CodeType, offset: int, function: Any, argument: Any) -> Any:
        """Disable each call site that handles no path, so that it runs at full speed."""
        if code.co_filename.startswith(IMPORT_SYSTEM_FILES):
            return sys.monitoring.DISABLE
        if function is os.getcwd:
            return self._run_untraced(self._record_working_directory, sys._getframe(1))
        if issubclass(type(argument), PATH_TYPES) and type(function) is not MethodDescriptorType:
            return self._run_untraced(self._record_call, function, argument, sys._getframe(1))
        return None if id(function) in PATH_FUNCTION_IDS else sys.monitoring.DISABLE

    def _record_working_directory(self, frame: FrameType) -> None:
        if not self._is_library_import(frame):
            self.recorder.add_dependency(Dependency("cwd", ""))

    def _record_call(self, function: Any, argument: Any, frame: FrameType) -> Any:
        path = os.fspath(argument)
        if id(function) in PATH_FUNCTION_IDS or _is_file(path):
            if not self._is_library_import(frame):
                self.recorder.add_path(Dependency("path", path))
                if function is os.stat:
                    self.recorder.add_existence_check(path)
            return None
        if self.libraries.is_library(frame.f_code.co_filename):
            return sys.monitoring.DISABLE
        if self._is_third_party(function):
            if self._is_data_directory(path):
                self.recorder.add_path(Dependency("tree", path))
            elif FILE_SUFFIX.search(path):  # a file that native code may fail to open
                self.recorder.add_path(Dependency("path", path))
        return None

    def _record_existing_files(self, value: Any) -> None:
        if isinstance(value, Mapping | list | tuple):
            for item in value.values() if isinstance(value, Mapping) else value:
                self._record_existing_files(item)
        elif isinstance(value, PATH_TYPES) and _is_file(os.fspath(value)):
            self.recorder.add_path(Dependency("path", os.fspath(value)))

    def _is_library_import(self, frame: FrameType | None) -> bool:
        """Return whether a library's import or a metadata lookup, not the plug-in, is running."""
        while frame and self.libraries.is_library(frame.f_code.co_filename):
            if frame.f_code.co_filename.startswith((*IMPORT_SYSTEM_FILES, METADATA_DIRECTORY)):
                return True
            frame = frame.f_back
        return False

    def _is_third_party(self, function: Any) -> bool:
        package = str(getattr(function, "__module__", None)).partition(".")[0]
        file = getattr(sys.modules.get(package), "__file__", None)
        return bool(
            file and package not in sys.stdlib_module_names and self.libraries.is_library(file)
        )

    def _is_data_directory(self, path: str) -> bool:
        """Return whether `path` is a directory, except one with unrelated files such as results."""
        shared_directories = (self.recorder.working_directory, Path(tempfile.gettempdir()))
        return os.path.isdir(path) and not any(  # noqa: PTH112 - `Path("")` is a directory
            directory.is_relative_to(Path(path).resolve()) for directory in shared_directories
        )

    def _is_in_working_directory(self, path: str) -> bool:
        return Path(path).absolute().is_relative_to(self.recorder.working_directory)


def _is_file(path: str) -> bool:
    return len(path) < MAX_PATH_LENGTH and os.path.isfile(path)  # noqa: PTH113 - a hot path
