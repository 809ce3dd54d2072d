"""A pytest plugin, `-p as_loopy`, under which `import loopy` gives this package: for running loopy's own tests."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType


class Alias:
    def find_spec(self, name, path=None, target=None):
        return ModuleSpec(name, self) if name.partition(".")[0] == "loopy" else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        sys.modules[module.__name__] = import_module("loopwright" + module.__name__.removeprefix("loopy"))


sys.meta_path.insert(0, Alias())

# loopy's Fortran tests are skipped without the parser that it uses, and we need none.
sys.modules.setdefault("fparser", ModuleType("fparser"))

# One of loopy's test files subclasses this mapper as it is imported, and could not be collected without one.
import_module("loopwright.symbolic").CombineMapper = import_module("pymbolic.mapper").CombineMapper
