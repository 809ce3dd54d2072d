import numpy as np
import pytest

import loopwright as lp

reference = lp.add_dtypes(lp.make_kernel("{[i]: 0<=i<n}", "out[i] = alpha*a[i]"), {"a, alpha": np.float32})
wrong = lp.make_kernel("{[i]: 0<=i<n}", "out[i] = alpha*a[i] + 1")
quiet = {"parameters": {"n": 100, "fixed_since": 1}, "quiet": True}


def test_it_checks_and_times_in_the_caller_s_context(queue, capsys):
    knl = lp.split_iname(reference, "i", 16, outer_tag="g.0", inner_tag="l.0")
    result = lp.auto_test_vs_ref(reference, queue.context, knl, [100], ["products"], {"n": 100}, print_code=False)
    assert result["max_error"] < 1e-6
    assert all(result[key] > 0 for key in ("elapsed_event", "elapsed_wall", "timing_rounds", "ref_elapsed_wall"))
    assert "products/s" in capsys.readouterr().out


def test_a_mismatch_is_raised_unless_the_check_is_off_or_the_caller_s_own():
    with pytest.raises(lp.diagnostic.AutomaticTestFailure, match="100 of the 100 elements of 'out'"):
        lp.auto_test_vs_ref(reference, "c", wrong, **quiet)
    assert "max_error" not in lp.auto_test_vs_ref(reference, "c", do_check=False, **quiet)
    lp.auto_test_vs_ref(
        reference, "c", wrong, check_result=lambda a, b: (np.allclose(a, b + 1, atol=1e-6), ""), **quiet
    )
    with pytest.raises(lp.diagnostic.AutomaticTestFailure, match="'out': never"):
        lp.auto_test_vs_ref(reference, "c", check_result=lambda a, b: (False, "never"), **quiet)


def test_random_arguments_suit_a_call():
    gather = lp.make_kernel(
        "{[i]: 0<=i<n}",
        "out[i] = alpha*a[where[i], 1]",
        [lp.GlobalArg("a", np.float32, (3, 2), order="F"), lp.ValueArg("alpha", np.float32), ...],
    )
    gather = lp.add_dtypes(gather, {"where": np.int32})
    arguments = lp.random_arguments(gather, {"n": 50})
    assert arguments["n"] == 50
    assert len(set(arguments["where"])) > 1
    assert (gather(**arguments)[1][0] == arguments["alpha"] * arguments["a"][arguments["where"], 1]).all()


def test_two_layouts_get_the_same_random_arrays(queue):
    by_rows = lp.add_dtypes(lp.make_kernel("{[i, j]: 0<=i<n and 0<=j<3}", "out[i] = sum(j, a[i, j])"), {"a": np.int32})
    padded = lp.add_padding(by_rows, "a", 0, 8)
    first, arrays = lp.auto_test.make_ref_args(by_rows, queue, {"n": 4})
    second = lp.auto_test.make_args(padded, queue, arrays, {"n": 4})
    assert second["a"].strides == (32, 4)
    assert padded(queue, **second)[1][0].get().tolist() == first["a"].get().sum(axis=1).tolist()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", ["n", "7"])
def test_split_axes_are_compared_element_by_element(order, rows):
    def ramp(step):
        knl = lp.make_kernel(f"{{[i, j]: 0<=i<{rows} and 0<=j<2}}", f"out[i, j] = a[i, j] + {step}*i")
        return lp.add_dtypes(knl, {"a": np.int32})

    options = {"parameters": {"n": 7}, "quiet": True}
    lp.auto_test_vs_ref(ramp(1), "c", lp.split_array_axis(ramp(1), "a, out", 0, 3, order), **options)
    with pytest.raises(lp.diagnostic.AutomaticTestFailure, match=r"12 of the 14 elements of 'out': out\[1, 0\]"):
        lp.auto_test_vs_ref(ramp(1), "c", lp.split_array_axis(ramp(2), "a, out", 0, 3, order), **options)


def test_an_untyped_array_that_is_updated_gets_the_type_of_its_update():
    seen = []

    def note_type(actual, expected):
        seen.append(actual.dtype)
        return (actual == expected).all(), ""

    for factor in ("2", "0.5"):
        knl = lp.make_kernel("{[i]: 0<=i<n}", f"y[i] = {factor}*y[i]")
        lp.auto_test_vs_ref(knl, "c", check_result=note_type, **quiet)
    assert seen == [np.int32, np.float32]


def test_given_arrays_are_rounded_to_the_kernel_s_precision():
    def is_half(actual, expected):
        return actual.tolist() == [0, 0.5, 1], actual

    lp.auto_test_vs_ref(
        reference, "c", parameters={"a": np.arange(3.0), "alpha": 0.5}, check_result=is_half, quiet=True
    )
