"""Decompress a file, or the only table in a zip archive, within the size limit."""

import bz2
import gzip
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from compression import zstd
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from benchmarks.data.reading.formats.base import check_file_size, is_auxiliary_file
from benchmarks.data.reading.limits import LIMITS, check_limit
from benchmarks.data.reading.table import quote_cell
from benchmarks.errors import InputError
from benchmarks.formatting import format_list

STREAM_OPENERS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".zst": zstd.ZstdFile,
}
ZIP_SUFFIX = ".zip"
COMPRESSION_SUFFIXES = (*STREAM_OPENERS, ZIP_SUFFIX)
# zipfile raises RuntimeError for a password or an unsupported method.
DECOMPRESSION_ERRORS = (
    EOFError,
    RuntimeError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSION_SUFFIXES


def get_data_stem(path: Path) -> str:
    """Return `sales` for both `sales.csv` and `sales.csv.gz`."""
    return Path(path.stem).stem if is_compressed(path) else path.stem


def get_content_name(path: Path, table_suffixes: Collection[str]) -> str:
    """Return the name of the file that `decompress_file` yields."""
    if path.suffix.lower() != ZIP_SUFFIX:
        return path.stem if is_compressed(path) else path.name
    with _translate_errors(path), zipfile.ZipFile(path) as archive:
        return PurePosixPath(_select_member(path, archive, table_suffixes).filename).name


def measure_content_size(path: Path, table_suffixes: Collection[str]) -> int:
    """Return the decompressed size in bytes, or a lower bound if it exceeds the limit."""
    if not is_compressed(path):
        return path.stat().st_size
    with _translate_errors(path):
        if path.suffix.lower() == ZIP_SUFFIX:
            with zipfile.ZipFile(path) as archive:  # it never reads beyond `file_size`
                return _select_member(path, archive, table_suffixes).file_size
        # A stream has no reliable size field. Seeking decompresses without storing anything.
        with STREAM_OPENERS[path.suffix.lower()](path) as stream:
            return stream.seek(LIMITS["bytes"] + 1)


@contextmanager
def decompress_file(path: Path, table_suffixes: Collection[str] = ()) -> Iterator[Path]:
    """Yield a temporary file with the decompressed content, or `path` if it is not compressed.

    In a zip archive, a member with one of `table_suffixes` is preferred to any other.
    """
    check_file_size(path)
    if not is_compressed(path):
        yield path
        return
    size = measure_content_size(path, table_suffixes)
    check_limit("bytes", size, f"{path.name} decompresses to at least")
    with TemporaryDirectory() as directory:
        content_path = Path(directory, get_content_name(path, table_suffixes))
        with _open_content(path, table_suffixes) as stream, content_path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        yield content_path


@contextmanager
def _open_content(
    path: Path, table_suffixes: Collection[str]
) -> Iterator[IO[bytes] | BufferedIOBase]:
    with _translate_errors(path):
        if path.suffix.lower() == ZIP_SUFFIX:
            with (
                zipfile.ZipFile(path) as archive,
                archive.open(_select_member(path, archive, table_suffixes)) as member,
            ):
                yield member
        else:
            with STREAM_OPENERS[path.suffix.lower()](path) as stream:
                yield stream


def _select_member(
    path: Path, archive: zipfile.ZipFile, table_suffixes: Collection[str]
) -> zipfile.ZipInfo:
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not is_auxiliary_file(PurePosixPath(member.filename).name)
    ]
    tables = [
        member
        for member in files
        if PurePosixPath(member.filename).suffix.lower() in table_suffixes
    ] or files
    if not tables:
        raise InputError(f"{path.name} contains no table.")
    if len(tables) > 1:
        names = format_list(quote_cell(member.filename) for member in tables)
        raise InputError(
            f"{path.name} contains several files: {names}. Extract it, and pass one file or the "
            "directory."
        )
    return tables[0]


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except DECOMPRESSION_ERRORS as error:
        raise InputError(f"{path.name} cannot be decompressed: {error}.") from error
