"""Find the built-in architectures by parsing their source, which avoids importing TensorFlow."""

import ast
from collections.abc import Iterator
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, NamedTuple

from forecasters.model_source import ModelSource
from forecasters.neural.spec import NetworkSpec, architecture

ARCHITECTURE_PACKAGE = "forecasters.neural.architectures"
ARCHITECTURE_DIRECTORY = Path(__file__).with_name("architectures")
DECORATOR_NAME = architecture.__name__


class ArchitectureDeclaration(NamedTuple):
    name: str
    summary: str  # the first line of the builder's docstring
    source: ModelSource


def scan_architectures(directory: Path = ARCHITECTURE_DIRECTORY) -> list[ArchitectureDeclaration]:
    """Return the builders that `@architecture` declares in `directory`, in source order."""
    declarations: dict[str, ArchitectureDeclaration] = {}
    # Unlike `glob`, `iterdir` raises if the directory is missing.
    for file in sorted(path for path in directory.iterdir() if path.suffix == ".py"):
        for declaration in _iter_declarations(file):
            if duplicate := declarations.get(declaration.name):
                raise ValueError(
                    f"The architecture '{declaration.name}' is declared by both "
                    f"{duplicate.source} and {declaration.source}."
                )
            declarations[declaration.name] = declaration
    return list(declarations.values())


def get_architecture_defaults(source: object) -> dict[str, Any]:
    """Return the defaults of `NetworkSpec`, and the literal ones of a built-in builder `source`."""
    defaults = {
        field.name: field.default for field in fields(NetworkSpec) if field.default is not MISSING
    }
    if not (isinstance(source, ModelSource) and source.location.startswith(ARCHITECTURE_PACKAGE)):
        return defaults
    file = ARCHITECTURE_DIRECTORY / f"{source.location.rpartition('.')[2]}.py"
    return defaults | {
        keyword.arg: keyword.value.value
        for node in ast.parse(file.read_bytes(), file).body
        if isinstance(node, ast.FunctionDef) and node.name == source.attribute
        for decorator in node.decorator_list
        if isinstance(decorator, ast.Call)
        for keyword in decorator.keywords
        if keyword.arg and isinstance(keyword.value, ast.Constant)
    }


def _iter_declarations(file: Path) -> Iterator[ArchitectureDeclaration]:
    module = ast.parse(file.read_bytes(), file)
    unrecognized = set(filter(_refers_to_decorator, ast.walk(module)))
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        for decorator in function.decorator_list:
            match decorator:
                case ast.Call(callee, [ast.Constant(str(name))]) if callee in unrecognized:
                    unrecognized.remove(callee)
                    summary = (ast.get_docstring(function) or "").partition("\n")[0]
                    source = f"{ARCHITECTURE_PACKAGE}.{file.stem}:{function.name}"
                    yield ArchitectureDeclaration(name, summary, ModelSource.parse(source))
    if unrecognized:
        line_number = min(getattr(node, "lineno", 0) for node in unrecognized)
        raise ValueError(
            f"{file}, line {line_number}: unsupported use of `{DECORATOR_NAME}`. Decorate a "
            f'top-level function with @{DECORATOR_NAME}("name"), using a positional string '
            "literal and no import alias."
        )


def _refers_to_decorator(node: ast.AST) -> bool:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name, asname=str()):
            return name == DECORATOR_NAME
    return False
