"""Serialize a job and its files for a machine that shares no file system with the client."""

import platform
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Self

import cloudpickle

from benchmarks.runner.cache_keys import hash_checkpoint, hash_project_source, list_distributions
from benchmarks.runner.executors.worker_process import WorkerRequest
from benchmarks.runner.fitting import Job
from forecasters.model_spec import ModelSpec


@dataclass(frozen=True)
class RemoteJob:
    """A job with its files. All paths are relative to the root of the client's file system."""

    pickled_job: bytes
    is_plugin: bool
    working_directory: Path
    fit_count: int
    preload_modules: tuple[str, ...]
    timeout: float | None
    files: dict[Path, bytes | None]  # None for a directory
    import_path: list[Path]
    distributions: list[str]
    checkpoint_model: ModelSpec | None  # the model, if it may have a checkpoint to verify
    client_environment: dict[str, str]

    @classmethod
    def from_job(cls, job: Job, timeout: float | None, files: dict[Path, bytes | None]) -> Self:
        model = job.model
        directories = [Path(entry).resolve() for entry in (*model.import_path, *sys.path)]
        distributions = list_distributions(model)
        checkpoint_model = model if model.extra else None
        return cls(
            pickled_job=cloudpickle.dumps(job),
            is_plugin=model.is_plugin,
            working_directory=_strip_anchor(Path.cwd()),
            fit_count=len(job.fits),
            preload_modules=model.preload_modules,
            timeout=timeout,
            files={_strip_anchor(path): content for path, content in files.items()},
            import_path=[
                _strip_anchor(directory)
                for directory in directories
                if any(file.is_relative_to(directory) for file in files)
            ],
            distributions=distributions,
            checkpoint_model=checkpoint_model,
            client_environment=_describe_environment(distributions, checkpoint_model),
        )

    def find_environment_mismatches(self) -> list[str]:
        """Describe each difference from the client, whose versions are in the cache keys."""
        actual = _describe_environment(self.distributions, self.checkpoint_model)
        return [
            f"{name} is {actual[name]}, not {expected}"
            for name, expected in self.client_environment.items()
            if actual[name] != expected
        ]

    def extract_to(self, mirror_root: Path) -> WorkerRequest:
        """Recreate the client's files under `mirror_root`, and return a request that uses them."""
        for path, content in ({self.working_directory: None} | self.files).items():
            directory = mirror_root / (path if content is None else path.parent)
            directory.mkdir(parents=True, exist_ok=True)
            if content is not None:
                (mirror_root / path).write_bytes(content)
        import_path = [*(str(mirror_root / entry) for entry in self.import_path), *sys.path]
        return WorkerRequest(
            pickled_job=self.pickled_job,
            fit_count=self.fit_count,
            preload_modules=self.preload_modules,
            timeout=self.timeout,
            is_plugin=self.is_plugin,
            working_directory=mirror_root / self.working_directory,
            import_path=import_path,
            mirror_root=mirror_root,
        )


def _strip_anchor(path: Path) -> Path:
    return path.relative_to(path.anchor)


def _describe_environment(
    distributions: Iterable[str], checkpoint_model: ModelSpec | None
) -> dict[str, str]:
    return {name: _find_version(name) for name in distributions} | {
        "Python": platform.python_version(),
        "the project source hash": hash_project_source()[:12],
        "the checkpoint hash": str(checkpoint_model and hash_checkpoint(checkpoint_model))[:12],
    }


def _find_version(distribution_name: str) -> str:
    try:
        return metadata.version(distribution_name)
    except metadata.PackageNotFoundError:
        return "missing"
