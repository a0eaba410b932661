"""Resolve a task's data to a local file: a path, a bundled dataset or a URL."""

import hashlib
import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks.config.locations import BUNDLED_DIRECTORY, BUNDLED_PREFIX, URL_PREFIXES
from benchmarks.errors import InputError, make_unknown_name_error
from forecasters.cache import get_cache_directory


def resolve_data_path(data: str, sha256: str | None, checksum_key: str = "sha256") -> Path:
    """Return the local path of `data`. `checksum_key` is the suite key that holds `sha256`."""
    if data.startswith(URL_PREFIXES):
        if sha256 is None:
            raise InputError(
                f"{data} needs `{checksum_key}` in a suite file. Add it, or download the file."
            )
        return _fetch_file(data, sha256.lower())
    if data.startswith(BUNDLED_PREFIX):
        bundled_paths = {
            BUNDLED_PREFIX + path.name: path
            for path in BUNDLED_DIRECTORY.iterdir()
            if path.suffix in {".csv", ".parquet"}
        }
        if data not in bundled_paths:
            raise make_unknown_name_error("file", data, bundled_paths)
        return bundled_paths[data]
    return Path(data)


def _fetch_file(url: str, sha256: str) -> Path:
    """Return the file from $BENCHMARKS_DATA, the cache or `url`, after verifying `sha256`."""
    import pooch  # slow to import

    file_name = Path(unquote(urlsplit(url).path)).name
    data_directory = os.environ.get("BENCHMARKS_DATA")
    if data_directory and (local_path := Path(data_directory, file_name)).is_file():
        if hashlib.sha256(local_path.read_bytes()).hexdigest() != sha256:
            raise InputError(f"{local_path} has the wrong SHA-256. Replace it with {url}")
        return local_path
    cache_directory = get_cache_directory() / "data" / hashlib.sha256(url.encode()).hexdigest()[:12]
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", fname=file_name, path=cache_directory))
    except ValueError as error:
        raise InputError(f"{url} has the wrong SHA-256, so it was discarded.") from error
    except OSError as error:
        raise InputError(
            f"Cannot download {file_name} ({type(error).__name__}). Fetch {url} and put it in "
            f"{cache_directory}, or in the directory that $BENCHMARKS_DATA names."
        ) from error
