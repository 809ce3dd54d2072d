"""Loopwright, a polyhedral kernel compiler with loopy's language and interface: `import loopwright as lp`."""

# The catalog comes first: the classes below take the place of its functions of the same names.
from loopwright._catalog import *  # noqa: F403

# isort: split
from loopwright._core import Device
from loopwright.codegen import CodeGenerationResult, generate_code_v2
from loopwright.diagnostic import LoopyError, LoopyWarning
from loopwright.kernel import LoopKernel
from loopwright.kernel.data import (
    AddressSpace,
    ArrayArg,
    ConstantArg,
    GlobalArg,
    ImageArg,
    KernelArgument,
    TemporaryVariable,
    ValueArg,
)
from loopwright.options import Options
from loopwright.target import (
    CFamilyTarget,
    CTarget,
    CudaTarget,
    CWithGNULibcTarget,
    ExecutableCTarget,
    ExecutableCWithGNULibcTarget,
    OpenCLTarget,
    PyOpenCLTarget,
    TargetBase,
)
from loopwright.translation_unit import TranslationUnit
from loopwright.types import LoopyType, NumpyType, to_loopy_type
from loopwright.typing import auto
from loopwright.version import MOST_RECENT_LANGUAGE_VERSION, VERSION, VERSION_TEXT

__version__ = VERSION_TEXT
__all__ = [name for name in dir() if not name.startswith("_") and type(globals()[name]).__name__ != "module"]
