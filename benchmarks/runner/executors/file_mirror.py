"""Mirror the client's files on a cluster worker, under a temporary root directory."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from importlib.machinery import all_suffixes
from pathlib import Path

from benchmarks.errors import InputError
from benchmarks.runner.dependencies.state import (
    INSTALLED_PREFIX,
    StateReader,
    list_children,
    list_files,
)
from benchmarks.runner.fitting import Job
from benchmarks.store.dependencies import Dependency, DependencyRecord
from benchmarks.store.fit_result import FitResult
from forecasters.model_source import ModelSource
from forecasters.model_spec import ModelSpec

ROOT_MARKER = "<mirror>"


def relocate_job(job: Job, mirror_root: Path) -> Job:
    """Return `job` with its source file replaced by the copy under `mirror_root`."""
    source = job.model.source
    if not isinstance(source, ModelSource) or (file := source.path) is None:
        return job
    source = source.with_location(mirror_root / file.relative_to(file.anchor))
    return replace(job, model=replace(job.model, source=source))


def mark_mirrored_paths(result: FitResult, mirror_root: Path) -> FitResult:
    """Replace `mirror_root` with `ROOT_MARKER` in the dependency record of `result`."""
    if result.dependencies is None:
        return result

    def mark_root(text: str) -> str:
        return text.replace(str(mirror_root), ROOT_MARKER)

    mark_dependency = partial(_map_dependency, convert=mark_root)
    record = _map_record(result.dependencies, mark_dependency, mark_root)
    return replace(result, dependencies=record)


class FileMirror:
    """The files to send with one model's jobs, extended from their dependency records."""

    def __init__(self) -> None:
        self.files: dict[Path, bytes | None] = {}  # None for a directory
        self.import_path: tuple[str, ...] = ()
        self._read_state = cache(lambda dependency: self._reader.read_state(dependency))

    @cached_property
    def _reader(self) -> StateReader:
        return StateReader()

    def add_plugin(self, model: ModelSpec) -> None:
        self.import_path = model.import_path
        if file := model.source_file:
            self._add_paths([file])

    def add_requested_files(self, record: DependencyRecord) -> set[Path]:
        """Add and return the client's paths behind the dependencies that differ on the worker."""
        paths: list[Path] = []
        for marked_dependency, state in record.states.items():
            dependency = self._localize_dependency(marked_dependency)
            initial_state = record.overwritten_states.get(marked_dependency, state)
            # Any other absolute path refers to the worker's own disk, and is never sent.
            is_mirrored = not Path(marked_dependency.name).is_absolute()
            if is_mirrored and self._read_state(dependency) != _remove_marker(initial_state):
                with suppress(OSError):
                    paths += self._list_paths(dependency)
        return self._add_paths(paths)

    def localize_record(self, record: DependencyRecord) -> DependencyRecord:
        """Return the record in the client's paths. A library of another version is an error."""
        record = _map_record(record, self._localize_dependency, _remove_marker)
        states = dict(record.states)
        for dependency, state in record.states.items():
            if dependency.kind == "import":
                states[dependency] = client_state = self._read_state(dependency)
                pair = {state, client_state}
                if len(pair) > 1 and all(text.startswith(INSTALLED_PREFIX) for text in pair):
                    raise InputError(
                        f"A Dask worker has {state.removeprefix(INSTALLED_PREFIX)}, but this "
                        f"machine has {client_state.removeprefix(INSTALLED_PREFIX)}. "
                        "Install the same versions on both."
                    )
        return replace(record, states=states)

    def _localize_dependency(self, dependency: Dependency) -> Dependency:
        """Map to the client's paths, adding the plug-in's `import_path`, which a record omits."""
        dependency = _map_dependency(dependency, _remove_marker)
        if dependency.kind != "import":
            return dependency
        return dependency._replace(search_path=(*dependency.search_path, *self.import_path))

    def _list_paths(self, dependency: Dependency) -> list[Path]:
        path = Path(dependency.name)
        match dependency.kind:
            case "path":
                return [path]
            case "listing":
                return [path, *list_children(path)]
            case "tree":
                return list_files(path)
            case "import":
                locations = self._reader.locate_module(dependency)
                is_library = self._reader.libraries.is_library
                return [
                    file
                    for location in locations
                    if not is_library(location)
                    for file in _list_module_files(Path(location))
                ]
        return []

    def _add_paths(self, paths: Iterable[Path]) -> set[Path]:
        absolute_paths = {Path(os.path.abspath(path)) for path in paths}  # noqa: PTH100
        for path in absolute_paths - self.files.copy().keys():
            with suppress(OSError):
                if path.is_dir() or path.is_file():
                    self.files[path] = None if path.is_dir() else path.read_bytes()
        return {path for path in absolute_paths if path in self.files}


def _list_module_files(location: Path) -> list[Path]:
    """Return a module's file, or all module files of a package to avoid a round trip for each."""
    if location.is_file():
        return [location]
    suffixes = tuple(all_suffixes())
    return [location, *(file for file in list_files(location) if file.name.endswith(suffixes))]


def _remove_marker(text: str) -> str:
    return text.replace(ROOT_MARKER, "")


def _map_dependency(dependency: Dependency, convert: Callable[[str], str]) -> Dependency:
    kind, name, search_path = dependency
    return Dependency(kind, convert(name), tuple(map(convert, search_path)))


def _map_record(
    record: DependencyRecord,
    convert_dependency: Callable[[Dependency], Dependency],
    convert_state: Callable[[str], str],
) -> DependencyRecord:
    def map_states(states: Mapping[Dependency, str]) -> dict[Dependency, str]:
        return {convert_dependency(key): convert_state(state) for key, state in states.items()}

    return DependencyRecord(map_states(record.states), map_states(record.overwritten_states))
