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
