"""Save the models that were passed as objects, so that a suite file can refer to them."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle

from benchmarks.store.schema import OBJECT_MODULE_FILE
from forecasters.model_source import ModelSource

HEADER = '''"""The models that this run received as Python objects, pickled for suite.toml."""

import pickle
import sys
from pathlib import Path

sys.path.append(str((Path(__file__).parent / {script_directory!r}).resolve()))
'''


def write_object_module(
    objects: Mapping[str, Any], staging: Path, directory: Path
) -> dict[str, str]:
    """Return each object's `file.py:name` source, valid once `staging` moves to `directory`."""
    if not objects:
        return {}
    # A pickle refers by name to the modules beside the calling script.
    script_directory = Path(getattr(sys.modules["__main__"], "__file__", "script")).resolve().parent
    lines = [HEADER.format(script_directory=os.path.relpath(script_directory, directory.resolve()))]
    sources = {}
    module_path = (directory / OBJECT_MODULE_FILE).resolve()
    for index, (name, model) in enumerate(objects.items()):
        source = ModelSource(str(module_path), f"model_{index}")
        lines.append(f"{source.attribute} = pickle.loads({cloudpickle.dumps(model)!r})\n")
        sources[name] = str(source)
    (staging / OBJECT_MODULE_FILE).write_text("\n".join(lines), encoding="utf-8")
    return sources
