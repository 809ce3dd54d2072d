"""Schedules that nobody has to write."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from loopwright import _core
from loopwright._handle import Handle, Self, core_of


def auto_schedule_text(kernel: Handle, device: Any = None, sizes: Mapping[str, int] | None = None) -> str:
    """The schedule of `auto_schedule`, as lines of an `.lpy` file. Its comments say what stays sequential, and why."""
    return _core.auto_schedule_text(core_of(kernel), _core.Device.best() if device is None else device, sizes)


def auto_schedule(kernel: Self, device: Any = None, sizes: Mapping[str, int] | None = None) -> Self:
    """The kernel with a schedule that is found from its dependences, strides and reuse.

    :arg device: a `Device`, its id or a PyOpenCL queue; by default the best
    :arg sizes: typical values of the kernel's sizes. They choose among schedules, each of which is right at all sizes
    """
    return kernel._derived(
        _core.auto_schedule(core_of(kernel), _core.Device.best() if device is None else device, sizes)
    )
