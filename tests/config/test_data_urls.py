"""A task's `data` as a URL: download, cache and SHA-256 verification."""

import functools
import hashlib
import http.server
import threading
from pathlib import Path

import pytest

import benchmarks
from benchmarks.data.download import resolve_data_path

CONTENT = b"y\n1\n2\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def url(working_directory, monkeypatch):
    """Serve `CONTENT` from a local HTTP server, and yield its URL."""
    monkeypatch.setenv("BENCHMARKS_CACHE", str(working_directory / "cache"))
    monkeypatch.setenv("BENCHMARKS_DATA", str(working_directory / "local"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for directory in ("local", "served"):
        Path(directory).mkdir()
    Path("served/a b.csv").write_bytes(CONTENT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/a%20b.csv"
        server.shutdown()


def test_download_is_cached(url):
    assert resolve_data_path(url, SHA256).read_bytes() == CONTENT
    Path("served/a b.csv").unlink()
    assert resolve_data_path(url, SHA256).read_bytes() == CONTENT


def test_checksum_mismatch_is_rejected_and_not_cached(url):
    Path("served/a b.csv").write_text("other")
    with pytest.raises(benchmarks.InputError, match="wrong SHA-256"):
        resolve_data_path(url, SHA256)
    assert not list(Path("cache").rglob("*.csv"))


def test_data_directory_takes_precedence_and_is_verified(url, working_directory):
    Path("local/a b.csv").write_bytes(CONTENT)
    assert resolve_data_path(url, SHA256) == working_directory / "local" / "a b.csv"
    Path("local/a b.csv").write_text("other")
    with pytest.raises(benchmarks.InputError, match="wrong SHA-256"):
        resolve_data_path(url, SHA256)


def test_download_error_names_directory_for_manual_copy(url):
    Path("served/a b.csv").unlink()
    with pytest.raises(benchmarks.InputError, match="Fetch http") as error_info:
        resolve_data_path(url, SHA256)
    directory = Path(str(error_info.value).partition("put it in ")[2].partition(", or")[0])
    (directory / "a b.csv").write_bytes(CONTENT)
    assert resolve_data_path(url, SHA256).read_bytes() == CONTENT
