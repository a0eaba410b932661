"""Atomic writes: a file or directory is either fully updated or left unchanged."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from benchmarks.errors import InputError
from benchmarks.store.inventory import (
    INVENTORY_FILE,
    check_conflicts,
    hash_file,
    is_unmodified,
    read_inventory,
    write_inventory,
)

STAGING_DIRECTORY = ".benchmarks-partial"


@contextmanager
def translate_write_errors(directory: Path) -> Iterator[None]:
    """Create `directory`, and convert an OSError, such as a full disk, to an InputError."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {directory}: {error.strerror or error}. Earlier results are "
            "unchanged. Free disk space, or choose another directory with --out."
        ) from error


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory` and exclude other writers. The lock is reentrant within a thread."""
    lock_path = directory.absolute().with_name(f".{directory.name}.lock")
    with translate_write_errors(directory), FileLock(lock_path, is_singleton=True):
        yield


@contextmanager
def stage_directory(
    directory: Path, marker: str | None = None, obsolete: Collection[str] = ()
) -> Iterator[Path]:
    """Yield a staging directory, whose files move into `directory` once all are written.

    The `marker` file is deleted first and moved last, so a directory that has it is consistent.
    Files named in `obsolete` are deleted if they are not rewritten. Only unmodified files of the
    inventory are ever replaced or deleted.
    """
    with lock_directory(directory):
        staging = directory / STAGING_DIRECTORY
        shutil.rmtree(staging, ignore_errors=True)  # a killed run may have left it
        staging.mkdir()
        try:
            yield staging
            _commit_files(staging, directory, marker, obsolete)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _commit_files(
    staging: Path, directory: Path, marker: str | None, obsolete: Collection[str]
) -> None:
    paths = [path for path in staging.rglob("*") if path.is_file()]
    new_inventory = {path.relative_to(staging).as_posix(): [hash_file(path)] for path in paths}
    old_inventory = read_inventory(directory)
    check_conflicts(directory, new_inventory, old_inventory)
    deleted = [
        name
        for name in obsolete
        if name not in new_inventory and is_unmodified(directory, name, old_inventory)
    ]
    retained = {
        name: digests
        for name, digests in old_inventory.items()
        if name not in deleted and (directory / name).exists()
    }
    # The interim inventory lists both versions, so the next run can replace whatever a kill leaves.
    interim = old_inventory | {
        name: [*old_inventory.get(name, ()), *digests] for name, digests in new_inventory.items()
    }
    write_inventory(interim, staging / "interim.json")
    write_inventory(retained | new_inventory, staging / INVENTORY_FILE)
    (staging / "interim.json").replace(directory / INVENTORY_FILE)
    if marker is not None:
        (directory / marker).unlink(missing_ok=True)
    for name in deleted:
        (directory / name).unlink(missing_ok=True)
    for name in [*sorted(new_inventory, key=lambda name: name == marker), INVENTORY_FILE]:
        (directory / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(directory / name)


def check_replaceable(directory: Path, names: Collection[str], archived: bool = False) -> None:
    """Raise InputError if `stage_directory` would later reject the files `names`.

    With `archived`, modified files are accepted, since they are archived before they are replaced.
    """
    if not directory.exists(follow_symlinks=False):
        return
    if not directory.is_dir():
        raise InputError(f"{directory} is not a directory. Run with another --name or --out.")
    with lock_directory(directory):
        check_writable(directory)
        inventory = read_inventory(directory)
        if archived:
            names = [
                name
                for name in names
                if name not in inventory or not (directory / name).is_file(follow_symlinks=False)
            ]
        check_conflicts(directory, names, inventory)


def write_atomically(path: Path, content: bytes) -> None:
    with (
        translate_write_errors(path.parent),
        tempfile.TemporaryDirectory(dir=path.parent) as staging_directory,
    ):
        staged_path = Path(staging_directory, "partial")
        staged_path.write_bytes(content)
        staged_path.replace(path)


def check_writable(directory: Path) -> None:
    """Raise InputError if no file can be created in `directory`."""
    with translate_write_errors(directory), tempfile.TemporaryFile(dir=directory):
        pass
