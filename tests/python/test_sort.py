import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import lanewise as lw

DTYPES = [
    "float32",
    "float64",
    "int32",
    "int64",
    "uint32",
    "uint64",
    "float16",
    "int8",
    "uint16",
    "bool",
    ">f8",
]
quick = settings(max_examples=120, deadline=None, derandomize=True, database=None)


@st.composite
def array_and_axis(draw):
    x = draw(arrays.arrays(st.sampled_from(DTYPES), arrays.array_shapes(max_dims=3, min_side=0, max_side=21)))
    x = draw(st.sampled_from([x, x.T, x[::-1], x[..., ::2]]))
    return x, draw(st.none() | st.integers(-x.ndim, x.ndim - 1))


def bits(x):
    return np.sort(x.astype(x.dtype.newbyteorder("=")).ravel().view(f"u{x.itemsize}"))


@quick
@given(array_and_axis(), st.sampled_from(["auto", "transposition"]))
def test_sort_and_argsort_are_numpys(case, method):
    x, axis = case
    result = lw.sort(x, axis, method=method)
    assert result.dtype.name == x.dtype.name
    np.testing.assert_array_equal(result, np.sort(x, axis))
    np.testing.assert_array_equal(bits(result), bits(x))
    np.testing.assert_array_equal(lw.argsort(x, axis, method=method), np.argsort(x, axis, kind="stable"))


@quick
@given(array_and_axis())
def test_descending_keeps_ties_in_order_and_nan_last(case):
    x, axis = case
    order = np.argsort(-x if x.dtype.kind == "f" else ~x, axis, kind="stable")
    np.testing.assert_array_equal(lw.argsort(x, axis, descending=True), order)
    expected = np.take_along_axis(x, order, axis)
    np.testing.assert_array_equal(lw.sort(x, axis, descending=True), expected)
    labels = np.arange(x.size).reshape(x.shape) * np.complex64(1j)
    keys, values = lw.sort_pairs(x, labels.astype("complex64"), axis, descending=True)
    np.testing.assert_array_equal(keys, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(labels, order, axis))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint64", "int16"])
@pytest.mark.parametrize("shape", [(7, 6, 5), (2, 5000), (100_001,)])
def test_median_is_numpys(dtype, shape):
    x = np.random.default_rng(0).uniform(0, 1000, shape).astype(dtype)
    for axis in (None, 0, -1):
        for keepdims in (False, True):
            found, expected = lw.median(x, axis, keepdims=keepdims), np.median(x, axis, keepdims=keepdims)
            assert type(found) is type(expected)
            np.testing.assert_array_equal(found, expected, strict=True)


def test_a_median_does_not_overflow():
    assert lw.median(np.float32([3e38, 3e38])) == np.float32(3e38)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kind", ["rising", "equal", "two values", "close", "periodic"])
def test_long_rows_of_awkward_keys(kind, threads):
    i = np.arange(150_001)
    close = np.where(i == 0, -1e300, 1 + i * 7919 % 1000 * 2.0**-52)
    x = {"rising": i, "equal": 0 * i, "two values": i % 2, "close": close, "periodic": i % 64 / 7}[kind]
    np.testing.assert_array_equal(lw.sort(x, threads=threads), np.sort(x))
    np.testing.assert_array_equal(lw.argsort(x, threads=threads), np.argsort(x, kind="stable"))
    assert lw.median(x, threads=threads) == np.median(x)


def test_segments():
    random = np.random.default_rng(1)
    offsets = np.cumsum([0, *random.integers(0, 300, 2000), 70_000, 1], dtype="int32")
    x = random.integers(-50, 50, offsets[-1]).astype("float32")
    order = np.lexsort([x, np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))])
    np.testing.assert_array_equal(lw.argsort(x, offsets=offsets), order)
    np.testing.assert_array_equal(lw.sort(x, offsets=list(offsets)), x[order])
    medians = [np.median(part) if len(part) else np.nan for part in np.split(x, offsets[1:-1])]
    np.testing.assert_array_equal(lw.median(x, offsets=offsets), medians)


def test_out_may_be_the_input_or_overlap_it():
    x = np.random.default_rng(2).random(50_001)
    expected = np.sort(x[:-1].reshape(-1, 10))
    np.testing.assert_array_equal(lw.sort(x[:-1].reshape(-1, 10), out=x[1:].reshape(-1, 10)), expected)
    expected = np.sort(x)
    assert lw.sort(x, out=x) is x
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lw.sort([1j]), "complex128; expected real numbers"),
        (lambda: lw.sort(["a"]), "expected numbers"),
        (lambda: lw.sort(3.0), "a single number"),
        (lambda: lw.sort([1], axis=1), "axis is 1"),
        (lambda: lw.sort([1], axis=0.5), "axis is 0.5"),
        (lambda: lw.sort([1], method="bubble"), "method is 'bubble'"),
        (lambda: lw.sort([1.0], out=np.zeros(1, int)), "out is int64"),
        (lambda: lw.sort([1, 2], offsets=[0, 1]), "offsets ends at 1"),
        (lambda: lw.sort([1, 2], offsets=[0, 1.5, 2]), "offsets has dtype float64"),
        (lambda: lw.median([[1, 2]], offsets=[0, 2]), "expected one axis"),
        (lambda: lw.median(np.ma.masked_equal([1, 2], 1)), "masked"),
        (lambda: lw.sort_pairs([1, 2], [[1, 2]], None), "values has shape"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("axis", [(0, 1), (-1, 0), (1,), (0, 1, 2), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_a_median_over_several_axes(axis, keepdims):
    x = np.random.default_rng(0).random((3, 4, 5))
    expected = np.median(x, axis, keepdims=keepdims)
    np.testing.assert_array_equal(lw.median(x, axis, keepdims=keepdims), expected, strict=True)


@pytest.mark.parametrize("axis", [(0, -2), (0, 2), (0.5,)])
def test_a_median_needs_distinct_axes(axis):
    with pytest.raises(ValueError, match="distinct axes from -2 to 1"):
        lw.median(np.ones((2, 2)), axis)


@pytest.mark.parametrize("descending", [False, True])
def test_keys_in_order_but_for_their_last_bits(descending):
    x = np.r_[-1e300, 1 + np.arange(20_000)[::-1] // 2 * 2.0**-52, 1e300]
    expected = np.argsort(x, kind="stable")
    np.testing.assert_array_equal(lw.argsort(-x if descending else x, descending=descending), expected)
