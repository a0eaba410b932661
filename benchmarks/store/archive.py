"""Archive an earlier `future.csv`, its metadata and its plot under a timestamped name."""

import re
from datetime import datetime
from pathlib import Path

from benchmarks.store.inventory import hash_file, read_inventory
from benchmarks.store.schema import FUTURE_FILES, FUTURE_METADATA_FILE

ARCHIVE_NAME = re.compile(r"future-\d{4}-\d\d-\d\d-\d{4}-[0-9a-f]{6}(-\d+)?\.csv")


def archive_forecast(directory: Path) -> None:
    """Rename the files, even if the user has edited them. The caller must hold the lock."""
    inventory = read_inventory(directory)
    paths = [directory / name for name in FUTURE_FILES if name in inventory]
    if not (paths := [path for path in paths if path.is_file(follow_symlinks=False)]):
        return
    modified_at = datetime.fromtimestamp(paths[0].stat().st_mtime)
    stem = base_stem = f"future-{modified_at:%Y-%m-%d-%H%M}-{hash_file(paths[0])[:6]}"
    copy_number = 1
    while any(directory.glob(f"{stem}.*")):
        copy_number += 1
        stem = f"{base_stem}-{copy_number}"
    for path in paths:
        path.rename(path.with_stem(stem))


def find_latest_archive(directory: Path) -> Path | None:
    archives = [path for path in directory.glob("*.csv") if ARCHIVE_NAME.fullmatch(path.name)]
    return max(archives, key=lambda path: path.lstat().st_mtime_ns, default=None)


def delete_duplicate_archive(archive: Path) -> None:
    """Delete the table `archive` with its metadata, and its plot, if equal to the current ones."""
    for name in FUTURE_FILES:
        current = archive.with_name(name)
        archived = archive.with_suffix(current.suffix)
        is_equal = archived.is_file() and hash_file(archived) == hash_file(current)
        if not is_equal and name != FUTURE_METADATA_FILE:
            return
        archived.unlink(missing_ok=True)
