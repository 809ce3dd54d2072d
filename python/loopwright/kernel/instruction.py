"""Statements as objects."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, TypeVar

from loopwright import _catalog, _core
from loopwright._record import Record, tree_of
from loopwright._tags import LegacyStringInstructionTag, Taggable, as_tags
from loopwright.tools import Optional

__all__ = [
    "Assignment",
    "AtomicInit",
    "AtomicUpdate",
    "BarrierInstruction",
    "BreakInstruction",
    "CInstruction",
    "CallInstruction",
    "HappensAfter",
    "InstructionBase",
    "LegacyStringInstructionTag",
    "MultiAssignmentBase",
    "NoOpInstruction",
    "OrderedAtomic",
    "UniqueName",
    "VarAtomicity",
    "make_assignment",
]

Self = TypeVar("Self", bound="InstructionBase")


class UniqueName(NamedTuple):
    """As an id: this name, or this with a number if it is taken."""

    name: str


class HappensAfter(NamedTuple):
    """A dependency. It holds within each iteration of the shared loops, so `instances_rel` must be None."""

    variable_name: str | None
    instances_rel: Any


class VarAtomicity:
    """For an assignment's `atomicity`."""

    def __init__(self, var_name: str) -> None:
        self.var_name = var_name

    def _simplified(self) -> Any:
        return _catalog.call(type(self).__name__)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.var_name)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.var_name!r})"


class OrderedAtomic(VarAtomicity):
    """Every atomic access is relaxed, and holds for the whole device."""


class AtomicUpdate(OrderedAtomic):
    """The statement reads and writes its assignee at once."""


class AtomicInit(OrderedAtomic):
    """The statement gives an atomic variable its first value."""


def _name_set(names: Any) -> frozenset[str]:
    if isinstance(names, str):
        return frozenset(name.strip() for name in names.split(",") if name.strip())
    return frozenset(names or ())


def _several(expressions: Any) -> tuple[Any, ...]:
    if expressions is None:
        return ()
    return tuple(expressions) if isinstance(expressions, (tuple, list, set, frozenset)) else (expressions,)


def _ids_of(dependencies: Mapping[str, HappensAfter]) -> list[str]:
    if any(getattr(each, "instances_rel", None) is not None for each in dependencies.values()):
        _core.refuse("a dependency cannot have a relation between iterations", "give instances_rel=None")
    return list(dependencies)


class InstructionBase(Record, Taggable):
    """Any statement."""

    _alternatives = (frozenset({"happens_after", "depends_on"}),)

    def _keywords(self) -> dict[str, Any]:
        keywords = super()._keywords()
        if isinstance(keywords.get("id"), UniqueName):
            keywords["id_prefix"] = keywords.pop("id").name
        for name in ("happens_after", "depends_on"):
            given = keywords.get(name)
            if isinstance(given, Mapping):
                keywords[name] = _ids_of(given)
            elif isinstance(given, str) and given.startswith("*"):
                keywords |= {name: given[1:], "depends_on_is_final": True}
        return keywords

    @cached_property
    def depends_on(self) -> frozenset[str]:
        keywords = self._keywords()
        return _name_set(keywords.get("depends_on") or keywords.get("happens_after"))

    @property
    def happens_after(self) -> dict[str, HappensAfter]:
        return dict.fromkeys(sorted(self.depends_on), HappensAfter(None, None))

    @property
    def within_inames(self) -> frozenset[str]:
        return _name_set(self._argument("within_inames"))

    @property
    def groups(self) -> frozenset[str]:
        return _name_set(self._argument("groups"))

    @property
    def conflicts_with_groups(self) -> frozenset[str]:
        return _name_set(self._argument("conflicts_with_groups"))

    @property
    def no_sync_with(self) -> frozenset[tuple[str, str]]:
        return frozenset(self._argument("no_sync_with") or ())

    @property
    def priority(self) -> int:
        return self._argument("priority") or 0

    @cached_property
    def predicates(self) -> frozenset[Any]:
        return frozenset(map(tree_of, self._conditions))

    @cached_property
    def tags(self) -> frozenset[Any]:  # type: ignore[override]
        return as_tags(self._argument("tags"))

    @property
    def _conditions(self) -> tuple[Any, ...]:
        return _several(self._argument("predicates"))

    @property
    def _targets(self) -> tuple[Any, ...]:
        return ()

    @property
    def _values(self) -> tuple[Any, ...]:
        return ()

    @cached_property
    def assignees(self) -> tuple[Any, ...]:
        return tuple(map(tree_of, self._targets))

    def assignee_var_names(self) -> tuple[str, ...]:
        return tuple(_core.target_parts(target)[0] for target in self._targets)

    def assignee_subscript_deps(self) -> tuple[frozenset[str], ...]:
        swept = self.sub_array_ref_inames()
        return tuple(_core.mentions(_core.target_parts(target)[1])[0] - swept for target in self._targets)

    def read_dependency_names(self) -> frozenset[str]:
        return _core.mentions((self._values, self._conditions))[0].union(*self.assignee_subscript_deps())

    def write_dependency_names(self) -> frozenset[str]:
        return _core.mentions(self._targets)[0]

    def dependency_names(self) -> frozenset[str]:
        return self.read_dependency_names() | self.write_dependency_names()

    def reduction_inames(self) -> frozenset[str]:
        return _core.mentions((self._values, self._conditions))[1]

    def sub_array_ref_inames(self) -> frozenset[str]:
        return _core.mentions((self._values, self._targets))[2]

    def _transformed(self, f: Callable[[Any], Any], assignee_f: Callable[[Any], Any]) -> dict[str, Any]:
        return {}

    def with_transformed_expressions(
        self: Self, f: Callable[[Any], Any], assignee_f: Callable[[Any], Any] | None = None
    ) -> Self:
        """With `f` applied to each of its expressions, and `assignee_f`, if given, to the assignees."""
        predicates = tuple(f(tree_of(condition)) for condition in self._conditions)
        return self.copy(predicates=predicates, **self._transformed(f, assignee_f or f))

    def _body(self) -> str:
        return "... nop"

    def __str__(self) -> str:
        options = {
            "id": [self.id] if isinstance(self.id, str) else [],
            "dep": sorted(self.depends_on),
            "inames": sorted(self.within_inames),
            "if": [_core.expression_text(condition) for condition in self._conditions],
        }
        listed = ", ".join(f"{name}={':'.join(values)}" for name, values in options.items() if values)
        return f"{self._body()}  {{{listed}}}" if listed else self._body()


