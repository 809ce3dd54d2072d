"""Loopwright, a polyhedral kernel compiler with loopy's language and interface: `import loopwright as lp`."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

# The catalog comes first: the classes below take the place of its functions of the same names.
from loopwright._catalog import *  # noqa: F403

# isort: split
from loopwright import _paths
from loopwright._caching import CACHING_ENABLED, CacheMode, clear_in_mem_caches, memoize_on_disk, set_caching_enabled
from loopwright._core import Device, Event
from loopwright._files import load
from loopwright.auto_test import auto_test_vs_ref, random_arguments
from loopwright.automatic import auto_schedule, auto_schedule_text
from loopwright.codegen import (
    CodeGenerationResult,
    GeneratedProgram,
    generate_body,
    generate_code,
    generate_code_v2,
    generate_header,
    get_dot_dependency_graph,
    show_dependency_graph,
)
from loopwright.diagnostic import LoopyError, LoopyWarning
from loopwright.frontend.fortran import parse_transformed_fortran
from loopwright.kernel import KernelState, LoopKernel
from loopwright.kernel.data import (
    AddressSpace,
    ArrayArg,
    ConstantArg,
    GlobalArg,
    ImageArg,
    KernelArgument,
    SubstitutionRule,
    TemporaryVariable,
    ValueArg,
)
from loopwright.kernel.function_interface import (
    CallableKernel,
    CallMangleInfo,
    InKernelCallable,
    PreambleInfo,
    ScalarCallable,
)
from loopwright.kernel.instruction import (
    Assignment,
    AtomicInit,
    AtomicUpdate,
    BarrierInstruction,
    CallInstruction,
    CInstruction,
    HappensAfter,
    InstructionBase,
    LegacyStringInstructionTag,
    MultiAssignmentBase,
    NoOpInstruction,
    OrderedAtomic,
    UniqueName,
    VarAtomicity,
)
from loopwright.kernel.tools import (
    find_most_recent_global_barrier,
    get_global_barrier_order,
    get_iname_duplication_options,
    get_subkernels,
    has_schedulable_iname_nesting,
)
from loopwright.library import reduction as _reduction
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
    set_default_target,
)
from loopwright.target.execution import CompiledKernel, ExecutorBase
from loopwright.tools import Optional
from loopwright.transform import iname as _iname
from loopwright.transform.callable import (
    register_callable,
    register_function_manglers,
    register_preamble_generators,
    register_symbol_manglers,
)
from loopwright.transform.instruction import find_instructions, map_instructions
from loopwright.translation_unit import (
    TranslationUnit,
    for_each_kernel,
    kernel_from_text,
    make_program,
    t_unit_to_python,
)
from loopwright.tuning import TuneCandidate, TuneResult, tune
from loopwright.types import LoopyType, NumpyType, to_loopy_type, vec
from loopwright.typing import auto
from loopwright.version import MOST_RECENT_LANGUAGE_VERSION, VERSION, VERSION_TEXT

__version__ = VERSION_TEXT
_paths.add_modules()

# These load on first use: `array` imports NumPy and `symbolic` pymbolic, which take longer than all the rest.
_SYMBOLIC = ("LinearSubscript", "Reduction", "SubArrayRef", "TaggedVariable", "TypeCast", "parse")
_SUBMODULES = ("array", "symbolic")
for _name in _SYMBOLIC:
    globals().pop(_name, None)

if _TYPE_CHECKING:
    from loopwright import array as array
    from loopwright.symbolic import LinearSubscript, Reduction, SubArrayRef, TaggedVariable, TypeCast, parse


def __getattr__(name: str) -> object:
    if name in _SYMBOLIC:
        return getattr(_import_module("loopwright.symbolic"), name)
    if name in _SUBMODULES:
        return _import_module(f"loopwright.{name}")
    raise AttributeError(f"module 'loopwright' has no attribute '{name}'")


__all__ = [name for name in dir() if not name.startswith("_") and type(globals()[name]).__name__ != "module"]
__all__ += _SYMBOLIC
