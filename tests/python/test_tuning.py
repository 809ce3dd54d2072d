"""The tuner from Python. tests/tuning has the search, the faults and the records."""

import numpy as np
import pytest

import loopwright as lp

# The schedule gives an assumption, by which a call shows which value it got. Only the last one suits the sizes.
TEXT = """
param TILE = 3 in (3, 7, 4)
kernel twice
    domain <[i]: 0<=i<n>
    arg a: float32
    out[i] = 2*a[i]
end
sizes n=64
schedule whole_tiles
    assume("n mod %d = 0" % TILE)
    split_iname("i", TILE, outer_tag="g.0", inner_tag="l.0")
end
"""
EIGHT = np.arange(8, dtype=np.float32)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_TUNING_DIR", str(tmp_path / "records"))
    (tmp_path / "twice.lpy").write_text(TEXT)
    return tmp_path / "twice.lpy"


@pytest.mark.parametrize("device", lp.Device.list(), ids=lambda device: device.id)
def test_later_calls_take_the_winner(path, device):
    with pytest.raises(lp.LoopyError, match="assumes"):
        lp.load(path)(device, a=EIGHT)
    result = lp.tune(path, device, {"a": EIGHT}, budget=600)
    assert result.best.values == {"TILE": 4}
    assert [each.fate for each in result.candidates] == ["refused", "refused", "timed"]
    assert "best: -D TILE=4" in str(result)
    for kernel in (result.kernel, lp.load(path)):
        assert kernel(device, a=EIGHT)[1][0].tolist() == (2 * EIGHT).tolist()
    for kernel in (lp.load(path, tuned=False), lp.load(path, definitions={"TILE": 7})):
        with pytest.raises(lp.LoopyError, match="assumes"):
            kernel(device, a=EIGHT)


def test_a_kernel_is_tuned_with_the_automatic_schedule(path):
    kernel = lp.add_dtypes(lp.make_kernel("{[i]: 0<=i<n}", "out[i] = 2*a[i]"), {"a": np.float32})
    result = lp.tune(kernel, "c", {"n": 10**6}, budget=0.001, store=False)
    assert result.record is None
    assert result.best.values
    assert result.kernel(a=EIGHT)[1][0].tolist() == (2 * EIGHT).tolist()
