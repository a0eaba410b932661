"""Describe where a report's numbers came from: commands, versions, commits and hardware."""

from collections.abc import Iterator

from benchmarks.formatting import format_count, format_list
from benchmarks.reporting.blocks import Block, BulletList, CodeBlock, Heading, Paragraph, Section
from benchmarks.reporting.number_format import format_duration
from benchmarks.reporting.path_stripping import strip_directories
from benchmarks.scoring.metrics import METRICS
from benchmarks.store.manifest import Manifest, SourceRun


def build_reproduction_section(manifest: Manifest) -> Section:
    blocks: list[Block] = [CodeBlock(strip_directories(manifest.command))]
    data_hashes = ", ".join(f"{task.name} {task.data_hash[:12]}" for task in manifest.tasks)
    # `store.signatures` identifies a Markdown report by this last line.
    last_item = f"Data, by SHA-256 of the values: {data_hashes}."
    if manifest.sources:
        for source in manifest.sources:
            blocks += _iter_source_blocks(manifest, source)
        blocks += [Heading("All runs"), BulletList((last_item,))]
    else:
        blocks.append(BulletList((*_describe_run(manifest), last_item)))
    return Section("Reproduce", tuple(blocks))


def describe_cache_use(run: Manifest | SourceRun) -> str:
    return f"Trained {format_count(run.trained, 'fit')} and reused {run.reused:,}."


def describe_merge(manifest: Manifest) -> Iterator[str]:
    """Yield what a reader must know before comparing the models of a merged run."""
    yield f"Merged from {format_list(source.name for source in manifest.sources)}."
    yield from manifest.merge_notes
    if names := {model.original_name: None for model in manifest.models if model.original_name}:
        yield (
            "Named MODEL@RUN, because their settings, members, trials, seeds or scores differ "
            f"between the runs: {format_list(names, len(names))}."
        )
    if len({source.seeds for source in manifest.sources}) > 1:
        seeds = (f"{item.name} has {format_list(item.seeds, 3)}" for item in manifest.sources)
        yield f"The seeds differ: {'; '.join(seeds)}."
    if others := [source for source in manifest.sources if source.metric != manifest.metric]:
        metrics = (f"{METRICS[source.metric].label} in {source.name}" for source in others)
        yield (
            "Any trials and ensemble weights were selected by their own run's ranking metric: "
            f"{format_list(metrics)}."
        )
    if len({_format_hardware(source) for source in manifest.sources}) > 1:
        yield "The runs used different machines, so their times are not comparable."
    else:
        yield "Times from different machines, or under different loads, are not comparable."


def _iter_source_blocks(manifest: Manifest, source: SourceRun) -> Iterator[Block]:
    supplied = [model.name for model in manifest.models if model.runs[0] == source.name]
    shared = [model.name for model in manifest.models if source.name in model.runs[1:]]
    sentences = [f"Created on {source.created[: len('YYYY-MM-DD')]}."]
    if supplied:
        sentences.append(f"Source of {format_list(supplied, max_count=len(supplied))}.")
    if shared:
        sentences.append(f"It also ran {format_list(shared, max_count=len(shared))}.")
    yield Heading(f"Run {source.name}")
    yield Paragraph(" ".join(sentences))
    yield CodeBlock(strip_directories(source.command))
    yield BulletList(tuple(_describe_run(source)))


def _describe_run(run: Manifest | SourceRun) -> Iterator[str]:
    duration = format_duration(run.seconds)
    yield f"{describe_cache_use(run)} That took {duration} on {_format_hardware(run)}."
    yield f"Seeds: {format_list(run.seeds)}."
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    yield f"Versions: {versions}."
    if run.git:
        changes = ", with uncommitted changes" if run.git.dirty else ""
        yield f"Git commit of the working directory: {run.git.commit}{changes}."


def _format_hardware(run: Manifest | SourceRun) -> str:
    return ", ".join(
        f"{value} cores" if key == "cores" else str(value) for key, value in run.hardware.items()
    )
