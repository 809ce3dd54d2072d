"""What the extension module needs of PyOpenCL. It is imported only once the caller has imported that."""

from __future__ import annotations

import math
from typing import Any

import pyopencl as cl
import pyopencl.array

CommandQueue, Context, Event, MemoryObjectHolder = cl.CommandQueue, cl.Context, cl.Event, cl.MemoryObjectHolder
# OpenCL 1.2 has no shared virtual memory.
SVMPointer = getattr(cl, "SVMPointer", MemoryObjectHolder)
wrap_event, wrap_buffer = cl.Event.from_int_ptr, cl.Buffer.from_int_ptr


def new_queue(context: cl.Context) -> cl.CommandQueue:
    return cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)


def new_array(
    queue: cl.CommandQueue,
    data: Any,
    shape: tuple[int, ...],
    dtype: Any,
    strides: tuple[int, ...],
    offset: int,
    allocator: Any,
    event: cl.Event,
) -> pyopencl.array.Array:
    # The checks that `_fast` skips take longer than a whole call.
    return pyopencl.array.Array(
        None,
        shape,
        dtype,
        allocator=allocator,
        data=data,
        offset=offset,
        strides=strides,
        events=[event],
        _fast=True,
        _size=math.prod(shape),
        _context=queue.context,
        _queue=queue,
    )


def upload(queue: cl.CommandQueue, array: Any) -> pyopencl.array.Array:
    """A copy with the same strides, of a NumPy array that lies at the start of its base and may have padding."""
    storage = pyopencl.array.to_device(queue, array.base)
    return pyopencl.array.Array(queue, array.shape, array.dtype, data=storage.base_data, strides=array.strides)
