"""Arguments in the forms that loopy's callers hold them in."""

import numpy as np
import pytest

import loopwright as lp

values = np.arange(24.0).reshape(2, 4, 3)


def doubling(tags):
    knl = lp.make_kernel("{[p, i, q]: 0<=p<2 and 0<=i<n and 0<=q<3}", "out[p, i, q] = 2*a[p, i, q]")
    return lp.tag_array_axes(knl, "a, out", tags)


def test_sep_arrays_go_in_and_come_out_in_parts():
    knl = doubling("f, f, sep")
    _, parts = knl(a=[values[:, :, q] for q in range(3)])
    np.testing.assert_array_equal(np.stack(parts, axis=2), 2 * values)
    whole = np.empty_like(values)
    assert knl(a=parts, out=whole)[1][0] is whole
    np.testing.assert_array_equal(whole, 4 * values)


def test_two_sep_axes_take_nested_or_flat_parts_and_have_loopy_s_names():
    knl = lp.set_options(doubling("sep, c, sep"), return_dict=True)
    grid = np.empty((2, 3), object)
    for p, q in np.ndindex(2, 3):
        grid[p, q] = values[p, :, q]
    for a in (grid, grid.tolist(), tuple(grid.flat)):
        _, named = knl(a=a)
        assert len(named) == 6
        assert named["out_s1_2"].tolist() == (2 * values[1, :, 2]).tolist()


def test_parts_that_are_passed_are_written(cl, queue):
    out = [cl.array.empty(queue, (4, 3), np.float64), np.empty((4, 3))]
    event, results = doubling("sep, c, c")(queue, a=values, out=out)
    assert [id(each) for each in results] == [id(each) for each in out]
    assert event in out[0].events
    np.testing.assert_array_equal([out[0].get(), out[1]], 2 * values)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ([values[0]] * 3, r"'a' must have shape"),
        ([values[0], values[1, :2]], r"'a': its parts must be alike"),
        ([values[0, 0]] * 2, r"'a': each of its parts has 2 of its 3 axes"),
        ([values[0], 1.0], r"'a': expected an array, but got an object of type 'float'"),
        ([], r"'a': expected a number or an array"),
    ],
)
def test_wrong_parts_are_refused(parts, words):
    with pytest.raises(lp.LoopyError, match=words):
        doubling("sep, c, c")(a=parts)


def test_an_argument_may_have_the_name_of_a_call_s_option():
    names = ["queue", "allocator", "wait_for", "entrypoint", "self"]
    knl = lp.make_kernel("{[i]: 0<=i<n}", "out_host[i] = " + " + ".join(f"{name}[i]" for name in names))
    out = np.zeros(2)
    knl("c", out_host=out, **{name: np.full(2, 10.0**at) for at, name in enumerate(names)})
    assert out.tolist() == [11111, 11111]


def test_the_queue_is_given_once():
    count = lp.make_kernel("{[i]: 0<=i<n}", "out[i] = i")
    assert count(queue="c", n=2, entrypoint="loopy_kernel")[1][0].get().tolist() == [0, 1]
    with pytest.raises(TypeError, match="'queue' was passed twice"):
        count("c", queue="c", n=2)
    with pytest.raises(TypeError, match="only its queue by position"):
        count.executor()("c", 2)


def test_a_length_of_none_is_the_array_s_own():
    knl = lp.make_kernel("{[i]: 0<=i<n}", "a[i, 1] = a[i, 0]", [lp.GlobalArg("a", np.int64, (None, 2)), ...])
    a = np.arange(6).reshape(3, 2)
    knl(a=a, n=2)
    assert a.tolist() == [[0, 0], [2, 2], [4, 5]]
    with pytest.raises(IndexError, match="out of bounds"):
        knl(a=a, n=4)
    with pytest.raises(ValueError, match="must have shape"):
        knl(a=a.T, n=2)


@pytest.mark.parametrize("channels", [1, 4])
def test_an_image_is_read_as_an_array(cl, queue, channels):
    if not queue.device.image_support:
        pytest.skip("the device has no images")
    pixels = np.arange(6 * channels, dtype=np.float32).reshape(2, 3, channels)
    image = cl.image_from_array(queue.context, pixels if channels > 1 else pixels[..., 0], channels)
    text = "out[i, j] = a[i, j]" + (".s3" if channels > 1 else "")
    knl = lp.change_arg_to_image(lp.make_kernel("{[i, j]: 0<=i<n and 0<=j<m}", text), "a")
    np.testing.assert_array_equal(knl(queue, a=image, out_host=True)[1][0], pixels[..., -1])
    with pytest.raises(lp.LoopyError, match=r"'out'.*read-only"):
        knl(queue, a=image, out=image)
