"""Writes the package's `__init__.pyi`, with the functions of the catalog, which have no source to read, and
a stub for each submodule that has no file.

The build runs it with the folder that holds the package as its argument.
"""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, sys.argv[1])

import loopwright
from loopwright import _catalog, _core, _paths

HEAD = '''# Written by the build.

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias, TypeVar

from loopwright._handle import Handle

class _Symbolic(Protocol):
    """A tag, a match or an address space."""

    def _simplified(self) -> Any: ...

_Kernel = TypeVar("_Kernel", bound=Handle)
_Text: TypeAlias = str | _Symbolic | type | None
_Names: TypeAlias = str | Iterable[Any] | None

__version__: str
'''

# By the catalog's words for them. All others take too many kinds of object to list.
TYPES = {
    "kernel": "_Kernel",
    "int": "int | None",
    "float": "float",
    "bool": "bool | None",
    "str": "_Text",
    "names": "_Names",
}


class Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


def imports(source: str) -> Iterator[str]:
    """Each public name that the source imports, and each public submodule, in the form that passes it on."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            names = [alias.name for alias in node.names if alias.name in loopwright.__all__]
            yield from (f"from {node.module} import {name} as {name}" for name in names)


def submodules(package: Path) -> Iterator[str]:
    names = {path.stem for path in package.iterdir() if path.is_dir() or path.suffix == ".py"}
    return (f"from . import {name} as {name}" for name in sorted(names) if not name.startswith("_"))


def definition(name: str, entry: _core.Function) -> str:
    types = {parameter.name: TYPES.get(parameter.type, "Any") for parameter in entry.parameters}
    parameters = [
        each.replace(
            annotation=Verbatim(types[each.name]), default=each.empty if each.default is each.empty else Verbatim("...")
        )
        for each in _catalog.signature_of(entry).parameters.values()
    ]
    result = "Any" if not entry.returns_kernel else "_Kernel" if entry.takes_kernel else "TranslationUnit"
    signature = inspect.Signature(parameters, return_annotation=Verbatim(result))
    return f"def {name}{signature}:\n    {_catalog.docstring_of(entry)!r}"


def main() -> None:
    package = Path(sys.argv[1]) / "loopwright"
    own = [name for name, function in _catalog.functions.items() if vars(loopwright).get(name) is function]
    lines = [HEAD, *submodules(package), *imports((package / "__init__.py").read_text(encoding="utf-8"))]
    lines += (definition(name, _catalog.entries[name]) for name in sorted(own))
    (package / "__init__.pyi").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for path in _paths.PATHS:
        stub = package.parent.joinpath(*path.split(".")).with_suffix(".pyi")
        stub.write_text("# Written by the build.\n\nfrom loopwright import *\n", encoding="utf-8")


if __name__ == "__main__":
    main()
