"""Snapshots of files, which stay readable after another run replaces the files."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from benchmarks.errors import InputError
from benchmarks.store.inventory import CHUNK_BYTES

MAX_BUFFERED_BYTES = 2**22


class FileSnapshot:
    """A large file stays open. A small one is buffered, so that it costs no file descriptor."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.content: bytes | None = None
        self.file = pa.OSFile(os.fspath(path))
        self.version = self._get_version()
        if self.file.size() <= MAX_BUFFERED_BYTES:
            with self.file:
                self.content = self.file.read()

    def open(self) -> Any:
        """Return an Arrow file that supports random access."""
        if self.content is not None:
            return pa.BufferReader(self.content)
        if self._get_version() != self.version:
            raise InputError(f"{self.path} was overwritten in place after the run was opened.")
        return self.file

    def read_bytes(self) -> bytes:
        file = self.open()
        return bytes(file.read_at(file.size(), 0))

    def compute_digest(self) -> str:
        """Return the SHA-256 of the content."""
        file, digest = self.open(), hashlib.sha256()
        for offset in range(0, file.size(), CHUNK_BYTES):
            digest.update(file.read_at(CHUNK_BYTES, offset))
        return digest.hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "content": self.read_bytes()}

    def _get_version(self) -> tuple[int, int]:
        status = os.fstat(self.file.fileno())
        return status.st_size, status.st_mtime_ns


def snapshot_files(directory: Path, names: Iterable[str], marker: str) -> dict[str, FileSnapshot]:
    """Snapshot those of `names` that exist. Without the file `marker`, the result is empty."""
    marker_path = directory / marker
    if not marker_path.is_file():
        return {}
    try:
        with marker_path.open("rb") as marker_file:
            paths = [directory / name for name in names]
            snapshots = {path.name: FileSnapshot(path) for path in paths if path.is_file()}
            # A writer deletes the marker first, so an unchanged marker means no file changed.
            if os.path.samestat(os.fstat(marker_file.fileno()), marker_path.stat()):
                return snapshots
    except OSError as error:
        raise InputError(f"Cannot read {directory}: {error}.") from error
    raise InputError(f"Another run replaced {directory} while it was being read. Try again.")
