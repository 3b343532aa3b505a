"""The padded convolution beside hand-pruned FFTW, and `convolve` beside SciPy.

On a GPU, the reconstruction's benchmark times the same convolution beside cuFFT.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.fft
import scipy.signal
from report import Row, json_lines, median_seconds, program, skipped

import lanewise as lw

PROBLEMS = [
    ((1000,), (31,), "float64"),
    ((10**6,), (101,), "float32"),
    ((10**6,), (10**5,), "float64"),
    ((1024, 768), (31, 31), "float32"),
    ((1024, 768), (31, 31), "complex64"),
    ((100, 100, 100), (9, 9, 9), "float64"),
    ((100, 100, 100), (9, 9, 9), "complex64"),
]


def beside_fftw() -> Iterator[Row]:
    if not program("lanewise_bench_convolution").exists():
        yield skipped("padded convolution", "FFTW was not found by the build")
        return
    for arguments in ([2, 192, 256, 384], [3, 64, 96]):
        for line in json_lines("lanewise_bench_convolution", arguments):
            yield Row(f"8 of {line['size']}, one thread", line["seconds"], "FFTW", line["peer_seconds"], 3)


def measure(device: str, threads: int) -> Iterator[Row]:
    if device != "cpu":
        return
    yield from beside_fftw()
    random = np.random.default_rng(1)
    for signal_shape, kernel_shape, dtype in PROBLEMS:
        x, h = (random.standard_normal(shape).astype(dtype) for shape in (signal_shape, kernel_shape))
        with scipy.fft.set_workers(threads):
            peers = (scipy.signal.fftconvolve, scipy.signal.oaconvolve)
            peer = min(median_seconds(partial(convolve, x, h, "same"), 0.3) for convolve in peers)
        ours = median_seconds(partial(lw.fft.convolve, x, h, "same", threads=threads), 0.3)
        yield Row(f"{signal_shape} with {kernel_shape}, {dtype}", ours, "SciPy", peer)
