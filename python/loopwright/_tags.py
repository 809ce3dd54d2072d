"""The user's own tags. The library knows each by a name that starts with `@`, and carries that along."""

from __future__ import annotations

import os
import re
import threading
import zlib
from collections import ChainMap
from collections.abc import Hashable, Iterable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from loopwright.diagnostic import LoopyTypeError, LoopyValueError

Self = TypeVar("Self", bound="Taggable")

_names: dict[Hashable, str] = {}
_tags: dict[str, Any] = {}
_passing: WeakValueDictionary[str, Any] = WeakValueDictionary()
_objects = ChainMap(_tags, _passing)
_lock = threading.Lock()


class Passing:
    """An object that is known by its `family` for only as long as some kernel holds it."""

    def __init__(self) -> None:
        self.family = f"@{type(self).__name__}_{os.urandom(16).hex()}"
        _passing[self.family] = self


class LegacyStringInstructionTag:
    """A statement's tag that is only its text."""

    def __init__(self, value: str) -> None:
        self.value = value

    def _simplified(self) -> str:
        return self.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LegacyStringInstructionTag) and self.value == other.value

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"LegacyStringInstructionTag({self.value!r})"


def name_of(tag: Any) -> str:
    """Equal objects have one name. It comes from their `repr`, so that another process gives the same."""
    if isinstance(tag, (str, LegacyStringInstructionTag)):
        return tag if isinstance(tag, str) else tag.value
    try:
        if tag in _names:
            return _names[tag]
    except TypeError:
        raise LoopyTypeError(f"a tag must be hashable, and an object of type '{type(tag).__name__}' is not") from None
    kind = re.sub(r"\W", "_", type(tag).__name__, flags=re.ASCII)
    name = f"@{kind}_{zlib.crc32(repr(tag).encode(errors='replace')):08x}"
    with _lock:
        while name in _objects and _objects[name] != tag:
            name += "_"
        _objects[name] = tag
        _names[tag] = name
    return name


def object_named(name: str) -> Any:
    return _objects[name] if name in _objects else LegacyStringInstructionTag(name)


def tags_named(names: Iterable[str]) -> frozenset[Any]:
    return frozenset(map(object_named, names))


def objects_in(text: str) -> dict[str, Any]:
    """What a pickled kernel must take along, and hand to `remember`."""
    return {name: _objects[name] for name in re.findall(r"@\w+", text) if name in _objects}


def remember(objects: dict[str, Any]) -> None:
    with _lock:
        for name, tag in objects.items():
            if isinstance(tag, Passing):
                _passing.setdefault(name, tag)
            else:
                _tags.setdefault(name, tag)
                _names.setdefault(tag, name)


def as_tags(tags: Any) -> frozenset[Any]:
    """From nothing, one tag or several."""
    if tags is None:
        return frozenset()
    is_several = isinstance(tags, (set, frozenset, list)) or type(tags) is tuple
    return tags_named(map(name_of, tags if is_several else [tags]))


class Taggable:
    """Has `tags`, and a `copy` that takes them."""

    tags: frozenset[Any]

    def _with_tags(self: Self, tags: frozenset[Any]) -> Self:
        return self.copy(tags=tags)  # type: ignore[attr-defined, no-any-return]

    def tagged(self: Self, tags: Any) -> Self:
        return self._with_tags(self.tags | as_tags(tags))

    def without_tags(self: Self, tags: Any, verify_existence: bool = True) -> Self:
        unwanted = as_tags(tags)
        if verify_existence and not unwanted <= self.tags:
            raise LoopyValueError(f"there is no tag {next(iter(unwanted - self.tags))!r} to take off")
        return self._with_tags(self.tags - unwanted)

    def tags_of_type(self, tag_t: Any) -> frozenset[Any]:
        return frozenset(tag for tag in self.tags if isinstance(tag, tag_t))

    def tags_not_of_type(self, tag_t: Any) -> frozenset[Any]:
        return self.tags - self.tags_of_type(tag_t)
