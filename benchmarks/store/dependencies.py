"""The files and modules that a plug-in's fit used, and the state of each."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self


class Dependency(NamedTuple):
    """A file, directory or module that a fit read.

    `path` is a file's content, `listing` a directory's entries, and `tree` all content under it.
    """

    kind: Literal["path", "listing", "tree", "import", "cwd"]
    name: str  # a path, absolute or relative to the working directory; or a top-level module
    search_path: tuple[str, ...] = ()  # of an import: the entries that the plug-in added


@dataclass(frozen=True)
class DependencyRecord:
    states: Mapping[Dependency, str]
    # The dependencies that the fit itself modified, with their states before it did.
    overwritten_states: Mapping[Dependency, str] = field(default_factory=dict)

    def to_json(self) -> bytes:
        tables = [sorted(self.states.items()), sorted(self.overwritten_states.items())]
        return json.dumps(tables).encode()

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        states, overwritten_states = (
            {Dependency(kind, name, tuple(entries)): state for (kind, name, entries), state in rows}
            for rows in json.loads(content)
        )
        return cls(states, overwritten_states)
