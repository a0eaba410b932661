"""The import location of a model's class or function."""

import importlib.util
import pkgutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class ModelSource:
    """A parsed `module:attribute` or `file.py:attribute` reference."""

    location: str  # a module name or a file path; empty if the text has no colon
    attribute: str

    @classmethod
    def parse(cls, text: str) -> Self:
        location, _, attribute = text.rpartition(":")
        return cls(location, attribute)

    def __str__(self) -> str:
        return f"{self.location}:{self.attribute}"

    @property
    def path(self) -> Path | None:
        """The source file, or None if `location` is a module name."""
        return Path(self.location) if self.location.endswith(".py") else None

    def with_location(self, location: str | Path) -> Self:
        return replace(self, location=str(location))

    def load(self) -> Any:
        """Import and return the object. The directory of a source file is added to `sys.path`."""
        if (path := self.path) is None:
            return pkgutil.resolve_name(str(self))
        sys.path.insert(0, str(path.parent))
        # The prefix prevents a file such as `random.py` from shadowing a library.
        spec = importlib.util.spec_from_file_location(f"plug_in_{path.stem}", path)
        assert spec is not None
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        exec(compile(path.read_bytes(), path, "exec"), vars(module))  # bypasses stale bytecode
        return getattr(module, self.attribute)
