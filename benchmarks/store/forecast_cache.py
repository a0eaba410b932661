"""A cache of backtest forecasts, keyed by the hash of their inputs. Entries are never evicted."""

import hashlib
import os
from collections.abc import Iterable
from compression.zstd import ZstdError
from dataclasses import dataclass
from pathlib import Path

from benchmarks.store.atomic_write import write_atomically
from benchmarks.store.cache_entry import (
    CHECKSUM_BYTES,
    ENTRY_SUFFIX,
    encode_entry,
    read_entry,
    verify_entry,
)
from benchmarks.store.dependencies import Dependency, DependencyRecord
from benchmarks.store.fit_result import BacktestForecasts

RECORD_ID_LENGTH = 32


@dataclass(frozen=True)
class ForecastCache:
    directory: Path

    def save(self, key: str, backtest: BacktestForecasts) -> str:
        """Save `backtest` and return its key. A plug-in has one variant per dependency record."""
        if backtest.dependencies is not None:
            content = backtest.dependencies.to_json()
            record_id = hashlib.sha256(content).hexdigest()[:RECORD_ID_LENGTH]
            write_atomically(self._get_record_path(record_id), content)
            key = f"{key}/{record_id}"
        write_atomically(self._get_forecast_path(key), encode_entry(backtest))
        return key

    def is_intact(self, key: str) -> bool:
        """Return whether the entry exists and matches its checksum."""
        try:
            return verify_entry(self._get_forecast_path(key))
        except OSError:
            return False

    def read_checksum(self, key: str) -> str | None:
        """Return the checksum and size that identify the entry's content; None if it is missing."""
        try:
            with self._get_forecast_path(key).open("rb") as file:
                return f"{file.read(CHECKSUM_BYTES).hex()}-{file.seek(0, os.SEEK_END)}"
        except OSError:
            return None

    def load(self, key: str) -> BacktestForecasts | None:
        """Return None if the entry is missing or truncated. `is_intact` detects other damage."""
        try:
            return read_entry(self._get_forecast_path(key))
        except OSError, ValueError, ZstdError:
            return None

    def list_variants(self, key: str) -> dict[str, str]:
        """Map the key of each variant of `key` to the id of its record, newest first."""
        files = self._get_forecast_path(key).with_suffix("").glob(f"*{ENTRY_SUFFIX}")
        newest_first = sorted(files, key=lambda file: file.stat().st_mtime_ns, reverse=True)
        return {f"{key}/{file.stem}": file.stem for file in newest_first}

    def load_record(self, record_id: str) -> DependencyRecord | None:
        """Return None if the record is missing or corrupt."""
        try:
            content = self._get_record_path(record_id).read_bytes()
        except OSError:
            return None
        is_intact = hashlib.sha256(content).hexdigest().startswith(record_id)
        return DependencyRecord.from_json(content) if is_intact else None

    def save_lineage(self, dependency: Dependency, states: Iterable[str], lineage: str) -> None:
        for state in states:
            write_atomically(self._get_lineage_path(dependency, state), lineage.encode())

    def load_lineage(self, dependency: Dependency, state: str) -> str | None:
        try:
            return self._get_lineage_path(dependency, state).read_text("utf-8", errors="replace")
        except OSError:
            return None

    def save_run_fingerprint(self, run_directory: Path, fingerprint: str) -> None:
        write_atomically(self._get_run_fingerprint_path(run_directory), fingerprint.encode())

    def load_run_fingerprint(self, run_directory: Path) -> str | None:
        try:
            return self._get_run_fingerprint_path(run_directory).read_text(
                "utf-8", errors="replace"
            )
        except OSError:
            return None

    def _get_run_fingerprint_path(self, run_directory: Path) -> Path:
        return self.directory / "runs" / run_directory.parent.name / run_directory.name

    def _get_record_path(self, record_id: str) -> Path:
        return self.directory / "dependencies" / f"{record_id}.json"

    def _get_lineage_path(self, dependency: Dependency, state: str) -> Path:
        digest = hashlib.sha256(repr((*dependency, state)).encode()).hexdigest()
        return self.directory / "lineages" / digest

    def _get_forecast_path(self, key: str) -> Path:
        return self.directory / key[:2] / f"{key}{ENTRY_SUFFIX}"
