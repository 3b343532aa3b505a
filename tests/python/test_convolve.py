import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

import lanewise as lw

DEVICES = [info.device for info in lw.devices()]


def random_array(shape, dtype, seed):
    random = np.random.default_rng(seed)
    values = 4 * (random.normal(size=shape) + 1j * random.normal(size=shape))
    return np.asarray(values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


@st.composite
def problems(draw):
    rank = draw(st.integers(1, 4))
    lengths = st.lists(st.sampled_from([1, 2, 3, 8, 13]), min_size=rank, max_size=rank)
    axes = draw(st.none() | st.lists(st.integers(-rank, -1), min_size=1, unique=True))
    dtypes = st.sampled_from(["float32", "float64", "complex64", "complex128", "int32"])
    x = random_array(draw(lengths), draw(dtypes), 1)
    h = random_array(draw(lengths), draw(dtypes), 2)
    return np.flip(x) if draw(st.booleans()) else x, h, draw(st.sampled_from(["full", "same", "valid"])), axes


@pytest.mark.parametrize("device", DEVICES)
@settings(max_examples=300, derandomize=True, deadline=None)
@given(problem=problems())
def test_agrees_with_scipy_or_refuses_as_it_does(device, problem):
    x, h, mode, axes = problem
    try:
        expected = scipy.signal.fftconvolve(x.astype(complex), h.astype(complex), mode, axes)
    except ValueError:
        with pytest.raises(ValueError, match="shape"):
            lw.fft.convolve(x, h, mode, axes, device=device)
        return
    result = lw.fft.convolve(x, h, mode, axes, device=device)
    assert result.dtype == np.result_type(*(a.dtype if a.dtype.kind != "i" else float for a in (x, h)))
    assert result.shape == expected.shape
    scale = np.abs(x).max() * np.abs(h).sum()
    assert np.abs(result - expected).max() <= 8 * np.finfo(result.dtype).eps * scale


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_a_long_signal_agrees_with_the_plain_sum(device, mode):
    x, h = random_array(100_003, float, 1), random_array(64, float, 2)
    np.testing.assert_allclose(
        lw.fft.convolve(x, h, mode, device=device), np.convolve(x, h, mode), atol=1e-11
    )


def test_a_convolver_keeps_its_kernel_and_takes_any_signal():
    h = random_array((3, 4), "float32", 1)
    convolver, kept = lw.fft.Convolver(h, "same"), h.copy()
    h[:] = 0
    for shape, dtype in [((20, 9), "float32"), ((20, 9), "float32"), ((7, 30), "complex128")]:
        x = random_array(shape, dtype, 2)
        np.testing.assert_allclose(convolver(x), scipy.signal.convolve2d(x, kept, "same"), atol=1e-3)


def test_empty_arrays_and_scalars_behave_as_in_scipy():
    assert lw.fft.convolve([], [1, 2]).shape == (0,)
    assert lw.fft.convolve(3, 4) == pytest.approx(12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [[1]]), "the same number of axes"),
        (([1, 2], [1], "middle"), "expected full, same or valid"),
        (([1, 2], [1], "full", []), "expected one or more whole numbers"),
        (([1, 2], ["a"]), "h has dtype"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        lw.fft.convolve(*arguments)
