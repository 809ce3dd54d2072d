"""What only a call's sizes can settle."""

import numpy as np
import pytest

import loopwright as lp

window = lp.make_kernel("{[i]: 0<=i<n}", "out[i] = a[i + start]", [lp.GlobalArg("a", np.float64, "m"), ...])


def test_a_subscript_with_an_argument_is_checked_at_the_call(recwarn):
    a = np.arange(5.0)
    assert window(a=a, n=2, start=3)[1][0].tolist() == [3, 4]
    assert window(a=a, n=0, start=9)[1][0].size == 0
    assert not recwarn
    for start in (-1, 4):
        with pytest.raises(IndexError, match=rf"(?s)read of 'a' is out of bounds unless .*start = {start}"):
            lp.silence_warnings(window, "*")(a=a, n=2, start=start)


def test_source_for_such_a_subscript_comes_with_a_warning_unless_it_is_assumed(recwarn):
    lp.generate_code_v2(lp.assume(window, "0 <= start <= m - n"))
    assert not recwarn
    with pytest.warns(lp.LoopyWarning, match="out of bounds unless"):
        lp.generate_code_v2(lp.add_dtypes(window, {"start": np.int32}))


def test_a_subscript_that_no_call_could_keep_in_bounds_is_refused():
    knl = lp.make_kernel("{[i]: 0<=i<n}", "out[i] = a[i - 1]", [lp.GlobalArg("a", np.float64, "m"), ...])
    with pytest.raises(IndexError, match="is out of bounds"):
        lp.generate_code_v2(knl)


@pytest.mark.parametrize("on_queue", [False, True])
def test_a_group_takes_its_size_from_the_call(on_queue, request):
    place = request.getfixturevalue("queue") if on_queue else None
    text = """
        <> t[i] = a[e, i]
        out[e, j] = t[n - 1 - j] + sum(k, a[e, k])
    """
    knl = lp.make_kernel(["{[e]: 0<=e<count}", "{[i, j, k]: 0<=i,j,k<n}"], f"for e\n{text}\nend", assumptions="n != 9")
    knl = lp.tag_inames(knl, "e:g.0, i:l.0, j:l.0, k:l.0")
    for shape in [(2, 5), (3, 5), (2, 3)]:
        a = np.arange(np.prod(shape)).reshape(shape)
        np.testing.assert_array_equal(knl(place, a=a)[1][0], a[:, ::-1] + a.sum(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="this call has n = 9"):
        knl(place, a=np.ones((1, 9)))
    with pytest.raises(lp.LoopyError, match="no constant bounds"):
        lp.generate_code_v2(lp.add_dtypes(knl, {"a": np.int32}))
