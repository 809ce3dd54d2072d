"""Calls on the caller's own queue and arrays."""

import numpy as np
import pytest

import loopwright as lp

twice = lp.make_kernel("{[i]: 0<=i<n}", "out[i] = 2*a[i]")


def test_outputs_and_the_event_are_pyopencl_s(cl, queue):
    event, (out,) = twice(queue, a=cl.array.arange(queue, 4, dtype=np.float32))
    assert type(event) is cl.Event
    assert type(out) is cl.array.Array
    assert (out + 1).get().tolist() == [1, 3, 5, 7]
    assert event.command_type == cl.command_type.NDRANGE_KERNEL
    assert event.profile.end >= event.profile.start


def test_views_are_used_in_place(cl, queue):
    whole = cl.array.arange(queue, 10, dtype=np.float32)
    out = whole[6:9]
    event, results = twice.executor(queue.context)(queue, a=whole[1:6:2], out=out)
    assert results[0] is out
    assert event in whole.events
    assert whole.get().tolist() == [0, 1, 2, 3, 4, 5, 2, 6, 10, 9]


def test_a_dropped_output_s_memory_is_not_reused_while_pyopencl_has_it(cl, queue):
    outputs = [twice(queue, a=cl.array.to_device(queue, np.full(3, k, np.float32)))[1][0] for k in range(3)]
    assert [out.get()[0] for out in outputs] == [0, 2, 4]


def test_the_queue_may_come_from_the_arrays_or_the_executor(cl, queue):
    assert twice(a=cl.array.arange(queue, 2, dtype=np.float32))[1][0].queue is queue
    count = lp.make_kernel("{[i]: 0<=i<n}", "out[i] = i")
    assert lp.CompiledKernel(queue.context, count)(n=3)[1][0].get().tolist() == [0, 1, 2]
    assert count(queue, n=0)[1][0].shape == (0,)


def test_out_host(cl, queue):
    a = np.arange(3, dtype=np.float32)
    assert twice(queue, a=cl.array.to_device(queue, a), out_host=True)[1][0].tolist() == [0, 2, 4]
    assert twice(queue, a=a, out_host=False)[1][0].get().tolist() == [0, 2, 4]


@pytest.mark.parametrize("is_shared", [False, True])
def test_outputs_come_from_the_allocator(cl, queue, is_shared):
    if is_shared and not cl.characterize.has_coarse_grain_buffer_svm(queue.device):
        pytest.skip("the device has no shared virtual memory")
    tools = cl.tools
    pool = (
        tools.SVMPool(tools.SVMAllocator(queue.context, queue=queue))
        if is_shared
        else tools.MemoryPool(tools.ImmediateAllocator(queue))
    )
    a = cl.array.to_device(queue, np.arange(3, dtype=np.float32), allocator=pool)
    _, (out,) = twice(queue, a=a, allocator=pool)
    assert pool.active_blocks == 2
    assert out.allocator is pool
    assert out.get().tolist() == [0, 2, 4]


@pytest.mark.parametrize("through_array", [False, True])
def test_a_call_waits_for_events_and_does_not_block(cl, queue, through_array):
    a, out = cl.array.zeros(queue, 3, np.float32), cl.array.zeros(queue, 3, np.float32)
    queue.finish()
    other, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    filled = cl.enqueue_fill_buffer(other, a.data, np.float32(4), 0, a.nbytes, wait_for=[gate])
    if through_array:
        a.add_event(filled)
    try:
        event, _ = twice(queue, a=a, out=out, wait_for=None if through_array else [filled])
        assert event.command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert out.get().tolist() == [8, 8, 8]


def test_an_array_of_another_context_is_refused(cl, queue):
    other = cl.CommandQueue(cl.Context([queue.device]))
    with pytest.raises(lp.LoopyError, match=r"'a'.*context"):
        twice(queue, a=cl.array.zeros(other, 3, np.float32))
    with pytest.raises(lp.LoopyError, match="need an OpenCL queue"):
        twice("c", a=cl.array.zeros(other, 3, np.float32))


def test_a_call_sees_an_array_as_it_is_now_and_keeps_none_alive(cl, queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    a = cl.array.to_device(queue, np.arange(4, dtype=np.float32), allocator=pool)
    assert twice(queue, a=a)[1][0].get().tolist() == [0, 2, 4, 6]
    a.shape, a.offset = (2,), 8
    assert twice(cl.CommandQueue(queue.context), a=a)[1][0].get().tolist() == [4, 6]
    a.offset = 4
    assert twice(queue, a=a)[1][0].get().tolist() == [2, 4]
    del a
    assert pool.active_blocks == 0
