# The extension module, in the order of python/src/bindings.hpp.

import builtins
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

version: str

# diagnostics.cpp

def refuse(message: str, help: str = "") -> NoReturn: ...

# values.cpp

class DType:
    @staticmethod
    def named(name: str, /) -> DType: ...
    @staticmethod
    def vector(element: DType, lanes: int, /) -> DType: ...
    @staticmethod
    def record(name: str, fields: Sequence[tuple[str, DType]], /) -> DType: ...
    name: str
    size: int
    lanes: int
    element: DType
    fields: list[tuple[str, DType, int]]

class Object:
    @staticmethod
    def auto() -> Object: ...
    @staticmethod
    def constant(name: str, /) -> Object: ...
    @staticmethod
    def array(dtype: DType, shape: Sequence[int], packed: bytes, /) -> Object: ...

# catalog.cpp

class Parameter:
    name: str
    meaning: str
    type: str
    is_keyword_only: bool
    is_kwargs: bool
    has_default: bool
    default: Any

class Function:
    name: str
    aliases: list[str]
    summary: str
    parameters: list[Parameter]
    takes_kernel: bool
    returns_kernel: bool
    def __call__(self, positional: tuple[Any, ...], keywords: dict[str, Any], /) -> Any: ...

def catalog() -> list[Function]: ...

# kernels.cpp

class Kernel:
    name: str

class GeneratedCode:
    device_code: str
    functions: list[tuple[str, list[str], tuple[str, str, str], tuple[int, int, int]]]

def generate_code(kernel: Kernel, target: str, /) -> GeneratedCode: ...
def dependency_graph(kernel: Kernel, /) -> str: ...
def read_source(path: object, /) -> tuple[str, bytes]: ...
def load(
    path: str, text: bytes, schedule: object, kernel: object, definitions: object, target: str, /
) -> tuple[Kernel, str | None]: ...

# counts.cpp

class Count:
    def __init__(self) -> None: ...
    is_exact: bool
    def eval_with_dict(self, sizes: Mapping[str, int]) -> int: ...
    def __add__(self, other: Count, /) -> Count: ...
    def __mul__(self, factor: int, /) -> Count: ...

_Entries = list[tuple[dict[str, Any], Count]]

def count_operations(kernel: Kernel, options: dict[str, Any], /) -> _Entries: ...
def count_accesses(kernel: Kernel, options: dict[str, Any], /) -> _Entries: ...
def count_synchronization(kernel: Kernel, target: str, /) -> _Entries: ...
def count_footprints(kernel: Kernel, /) -> _Entries: ...

# devices.cpp

class Device:
    @staticmethod
    def best() -> Device: ...
    @staticmethod
    def open(id: object) -> Device: ...
    @staticmethod
    def list() -> builtins.list[Device]: ...
    id: str
    name: str
    target: str
    is_gpu: bool
    def finish(self) -> None: ...
