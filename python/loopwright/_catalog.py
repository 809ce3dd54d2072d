"""The library's catalog as Python functions: `make_kernel` and every transformation.

They have no source of their own. The build writes their signatures to `__init__.pyi`.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from loopwright import _core
from loopwright._handle import Extras, Handle
from loopwright._tags import as_tags
from loopwright.diagnostic import LoopyError
from loopwright.options import Options
from loopwright.target import target_of

entries = {name: entry for entry in _core.catalog() for name in (entry.name, *entry.aliases)}


def call(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Calls an entry. A kernel that it gives has the class and the extras of the first kernel that it was given."""
    entry = entries[name]
    if entry.name in ("fuse_kernels", "merge"):
        from loopwright.transform.callable import with_shared_functions

        args = tuple(map(with_shared_functions, args))
        kwargs = {keyword: with_shared_functions(value) for keyword, value in kwargs.items()}
    try:
        result = entry(args, kwargs)
    except LoopyError:
        if entry.name not in ("make_kernel", "make_function") or not (kernel := _with_unlisted(entry, args, kwargs)):
            raise
        return kernel
    if isinstance(result, _core.Kernel):
        return _adopt(result, entry, args, kwargs)
    if isinstance(result, tuple):
        return tuple(_adopt(item, entry, args, kwargs) if isinstance(item, _core.Kernel) else item for item in result)
    return result


def _adopt(core: _core.Kernel, entry: _core.Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Handle:
    from loopwright.translation_unit import TranslationUnit

    kernels = _kernels_in([*args, *kwargs.values()])
    if not kernels:
        options = Options()._updated(kwargs.get("options"))._extra()
        extras = Extras(target_of(kwargs.get("target")), options, as_tags(kwargs.get("tags")))
        return _with_callbacks(TranslationUnit(core, extras), kwargs)
    model = kernels[0]
    if entry.name == "set_options":
        keywords = {name: value for name, value in kwargs.items() if value is not model}
        text = args[1] if len(args) > 1 else keywords.pop("options", None)
        return model._derived(core, options=model._extras.options._updated(keywords)._updated(text)._extra())
    if entry.takes_kernel:
        return model._derived(core)
    # What joins kernels gives a whole program.
    unlisted = frozenset(name for kernel in kernels for name in kernel._extras.unlisted)
    return TranslationUnit(core, model._derived(core, unlisted=unlisted)._extras)


def _with_unlisted(entry: _core.Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Handle | None:
    """The kernel, if all that the library holds against it is values that its data do not list.

    A symbol mangler may define those, also one that is registered later. `finished_core_of` refuses what is left.
    """
    from loopwright.kernel import LoopKernel, data

    given = args[2] if len(args) > 2 else kwargs.get("kernel_data")
    if given is None or any(isinstance(value, Iterator) for value in (*args, *kwargs.values())):  # which is used up
        return None
    items = [*given, ...] if isinstance(given, (list, tuple)) else [given, ...]
    if len(args) > 2:
        args = (*args[:2], items, *args[3:])
    else:
        kwargs = kwargs | {"kernel_data": items}
    try:
        kernel = _adopt(entry(args, kwargs), entry, args, kwargs)
    except LoopyError:
        return None
    own = LoopKernel(kernel._core, kernel._extras)
    listed = re.findall(r"\w+", " ".join(str(getattr(item, "name", item)) for item in items))
    unlisted = frozenset(own.arg_dict).difference(listed, own.all_params())
    # A function's arguments must be settled before a kernel calls it.
    may_wait = entry.name == "make_kernel" and all(isinstance(own.arg_dict[name], data.ValueArg) for name in unlisted)
    is_defined = not unlisted and kwargs.get("symbol_manglers")
    return kernel._derived(kernel._core, unlisted=unlisted) if is_defined or (unlisted and may_wait) else None


def _with_callbacks(kernel: Handle, kwargs: dict[str, Any]) -> Handle:
    from loopwright.transform import callable as callables

    for keyword in ("symbol_manglers", "function_manglers", "preamble_generators"):
        if kwargs.get(keyword):
            kernel = getattr(callables, f"register_{keyword}")(kernel, kwargs[keyword])
    return kernel


def _kernels_in(values: Iterable[Any]) -> list[Handle]:
    items = (item for value in values for item in (value if isinstance(value, (list, tuple)) else [value]))
    return [item for item in items if isinstance(item, Handle)]


def signature_of(entry: _core.Function) -> inspect.Signature:
    parameters = [_parameter(parameter) for parameter in entry.parameters]
    return inspect.Signature(sorted(parameters, key=lambda parameter: parameter.kind))


def _parameter(parameter: _core.Parameter) -> inspect.Parameter:
    if parameter.is_kwargs:
        return inspect.Parameter(parameter.name, inspect.Parameter.VAR_KEYWORD)
    kind = inspect.Parameter.KEYWORD_ONLY if parameter.is_keyword_only else inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(
        parameter.name, kind, default=parameter.default if parameter.has_default else inspect.Parameter.empty
    )


def docstring_of(entry: _core.Function) -> str:
    return "\n".join([entry.summary, "", *(f":arg {each.name}: {each.meaning}" for each in entry.parameters)]).strip()


def _function(name: str, entry: _core.Function) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        return call(name, *args, **kwargs)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = docstring_of(entry)
    function.__signature__ = signature_of(entry)  # type: ignore[attr-defined]
    return function


functions = {name: _function(name, entry) for name, entry in entries.items()}
__all__ = sorted(functions)


def __getattr__(name: str) -> Callable[..., Any]:
    """As globals, the functions would hide this module's own names, such as `Options`."""
    if name not in functions:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return functions[name]
