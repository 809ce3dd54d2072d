"""Functions that a kernel calls: other kernels, and the user's own in the target's language."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from loopwright import _catalog, _core
from loopwright._handle import Handle, core_of
from loopwright._paths import from_top
from loopwright._tags import object_named
from loopwright.diagnostic import LoopyTypeError, _wrong_type
from loopwright.kernel import LoopKernel
from loopwright.kernel.data import SubstitutionRule, ValueArg
from loopwright.kernel.function_interface import (
    CallableKernel,
    Overloads,
    PreambleGenerator,
    ScalarCallable,
    generated_preambles,
    in_key_order,
    sources_of,
)

Kernel = TypeVar("Kernel", bound=Handle)


def register_callable(
    translation_unit: Kernel, function_identifier: str, callable_: Any, redefining_not_ok: bool = True
) -> Kernel:
    """Gives a name to a `ScalarCallable`, or to a kernel. It hides a built-in function of that name."""
    view = _core.View(core_of(translation_unit))
    if redefining_not_ok and function_identifier in (*view.callees(), *dict(view.c_functions())):
        _core.refuse(f"the function '{function_identifier}' is registered already", "pass redefining_not_ok=False")
    callee = callable_.subkernel if isinstance(callable_, CallableKernel) else callable_
    if isinstance(callee, Handle):
        renamed = _core.edit(core_of(callee), name=function_identifier)
        return translation_unit._derived(_core.with_kernel(translation_unit._core, renamed))
    if not isinstance(callee, ScalarCallable):
        raise _wrong_type("a ScalarCallable or a kernel", callee)
    if hasattr(callee, "emit_call") or hasattr(callee, "emit_call_insn"):
        _core.refuse(
            f"'{function_identifier}' writes its own calls, which the compiler does not let it",
            "define a macro in generate_preambles, and give that as name_in_target",
        )
    return _with_functions(translation_unit, {function_identifier: callee})


def register_function_manglers(kernel: Kernel, manglers: Iterable[Callable[..., Any]]) -> Kernel:
    """Each is called as `mangler(kernel, name, arg_dtypes)`, and gives a `CallMangleInfo` or None.

    They are asked about the functions that the kernel calls by now, and before any earlier manglers.
    """
    view = _core.View(core_of(kernel))
    added, known = _functions(manglers), sources_of(kernel._core)
    taken = {*view.callees(), *dict(view.c_functions())} - {name for name in known if isinstance(known[name], tuple)}
    return _with_functions(kernel, {name: added + known.get(name, ()) for name in sorted(view.called() - taken)})


def register_preamble_generators(kernel: Kernel, preamble_generators: Iterable[PreambleGenerator]) -> Kernel:
    """Each is called with a `PreambleInfo`, and gives pairs of a key to sort by and text for the top of the source."""
    own = LoopKernel(core_of(kernel), kernel._extras)
    added = tuple(each for each in _functions(preamble_generators) if each not in own.preamble_generators)
    texts = [*own._view.preambles(), *in_key_order(generated_preambles(own, added))]
    core = _core.edit(own._core, preambles=list(dict.fromkeys(texts)))
    return _with_functions(
        kernel._derived(core, preamble_generators=added + own.preamble_generators), sources_of(kernel._core)
    )


def register_symbol_manglers(kernel: Kernel, manglers: Iterable[Callable[..., Any]]) -> Kernel:
    """Each is called as `mangler(kernel, name)` for the values that the kernel takes, and gives None or a dtype and C
    text. The text then stands for the name, which is no argument any more.
    """
    own, functions = LoopKernel(core_of(kernel), kernel._extras), _functions(manglers)
    values = [argument.name for argument in own.args if isinstance(argument, ValueArg)]
    found = {name: answer for name in values for mangler in reversed(functions) if (answer := mangler(own, name))}
    macros, rules = [], []
    for name, (dtype, text) in found.items():
        macro = f"lw_value_of_{name}"
        macros.append(_catalog.call("CFunction", macro, [], [dtype], macro, f"#define {macro}() ({text})"))
        rules.append(SubstitutionRule(name, (), f"{macro}()"))
    return kernel._derived(_core.edit(own._core, functions=macros, instructions=rules, removed_variables=list(found)))


def with_overloads_restored(core: _core.Kernel) -> _core.Kernel:
    """A kernel's text names its generic functions, and cannot hold them."""
    families = [(name, family) for name, family in _core.View(core).c_functions() if family]
    generic_functions = [(name, family, object_named(family)) for name, family in families]
    return _core.edit(core, generic_functions=generic_functions) if families else core


def with_shared_functions(kernels: Any) -> Any:
    """A list of kernels to be joined, in which equal registrations of a function are one. Other values stay."""
    if not isinstance(kernels, (list, tuple)) or not all(isinstance(kernel, Handle) for kernel in kernels):
        return kernels
    first: dict[str, Overloads] = {}
    shared = []
    for kernel in kernels:
        own = [object_named(family) for _, family in _core.View(kernel._core).c_functions() if family]
        twins = [twin for each in own if (twin := first.setdefault(each.name, each)).source == each.source]
        generic_functions = [(twin.name, twin.family, twin) for twin in twins if twin not in own]
        edited = _core.edit(kernel._core, generic_functions=generic_functions) if generic_functions else kernel._core
        shared.append(kernel._derived(edited))
    return type(kernels)(shared)


def _functions(given: Any) -> tuple[Any, ...]:
    functions = tuple(given) if isinstance(given, Iterable) else None
    if functions is None or not all(map(callable, functions)):
        raise LoopyTypeError("expected a list of functions")
    return functions


def _with_functions(kernel: Kernel, sources: dict[str, Any]) -> Kernel:
    own = LoopKernel(kernel._core, kernel._extras)
    overloads = [Overloads(name, source, own) for name, source in sources.items()]
    generic_functions = [(each.name, each.family, each) for each in overloads]
    return kernel._derived(_core.edit(kernel._core, generic_functions=generic_functions))


def __getattr__(name: str) -> Any:
    return from_top(__name__, name)
