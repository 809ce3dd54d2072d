import numpy as np
import pytest

import loopwright as lp


def test_an_automatic_schedule_keeps_the_answer():
    knl = lp.make_kernel("{[i, j]: 0<=i<n and 0<=j<m}", "y[i] = sum(j, a[i, j]*x[j])")
    device = lp.Device.open("c")
    scheduled = lp.auto_schedule(knl, device)
    assert "g.0" in str(scheduled)
    a, x = np.arange(37.0 * 21).reshape(37, 21), np.arange(21.0)
    _, (y,) = scheduled(device, a=a, x=x)
    np.testing.assert_array_equal(y, a @ x)


def test_the_text_says_what_stays_sequential():
    recurrence = lp.make_kernel("{[i]: 1<=i<n}", "u[i] = u[i - 1]/2 + u[i]")
    assert "'i' stays sequential" in lp.auto_schedule_text(recurrence, "c")
    doubling = lp.make_kernel("{[i]: 0<=i<n}", "y[i] = 2*x[i]")
    assert "too little work" in lp.auto_schedule_text(doubling, "c", sizes={"n": 10})
    with pytest.raises(lp.LoopyError, match="sizes"):
        lp.auto_schedule(doubling, "c", sizes={"n": "many"})
