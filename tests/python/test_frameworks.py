"""PyTorch, CuPy and JAX, where they are installed. The tests of streams need a GPU."""

import numpy as np
import pytest

import loopwright as lp

twice = lp.make_kernel("{[i]: 0<=i<n}", "out[i] = 2*a[i]")
twice = lp.split_iname(twice, "i", 128, outer_tag="g.0", inner_tag="l.0")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cuda():
    if not any(device.target == "cuda" for device in lp.Device.list()):
        pytest.skip("this machine has no CUDA device")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    return request.param if request.param == "cpu" else request.getfixturevalue("cuda")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "complex64"])
def test_torch_tensors_are_shared(torch, place, dtype):
    whole = torch.arange(10, device=place).to(getattr(torch, dtype))
    _, (made,) = twice(a=whole[1::3])
    assert (made.device, made.dtype) == (whole.device, whole.dtype)
    assert made.tolist() == [2, 8, 14]
    twice(a=whole[:2], out=whole[7:9])
    assert whole.tolist() == [0, 1, 2, 3, 4, 5, 6, 0, 2, 9]


def test_a_call_takes_its_turn_in_torch_s_current_stream(torch, cuda):
    a = torch.zeros(1000, device=cuda)
    twice(a=a.add_(0))  # loading a kernel waits for the whole GPU
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        a += 1
        event, (out,) = twice(a=a)
        assert not event.is_done()
        assert (out + 1).tolist() == [3] * 1000


def test_a_call_takes_its_turn_in_cupy_s_current_stream(cuda):
    cupy = pytest.importorskip("cupy")
    source = (
        'extern "C" __global__ void late(float* a) { for (long t = clock64(); clock64() < t + 500000000;); *a = 4; }'
    )
    a = cupy.zeros(3, np.float32)
    twice(a=a)[0].wait()
    with cupy.cuda.Stream(non_blocking=True):
        cupy.RawKernel(source, "late")((1,), (1,), (a,))
        event, (out,) = twice(a=a)
        assert not event.is_done()
        assert type(out) is cupy.ndarray
        assert out.tolist() == [8, 0, 0]
        assert twice(a=a[::-1])[1][0].tolist() == [0, 0, 8]


def test_numpy_arrays_go_to_the_device_of_the_others(torch, cuda):
    out = np.zeros(3, np.float32)
    twice(a=torch.ones(3, device=cuda), out=out)
    assert out.tolist() == [2, 2, 2]
    assert twice.copy(target=lp.CudaTarget())(a=out)[1][0].tolist() == [4, 4, 4]
    with pytest.raises(lp.LoopyError, match="'out'"):
        twice(a=torch.ones(3, device=cuda), out=torch.ones(3))


def test_jax_arrays_are_read_and_never_written():
    jax = pytest.importorskip("jax")
    a = jax.numpy.arange(3.0)
    _, (out,) = twice(a=a)
    assert isinstance(out, jax.Array)
    assert out.tolist() == [0, 2, 4]
    with pytest.raises(ValueError, match="read-only"):
        twice(a=out, out=a)
