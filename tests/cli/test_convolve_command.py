from pathlib import Path

import numpy as np
import scipy.signal
from command_line import noise, refusal, relative_error, run


def test_arrays_are_convolved_along_the_axes_named():
    x, h = noise(3, 20, 17), noise(1, 4, 5, seed=1)
    np.save("x.npy", x)
    np.save("h.npy", h)
    run("convolve", "x.npy", "h.npy", "--mode", "same", "--axes", "1,2", "-o", "y.npy")
    result = np.load("y.npy")
    assert result.dtype == np.complex64
    assert relative_error(result, scipy.signal.convolve(x, h, "same", "direct")) < 1e-6


def test_real_columns_give_a_real_result():
    Path("x.csv").write_text("time;volts\n0;1,5\n1;2\n2;-1\n")
    Path("h.csv").write_text("1\n2\n")
    run("convolve", "x.csv", "h.csv", "--column", "volts", "-o", "y.npy")
    result = np.load("y.npy")
    assert result.dtype == np.float64
    np.testing.assert_allclose(result, [1.5, 5, 3, -2], atol=1e-14)


def test_shapes_that_do_not_fit_are_refused():
    np.save("x.npy", noise(8, 8))
    np.save("h.npy", noise(3))
    assert "the same number of axes" in refusal("convolve", "x.npy", "h.npy", "-o", "y.npy")
