from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def cl():
    pytest.importorskip("pyopencl.array")
    pytest.importorskip("pyopencl.tools")
    return pytest.importorskip("pyopencl")


@pytest.fixture
def queue(cl):
    """A queue in a context of the caller's own."""
    try:
        device = cl.get_platforms()[0].get_devices()[0]
    except cl.Error:
        pytest.skip("this machine has no OpenCL device")
    return cl.CommandQueue(cl.Context([device]), properties=cl.command_queue_properties.PROFILING_ENABLE)
