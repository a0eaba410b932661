"""The inventory of an output directory: the files that this package wrote and may replace."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from benchmarks.errors import InputError
from benchmarks.formatting import format_list
from benchmarks.store.signatures import find_generated_files

INVENTORY_FILE = ".benchmarks-files.json"
BINARY_SUFFIXES = (".parquet", ".png")
CHUNK_BYTES = 2**20
TIMESTAMP_RESOLUTION_SECONDS = 2  # a newer file may change again without a new timestamp

# Relative path → SHA-256 digests. While a file is being replaced, both versions are listed.
type Inventory = dict[str, list[str]]
_ADAPTER: TypeAdapter[Inventory] = TypeAdapter(Inventory)


def hash_file(path: Path) -> str:
    """Return the SHA-256 of `path`. CRLF in text counts as LF, since Git converts line endings."""
    if path.suffix in BINARY_SUFFIXES:
        status = path.stat()
        if time.time() - status.st_ctime < TIMESTAMP_RESOLUTION_SECONDS:
            return _hash_binary_file(path)
        return _hash_file_version(path, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    with path.open("rb") as file:
        digest = hashlib.sha256()
        while chunk := file.read(CHUNK_BYTES) + file.readline():  # never splits a CRLF
            digest.update(chunk.replace(b"\r\n", b"\n"))
        return digest.hexdigest()


@lru_cache
def _hash_file_version(path: Path, *_version: int) -> str:
    """A run checks each file before it fits and before it saves; a table can be gigabytes long."""
    return _hash_binary_file(path)


def _hash_binary_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_inventory(directory: Path) -> Inventory:
    """Return the stored inventory; without one, list the files that have a known signature."""
    with suppress(FileNotFoundError):
        if (inventory := parse_inventory((directory / INVENTORY_FILE).read_bytes())) is not None:
            return inventory
    return {name: [hash_file(directory / name)] for name in find_generated_files(directory)}


def parse_inventory(content: bytes) -> Inventory | None:
    """Return None if `content` is corrupt."""
    try:
        return _ADAPTER.validate_json(content)
    except ValidationError:
        return None


def write_inventory(inventory: Inventory, path: Path) -> None:
    path.write_bytes(_ADAPTER.dump_json(dict(sorted(inventory.items())), indent=1) + b"\n")


def is_unmodified(directory: Path, name: str, inventory: Inventory) -> bool:
    path = directory / name
    is_regular_file = path.is_file() and not path.is_symlink()
    return name in inventory and is_regular_file and hash_file(path) in inventory[name]


def check_conflicts(directory: Path, names: Iterable[str], inventory: Inventory) -> None:
    """Raise InputError if writing `names` would replace anything that is not in `inventory`."""
    conflicts = {}
    for name in names:
        path, parent = directory / name, (directory / name).parent
        has_parent = parent != directory and parent.exists(follow_symlinks=False)
        if has_parent and not parent.is_dir(follow_symlinks=False):
            conflicts[parent.name] = "a file or a symbolic link"
        elif path.exists(follow_symlinks=False) and not is_unmodified(directory, name, inventory):
            conflicts[name] = "modified" if name in inventory else "not written by benchmarks"
    if conflicts:
        described = format_list(f"{name} ({reason})" for name, reason in conflicts.items())
        raise InputError(
            f"Cannot replace files in {directory}: {described}. Move or delete them, or run with "
            "another --name or --out."
        )
