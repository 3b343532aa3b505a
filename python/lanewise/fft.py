"""Fast Fourier transforms of any length, with the signatures and dtype rules of `scipy.fft`.

Arrays are NumPy's, PyTorch's, CuPy's or JAX's, and results are of the same library and on the same device.
Half and single precision give single precision; double precision and integers give double.

Args:
    n, s: The signal's length along each transformed axis. The input is cut, or padded with zeros, to fit.
    axis, axes: Those to transform; the others are a batch.
    norm: Which direction is divided by the number of points: "backward" (the default), "forward", or "ortho"
        to divide both by its square root.
    overwrite_x: Lets the result take the place of `x`.
    workers: CPU threads; -1 is every CPU. By default OMP_NUM_THREADS, or every CPU.
    device: "cpu", "cuda" or "cuda:N". By default the one that holds `x`.

The module is also a back end for SciPy: `scipy.fft.set_backend(lanewise.fft)`.
"""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _fft_functions
from ._convolve import Convolver, convolve
from ._fft_call import Plan, is_long_double
from ._fft_functions import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from ._libraries import NUMPY, library_of

__all__ = [
    "Convolver",
    "Plan",
    "convolve",
    "fft",
    "fft2",
    "fftn",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "rfft",
    "rfft2",
    "rfftn",
]


@functools.lru_cache(typed=True)
def next_fast_len(target: int, real: bool = False) -> int:
    """The first length from `target` with no prime factor above 11, or above 5 for a real transform."""
    target = operator.index(target)
    if not 0 <= target < 2**60:
        raise ValueError(f"target is {target}; expected a length from 0 to 2**60")
    odd_parts = [1]
    for prime in (3, 5) if real else (3, 5, 7, 11):
        for part in odd_parts:
            if part < target:
                odd_parts.append(part * prime)
    return min(part << ((target - 1) // part).bit_length() for part in odd_parts) if target else 0


__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Takes a call from SciPy, or leaves it to the next back end: DCTs, long double, or another's plan."""
    function = getattr(_fft_functions, method.__name__, None)
    if function is None or kwargs.get("plan") is not None:
        return NotImplemented
    options = dict(kwargs)
    x, *others = args or [options.pop("x")]
    if library_of(x) is NUMPY and is_long_double(x := np.asarray(x)):
        return NotImplemented
    # SciPy has a default number of workers of its own, and they are its sixth argument.
    workers = others.pop() if len(args) == 6 else options.pop("workers", None)
    default = sys.modules["scipy.fft"].get_workers
    return function(x, *others, workers=default() if workers is None else workers, **options)
