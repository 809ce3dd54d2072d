"""Loopwright, a polyhedral kernel compiler with loopy's language and interface: `import loopwright as lp`."""

# The catalog comes first: the classes below take the place of its functions of the same names.
from loopwright._catalog import *  # noqa: F403

# isort: split
from loopwright._core import Device
from loopwright._files import load
from loopwright.codegen import (
    CodeGenerationResult,
    GeneratedProgram,
    generate_code,
    generate_code_v2,
    get_dot_dependency_graph,
    show_dependency_graph,
)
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
from loopwright.statistics import (
    CountGranularity,
    MemAccess,
    Op,
    Sync,
    ToCountMap,
    ToCountPolynomialMap,
    gather_access_footprint_bytes,
    gather_access_footprints,
    get_gmem_access_poly,
    get_mem_access_map,
    get_op_map,
    get_op_poly,
    get_synchronization_map,
    get_synchronization_poly,
    stringify_stats_mapping,
    sum_mem_access_to_bytes,
)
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
