"""`future.json`, which records the metric that selected the `future.csv` of the same stem."""

from pathlib import Path

from pydantic import ValidationError

from benchmarks.store.inventory import hash_file
from benchmarks.store.manifest import FrozenModel
from benchmarks.store.schema import FUTURE_METADATA_FILE

SUFFIX = Path(FUTURE_METADATA_FILE).suffix


class FutureMetadata(FrozenModel):
    metric: str
    sha256: str  # of the table, to identify a copy of it


def write_future_metadata(table_file: Path, metric: str) -> None:
    metadata = FutureMetadata(metric=metric, sha256=hash_file(table_file))
    table_file.with_suffix(SUFFIX).write_text(metadata.model_dump_json(indent=1), encoding="utf-8")


def find_future_metadata(table_file: Path, results_directory: Path) -> FutureMetadata | None:
    """Return the metadata beside `table_file`, or that of an equal table in `results_directory`."""
    if metadata := _read_metadata(table_file.with_suffix(SUFFIX)):
        return metadata
    digest, pattern = hash_file(table_file), f"*/{Path(FUTURE_METADATA_FILE).stem}*{SUFFIX}"
    matches = [
        (file.stat().st_mtime_ns, metadata)
        for file in results_directory.glob(pattern)
        if (metadata := _read_metadata(file)) and metadata.sha256 == digest
    ]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def _read_metadata(file: Path) -> FutureMetadata | None:
    try:
        return FutureMetadata.model_validate_json(file.read_bytes())
    except OSError, ValidationError:
        return None
