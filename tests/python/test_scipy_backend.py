import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from direct_sums import random_complex, relative_error

import lanewise as lw


def test_scipys_own_tests_pass(tmp_path):
    folder = Path(scipy.fft.__file__).parent
    files = [*folder.glob("**/tests/test_basic.py"), folder / "tests/test_multithreading.py"]
    assert len(files) == 3
    search = [Path(__file__).parent, Path(lw.__file__).parents[1]]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(str(path.absolute()) for path in search),
        "LANEWISE_SERVED": str(tmp_path / "served.json"),
    }
    options = ["-q", "-p", "scipy_backend_plugin", "-p", "no:cacheprovider", "--rootdir", folder.parent]
    command = [sys.executable, "-m", "pytest", *options, *files]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr
    served = json.loads((tmp_path / "served.json").read_text())
    assert len(served) == 18
    assert sum(served.values()) > 10_000


def test_scipys_functions_run_on_it():
    x, h = random_complex((100,)).real, random_complex((7,)).imag
    with scipy.fft.set_backend(lw.fft, only=True):
        assert relative_error(scipy.signal.fftconvolve(x, h), np.convolve(x, h)) < 1e-6
        assert relative_error(scipy.fft.fft(x=x, n=64, workers=-1), np.fft.fft(x, 64)) < 1e-6
        assert (
            relative_error(scipy.fft.hfft(x, 9, 0, "ortho", False, 1), np.fft.hfft(x, 9, 0, "ortho")) < 1e-6
        )


@pytest.mark.parametrize(
    ("name", "dtype"), [("dct", np.float64), ("idstn", np.float32), ("fft", np.longdouble)]
)
def test_the_rest_is_left_to_scipy(name, dtype):
    function, x = getattr(scipy.fft, name), np.arange(8, dtype=dtype)
    expected = function(x)
    with scipy.fft.set_backend(lw.fft):
        np.testing.assert_array_equal(function(x), expected, strict=True)
    with scipy.fft.set_backend(lw.fft, only=True), pytest.raises(NotImplementedError):
        function(x)
