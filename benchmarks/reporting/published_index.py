"""Write the index of `reports/published`: what each suite shows, with a link to its report."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.config.suite_file import find_built_in_suites, read_suite
from benchmarks.errors import InputError
from benchmarks.reporting.blocks import IndexEntry
from benchmarks.reporting.renderers.html import render_html_index
from benchmarks.reporting.renderers.markdown import parse_markdown_header, render_markdown_index
from benchmarks.store.atomic_write import stage_directory
from benchmarks.store.manifest import Manifest
from benchmarks.store.run_directory import RunDirectory
from benchmarks.store.schema import HTML_FILE, MANIFEST_FILE, MARKDOWN_FILE

INDEX_RENDERERS = {HTML_FILE: render_html_index, MARKDOWN_FILE: render_markdown_index}


def write_published_index(runs_directory: Path, reports_directory: Path) -> None:
    """List each run in `runs_directory` that has a report in `reports_directory`."""
    with stage_directory(reports_directory) as staging:  # the lock excludes concurrent runs
        entries = list(_iter_entries(runs_directory, reports_directory))
        for name, render_index in INDEX_RENDERERS.items():
            (staging / name).write_text(render_index(entries), encoding="utf-8", newline="\n")


def _iter_entries(runs_directory: Path, reports_directory: Path) -> Iterator[IndexEntry]:
    for manifest_file in sorted(runs_directory.glob(f"*/{MANIFEST_FILE}")):
        name = manifest_file.parent.name
        try:
            manifest = RunDirectory(manifest_file.parent).manifest
            report = (reports_directory / name / MARKDOWN_FILE).read_text("utf-8", errors="replace")
        except InputError, OSError:  # another run's damage must not fail this one
            continue
        # A checkout lacks the window errors that the headline was computed from.
        subtitle, headline = parse_markdown_header(report)
        yield IndexEntry(name, _get_description(manifest), subtitle, headline)


def _get_description(manifest: Manifest) -> str:
    """For a run that predates the key `description`, return that of the built-in suite."""
    if manifest.description is None and manifest.name in find_built_in_suites():
        return read_suite(manifest.name).description
    return manifest.description or ""
