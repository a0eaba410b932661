"""The rows of published scores that follow the models of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.analysis.task_groups import PublishedModel


@dataclass(frozen=True)
class PublishedRows:
    models: Sequence[PublishedModel]

    @property
    def source_numbers(self) -> Mapping[str, int]:
        sources = dict.fromkeys(model.source for model in self.models)
        return {source: number for number, source in enumerate(sources, start=1)}

    @property
    def labels(self) -> list[str]:
        return [f"{model.name} [{self.source_numbers[model.source]}]" for model in self.models]

    def describe_sources(self) -> str:
        if not self.models:
            return ""
        citations = (
            f"[{number}] {source.removesuffix('.')}."
            for source, number in self.source_numbers.items()
        )
        return " ".join(["Published scores, not run here and not ranked:", *citations])