class MultiAssignmentBase(InstructionBase):
    """An assignment or a call."""

    @property
    def _values(self) -> tuple[Any, ...]:
        return (self._argument("expression"),)

    @cached_property
    def expression(self) -> Any:
        return tree_of(self._argument("expression"))

    def _body(self) -> str:
        targets = ", ".join(map(_core.expression_text, self._targets))
        return f"{targets} = {_core.expression_text(self._values[0])}".removeprefix(" = ")


class Assignment(MultiAssignmentBase, function="Assignment"):
    @property
    def _targets(self) -> tuple[Any, ...]:
        return (self._argument("assignee"),)

    @property
    def assignee(self) -> Any:
        return self.assignees[0]

    @property
    def assignee_name(self) -> str:
        return self.assignee_var_names()[0]

    @property
    def atomicity(self) -> tuple[VarAtomicity, ...]:
        return _several(self._argument("atomicity"))

    @property
    def temp_var_type(self) -> Any:
        return self._argument("temp_var_type") or Optional()

    @property
    def temp_var_types(self) -> tuple[Any, ...]:
        return (self.temp_var_type,)

    def _transformed(self, f: Callable[[Any], Any], assignee_f: Callable[[Any], Any]) -> dict[str, Any]:
        return {"assignee": assignee_f(self.assignee), "expression": f(self.expression)}


class CallInstruction(MultiAssignmentBase, function="CallInstruction"):
    @property
    def _targets(self) -> tuple[Any, ...]:
        given = self._argument("assignees")
        return _several(_core.expression_tree(f"({given},)") if isinstance(given, str) else given)

    def _keywords(self) -> dict[str, Any]:
        return super()._keywords() | ({"assignees": self._targets} if "assignees" in self._given else {})

    def _transformed(self, f: Callable[[Any], Any], assignee_f: Callable[[Any], Any]) -> dict[str, Any]:
        return {"assignees": tuple(map(assignee_f, self.assignees)), "expression": f(self.expression)}


class CInstruction(InstructionBase, function="CInstruction"):
    @property
    def _targets(self) -> tuple[Any, ...]:
        given = self._argument("assignees")
        return tuple(part for part in given.split(";") if part.strip()) if isinstance(given, str) else _several(given)

    @property
    def _values(self) -> tuple[Any, ...]:
        return (*self.read_variables, *(value for _, value in self.iname_exprs))

    @property
    def read_variables(self) -> frozenset[str]:
        return _name_set(self._argument("read_variables"))

    @cached_property
    def iname_exprs(self) -> tuple[tuple[str, Any], ...]:
        given = self._argument("iname_exprs")
        items = sorted(_name_set(given)) if isinstance(given, str) else _several(given)
        return tuple((item, tree_of(item)) if isinstance(item, str) else (item[0], tree_of(item[1])) for item in items)

    def _transformed(self, f: Callable[[Any], Any], assignee_f: Callable[[Any], Any]) -> dict[str, Any]:
        bindings = tuple((name, f(value)) for name, value in self.iname_exprs)
        return {"iname_exprs": bindings, "assignees": tuple(map(assignee_f, self.assignees))}

    def _body(self) -> str:
        return str(self.code)


class NoOpInstruction(InstructionBase, function="NoOpInstruction"):
    pass


class BarrierInstruction(InstructionBase, function="BarrierInstruction"):
    def _body(self) -> str:
        return f"... {self.synchronization_kind[0]}barrier"


class BreakInstruction(InstructionBase):
    """A `break`, or the test of a `while`. Only kernel text can make one."""

    _defaults = NoOpInstruction._defaults

    def _checked(self) -> NoReturn:
        _core.refuse("a 'break' or a 'while' cannot be changed, or moved to another kernel", "write it as text")

    def _body(self) -> str:
        return "break"


def make_assignment(assignees: Any, expression: Any, temp_var_types: Any = None, **kwargs: Any) -> MultiAssignmentBase:
    """An `Assignment` if that can hold it, and otherwise a `CallInstruction`."""
    targets = _several(assignees)
    if len(targets) == 1 and not _core.mentions((targets, expression))[2]:
        return Assignment(targets[0], expression, temp_var_type=temp_var_types and temp_var_types[0], **kwargs)
    return CallInstruction(targets, expression, temp_var_types=temp_var_types, **kwargs)
