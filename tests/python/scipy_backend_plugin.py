"""A pytest plug-in under which SciPy's own FFT tests run on Lanewise."""

import collections
import json
import multiprocessing
import os
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
from scipy.fft import _basic_backend

import lanewise as lw

NAMES = [name for name in lw.fft.__all__ if name.rstrip("2n").endswith("fft")]
served = collections.Counter()

# Tests of SciPy's private module that hold only for its own order of rounding: they compare sums that cancel
# with an exact 0, or allow less than one unit in the last place of the terms.
ROUNDING_SPECIFIC = (
    "TestSingleIFFT::test_djbfft",
    "TestFftnSingle::test_definition",
    "TestIfftn::test_definition[float64",
)


class Counting:
    __ua_domain__ = lw.fft.__ua_domain__

    @staticmethod
    def __ua_function__(method, args, kwargs):
        result = lw.fft.__ua_function__(method, args, kwargs)
        if result is not NotImplemented:
            served[method.__name__] += 1
        return result


def for_long_double_only(function):
    def guarded(x, *args, **kwargs):
        assert np.asarray(x).dtype.char in "gG" or kwargs.get("plan") is not None, "SciPy did the work"
        return function(x, *args, **kwargs)

    return guarded


@pytest.fixture(autouse=True)
def on_lanewise(request, monkeypatch):
    for name in NAMES:
        monkeypatch.setattr(_basic_backend, name, for_long_double_only(getattr(_basic_backend, name)))
        # The tests of SciPy's own back end import its functions, and so would pass ours by.
        if hasattr(request.module, name) and getattr(request.module, name) is not scipy.fft:
            monkeypatch.setattr(request.module, name, getattr(scipy.fft, name))
    # A process started afresh would be back on SciPy's own transforms.
    monkeypatch.setattr(multiprocessing, "Pool", multiprocessing.get_context("fork").Pool)
    scipy.fft.set_global_backend(Counting)
    scipy.fft.register_backend("scipy")


def pytest_collection_modifyitems(items):
    for item in items:
        if any(name in item.nodeid for name in ROUNDING_SPECIFIC):
            item.add_marker(pytest.mark.xfail(reason="depends on the order of rounding", strict=False))


def pytest_sessionfinish():
    Path(os.environ["LANEWISE_SERVED"]).write_text(json.dumps(served))
