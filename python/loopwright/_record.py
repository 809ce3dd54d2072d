"""The base of loopy's small immutable classes, such as `ValueArg`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from loopwright import _catalog, _core
from loopwright._tags import as_tags, name_of

Self = TypeVar("Self", bound="Record")


def tree_of(expression: Any) -> Any:
    """Text, or an expression of the library's own, as a pymbolic tree."""
    return _core.expression_tree(expression) if isinstance(expression, (str, _core.Object)) else expression


class Record:
    """A call of a catalog entry that remembers its arguments: `class ValueArg(Record, function="ValueArg")`.

    The entry checks them at once. Each parameter is an attribute, which a subclass may refine with a property.
    A part of a kernel is a record too, which asks for its arguments only when they are needed.
    """

    _function: ClassVar[str]
    _defaults: ClassVar[dict[str, Any]]
    _alternatives: ClassVar[tuple[frozenset[str], ...]] = ()  # parameters of which only one may be given

    _fetch: Callable[[], dict[str, Any]]

    def __init_subclass__(cls, function: str | None = None) -> None:
        if function is not None:
            entry = _catalog.entries[function]
            cls._function = function
            cls._defaults = {parameter.name: parameter.default for parameter in entry.parameters}
            cls.__doc__ = cls.__doc__ or _catalog.docstring_of(entry)
            cls.__signature__ = _catalog.signature_of(entry)  # type: ignore[attr-defined]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        positional = dict(zip(self._defaults, args, strict=False))
        self._given = positional | kwargs
        if len(self._given) < len(args) + len(kwargs):
            _catalog.entries[self._function](args, kwargs)  # which says what is wrong
        self._value = self._checked()

    @classmethod
    def _view(cls: type[Self], fetch: Callable[[], dict[str, Any]], **known: Any) -> Self:
        view = cls.__new__(cls)
        vars(view).update(known, _fetch=fetch)
        return view

    @cached_property
    def _given(self) -> dict[str, Any]:
        return self._fetch()

    @cached_property
    def _value(self) -> Any:
        return self._checked()

    def _checked(self) -> Any:
        return _catalog.entries[self._function]((), self._keywords())

    def _keywords(self) -> dict[str, Any]:
        """The arguments as the entry takes them."""
        keywords = dict(self._given)
        if keywords.get("tags") is not None:
            keywords["tags"] = sorted(map(name_of, as_tags(keywords["tags"])))
        return keywords

    def copy(self: Self, **kwargs: Any) -> Self:
        """The same, with other values for some parameters."""
        replaced = {name for group in self._alternatives if not group.isdisjoint(kwargs) for name in group}
        return type(self)(**{name: value for name, value in self._given.items() if name not in replaced} | kwargs)

    def _argument(self, name: str) -> Any:
        """What was given for a parameter, or its default."""
        if name not in self._defaults:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return self._given.get(name, self._defaults[name])

    def _simplified(self) -> Any:
        return self._value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._argument(name)

    def _fields(self) -> list[Any]:
        values = [getattr(self, name) for name in self._defaults]
        return [value.tolist() if hasattr(value, "tolist") else value for value in values]

    def __eq__(self, other: object) -> bool:
        if self is other or type(self) is not type(other):
            return self is other
        return isinstance(other, Record) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((type(self).__name__, str(getattr(self, "id" if "id" in self._defaults else "name"))))

    def update_persistent_hash(self, key_hash: Any, key_builder: Any) -> None:
        key_hash.update(_stable_text([type(self).__name__, *self._fields()]).encode())

    def __getstate__(self) -> dict[str, Any]:
        return {name: _with_trees(value) for name, value in self._given.items()}

    def __setstate__(self, given: dict[str, Any]) -> None:
        self._given = given

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._given.items())})"


def _with_trees(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_with_trees, value))
    return tree_of(value) if isinstance(value, _core.Object) else value


def _stable_text(value: Any) -> str:
    """The same in every process, and never shortened."""
    if isinstance(value, (set, frozenset, dict)):
        return f"{{{', '.join(sorted(map(_stable_text, value)))}}}"
    if isinstance(value, (tuple, list)):
        return f"({', '.join(map(_stable_text, value))})"
    return _core.expression_text(value) if hasattr(value, "mapper_method") else repr(value)
