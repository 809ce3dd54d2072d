"""The base of loopy's small immutable classes, such as `ValueArg`."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar

from loopwright import _catalog

Self = TypeVar("Self", bound="Record")


class Record:
    """A call of a catalog entry that remembers its arguments: `class ValueArg(Record, function="ValueArg")`.

    The entry checks them at once. Each parameter is an attribute, which a subclass may refine with a property.
    """

    _function: ClassVar[str]

    def __init_subclass__(cls, function: str | None = None) -> None:
        if function is not None:
            entry = _catalog.entries[function]
            cls._function = function
            cls.__doc__ = cls.__doc__ or _catalog.docstring_of(entry)
            cls.__signature__ = _catalog.signature_of(entry)  # type: ignore[attr-defined]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        names = (parameter.name for parameter in _catalog.entries[self._function].parameters)
        self._value = _catalog.call(self._function, *args, **kwargs)
        self._given = dict(zip(names, args, strict=False)) | kwargs

    def copy(self: Self, **kwargs: Any) -> Self:
        """The same, with other values for some parameters."""
        return type(self)(**self._given | kwargs)

    def _argument(self, name: str) -> Any:
        """What was given for a parameter, or its default."""
        if name in self._given:
            return self._given[name]
        for parameter in _catalog.entries[self._function].parameters:
            if parameter.name == name:
                return parameter.default
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def _simplified(self) -> Any:
        return self._value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._argument(name)

    def _fields(self) -> list[Any]:
        values = [getattr(self, parameter.name) for parameter in _catalog.entries[self._function].parameters]
        return [value.tolist() if hasattr(value, "tolist") else value for value in values]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and type(self) is type(other) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((type(self).__name__, *(str(value) for value in self._fields()[:1])))

    def __getstate__(self) -> dict[str, Any]:
        return self._given

    def __setstate__(self, given: dict[str, Any]) -> None:
        Record.__init__(self, **given)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._given.items())})"
