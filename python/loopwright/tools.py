"""Small helpers that loopy's users know."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from loopwright import _catalog, _core
from loopwright._caching import persistent_dict
from loopwright._paths import from_top


class Optional:
    """A value or none, where None is a value too. As a `temp_var_type`, one with a value declares a temporary."""

    def __init__(self, value: Any = ...) -> None:
        self._value = value

    @property
    def has_value(self) -> bool:
        return self._value is not ...

    @property
    def value(self) -> Any:
        if not self.has_value:
            raise AttributeError("this Optional has no value")
        return self._value

    def _simplified(self) -> Any:
        return _catalog.call("Optional", self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Optional) and bool(self._value == other._value)

    def __hash__(self) -> int:
        return hash(self._value)

    def update_persistent_hash(self, key_hash: Any, key_builder: Any) -> None:
        key_builder.rec(key_hash, (self._value,) if self.has_value else ())

    def __repr__(self) -> str:
        return f"Optional({self._value!r})" if self.has_value else "Optional()"


class UniqueNameGenerator:
    """Hands out names, numbered as the transformations number theirs."""

    def __init__(self, existing_names: Iterable[Any] = ()) -> None:
        self.existing_names = set(existing_names)
        self._last: dict[str, str] = {}  # counting on from there keeps a run of equal requests linear

    def __call__(self, based_on: str = "id") -> str:
        name = self._last[based_on] = _core.first_free_name(self._last.get(based_on, based_on), self.existing_names)
        self.existing_names.add(name)
        return name

    def is_name_conflicting(self, name: str) -> bool:
        return name in self.existing_names

    def add_name(self, name: str, conflicting_ok: bool = False) -> None:
        if name in self.existing_names and not conflicting_ok:
            _core.refuse(f"the name '{name}' is taken")
        self.existing_names.add(name)

    def add_names(self, names: Iterable[str], conflicting_ok: bool = False) -> None:
        for name in names:
            self.add_name(name, conflicting_ok)


def __getattr__(name: str) -> Any:
    """Kernels and their parts say how they are hashed, so `LoopyKeyBuilder` is pytools' own class."""
    return persistent_dict().KeyBuilder if name == "LoopyKeyBuilder" else from_top(__name__, name)
