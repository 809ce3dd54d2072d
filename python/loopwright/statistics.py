"""What a kernel costs, as formulas in its sizes. The types of its inputs must be known.

With a `subgroup_size`, events count as loopy counts them: once for each sub-group, but for the global accesses that
differ between neighbours on `l.0`. With none, each work-item counts.
"""

from __future__ import annotations

from typing import Any

from loopwright import _core
from loopwright._count_maps import CountGranularity as CountGranularity
from loopwright._count_maps import MemAccess as MemAccess
from loopwright._count_maps import Op as Op
from loopwright._count_maps import Sync as Sync
from loopwright._count_maps import ToCountMap as ToCountMap
from loopwright._handle import Handle, core_of

ToCountPolynomialMap = ToCountMap

_GUESSED_SUBGROUP_SIZE = 32


def get_op_map(
    program: Handle,
    count_redundant_work: bool = False,
    count_within_subscripts: bool = True,
    subgroup_size: int | str | None = None,
    entrypoint: str | None = None,
    within: Any = None,
) -> ToCountMap:
    """The operations of the statements that `within` matches, by `Op`."""
    core = core_of(program, entrypoint)
    options = _options(count_redundant_work, subgroup_size, within)
    entries = _core.count_operations(core, options | {"count_within_subscripts": count_within_subscripts})
    granularity = _granularity(bool(subgroup_size))
    return ToCountMap({Op(**key, count_granularity=granularity, kernel_name=core.name): n for key, n in entries})


def get_mem_access_map(
    program: Handle,
    count_redundant_work: bool = False,
    subgroup_size: int | str | None = None,
    entrypoint: str | None = None,
    within: Any = None,
) -> ToCountMap:
    """The loads and stores of global and local memory, by `MemAccess`."""
    core = core_of(program, entrypoint)
    entries = _core.count_accesses(core, _options(count_redundant_work, subgroup_size, within))
    return ToCountMap()._collect((_access(key, core.name, bool(subgroup_size)), n) for key, n in entries)


def get_synchronization_map(
    program: Handle, subgroup_size: int | str | None = None, entrypoint: str | None = None
) -> ToCountMap:
    """The launches of one call, and the barriers that one work-item passes in it, by `Sync`."""
    core = core_of(program, entrypoint)
    entries = _core.count_synchronization(core, program.target._name)
    return ToCountMap({Sync(**key, kernel_name=core.name): n for key, n in entries})


def gather_access_footprints(
    program: Handle, ignore_uncountable: bool = False, entrypoint: str | None = None
) -> dict[tuple[str, str], _core.Count]:
    """How many distinct elements are touched, by the array's name and "read" or "write"."""
    return {_footprint(key): n for key, n in _core.count_footprints(core_of(program, entrypoint))}


def gather_access_footprint_bytes(
    program: Handle, ignore_uncountable: bool = False
) -> dict[tuple[str, str], _core.Count]:
    """The same in bytes."""
    return {_footprint(key): n * key["dtype"].itemsize for key, n in _core.count_footprints(core_of(program))}


def count(kernel: Handle, set: _core.Count, space: object = None) -> _core.Count:
    """A footprint as it is. loopy's are sets, which its users count with this."""
    return set


get_op_poly = get_op_map
get_synchronization_poly = get_synchronization_map


def get_gmem_access_poly(program: Handle) -> ToCountMap:
    """The older name of `get_mem_access_map`, for global memory."""
    return get_mem_access_map(program).filter_by(mtype="global")


def sum_mem_access_to_bytes(m: ToCountMap) -> ToCountMap:
    """The older name of `ToCountMap.to_bytes`."""
    return m.to_bytes()


def stringify_stats_mapping(m: ToCountMap) -> str:
    """The older name of `str`."""
    return f"{m}\n"


def _options(count_redundant_work: bool, subgroup_size: int | str | None, within: Any) -> dict[str, Any]:
    size = _GUESSED_SUBGROUP_SIZE if subgroup_size == "guess" else subgroup_size or 0
    return {"count_redundant_work": count_redundant_work, "subgroup_size": size, "within": within}


def _granularity(is_by_subgroup: bool) -> str:
    return CountGranularity.SUBGROUP if is_by_subgroup else CountGranularity.WORKITEM


def _access(key: dict[str, Any], kernel_name: str, has_subgroups: bool) -> MemAccess:
    return MemAccess(
        key["mtype"],
        key["dtype"],
        _strides(key["lid_strides"]),
        _strides(key["gid_strides"]),
        key["direction"],
        key["variable"],
        variable_tags=frozenset([key["variable_tag"]] if key["variable_tag"] else []),
        count_granularity=_granularity(has_subgroups and key["is_once_per_subgroup"]),
        kernel_name=kernel_name,
    )


def _strides(texts: dict[int, str]) -> dict[int, int | str]:
    return {axis: int(text) if text.lstrip("-").isdecimal() else text for axis, text in texts.items() if text != "0"}


def _footprint(key: dict[str, Any]) -> tuple[str, str]:
    return key["variable"], "read" if key["direction"] == "load" else "write"
