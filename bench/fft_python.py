"""`lw.fft.fft` beside `scipy.fft.fft`, and `lanewise fft` beside a script, each as a user calls it."""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from report import Row, median_seconds, program, skipped

SMOOTH = [64, 256, 1000, 4096, 15360, 65536, 259200, 2**20, 2**22]
PRIME = [67, 257, 1009, 4099, 16381, 65537, 262139, 1048573, 4194301]


def least_seconds(*calls: Callable[[], object]) -> list[float]:
    """The calls take turns, in bursts long enough to hide the clock's own cost."""
    repeats = [max(1, int(0.003 / min(timeit.repeat(call, number=1, repeat=2)))) for call in calls]
    rounds = [
        [timeit.timeit(call, number=n) / n for call, n in zip(calls, repeats, strict=True)] for _ in range(5)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def noise(length: int, dtype: str) -> np.ndarray:
    return np.random.default_rng(0).normal(size=2 * length).view(complex).astype(dtype)


def command_row(threads: int) -> Row:
    script = "import sys, numpy, scipy.fft; numpy.save(sys.argv[2], scipy.fft.fft(numpy.load(sys.argv[1])))"
    with tempfile.TemporaryDirectory() as folder:
        signal, spectrum = Path(folder, "signal.npy"), Path(folder, "spectrum.npy")
        np.save(signal, noise(2**20, "complex64"))
        ours = [program("lanewise"), "fft", signal, "-o", spectrum, "-q", "--threads", str(threads)]
        peer = [sys.executable, "-c", script, signal, spectrum]
        times = [median_seconds(partial(subprocess.run, command, check=True)) for command in (ours, peer)]
    return Row("lanewise fft, 2^20 complex64, whole process", times[0], "a SciPy script", times[1])


def measure(device: str, threads: int) -> Iterator[Row]:
    if device != "cpu":
        yield skipped("FFT from Python", "its peer runs on the CPU")
        return
    try:
        import scipy.fft

        import lanewise as lw
    except ImportError as error:
        yield skipped("FFT from Python", str(error))
        return
    for dtype in ("complex64", "complex128"):
        rows = []
        for length in sorted(SMOOTH + PRIME):
            x = noise(length, dtype)
            ours, peer = least_seconds(
                *(partial(fft, x, workers=threads) for fft in (lw.fft.fft, scipy.fft.fft))
            )
            rows.append((ours, peer))
            yield Row(f"lw.fft.fft, {length} {dtype}", ours, "scipy.fft", peer)
        ours, peer = (statistics.geometric_mean(times) for times in zip(*rows, strict=True))
        yield Row(f"lw.fft.fft, geometric mean, {dtype}", ours, "scipy.fft", peer, target=2)
    yield command_row(threads)
