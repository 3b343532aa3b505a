"""Builds an FFT, from the plain sum to butterflies. Usage: how_an_fft_works.py OUTPUT_FOLDER"""

import sys
import timeit
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import lanewise as lw

Signal = NDArray[np.complex128]


def plain_sum(x: Signal) -> Signal:
    """X[k] = Σ x[n] w^(kn), where w = exp(−2πi/N): N² products."""
    n = np.arange(len(x))
    powers = np.exp(-2j * np.pi * n / len(x))
    return np.array([x @ powers[k * n % len(x)] for k in n])


def by_halves(x: Signal) -> Signal:
    """Joins the spectra of the even and the odd samples."""
    if len(x) == 1:
        return x
    even, odd = by_halves(x[0::2]), by_halves(x[1::2])
    turned = np.exp(-2j * np.pi * np.arange(len(odd)) / len(x)) * odd
    return np.concatenate([even + turned, even - turned])


def bit_reversed(size: int) -> NDArray[np.int64]:
    """The order in which `by_halves` reaches the samples."""
    order = np.zeros(1, np.int64)
    while len(order) < size:
        order = np.concatenate([2 * order, 2 * order + 1])
    return order


def by_butterflies(x: Signal) -> Signal:
    """The same sums with no recursion: each pass joins neighbouring spectra where they lie."""
    x = x[bit_reversed(len(x))]
    half = 1
    while half < len(x):
        pairs = x.reshape(-1, 2, half)
        even, odd = pairs[:, 0], pairs[:, 1]
        turned = np.exp(-1j * np.pi * np.arange(half) / half) * odd
        odd[:] = even - turned
        even += turned
        half *= 2
    return x


def lanewise(x: Signal) -> Signal:
    """On one thread, like the others."""
    return lw.fft.fft(x, workers=1)


def draw_the_sum(path: Path) -> None:
    n = np.arange(64)
    x = np.cos(2 * np.pi * 3 * n / 64) + np.sin(2 * np.pi * 10 * n / 64) / 2 + 0j
    spectrum = plain_sum(x)
    assert list(np.flatnonzero(abs(spectrum) > 1e-9)) == [3, 10, 54, 61]
    assert np.allclose(abs(spectrum[[3, 10]]), [32, 16])

    figure, (signal, walks, bins) = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
    signal.plot(n, x.real, ".-")
    signal.set(title="Two waves", xlabel="sample n")
    for k in (3, 10, 4):
        walk = np.cumsum([0, *(x * np.exp(-2j * np.pi * k * n / 64))])
        walks.plot(walk.real, walk.imag, marker="o", markevery=[-1], label=f"k = {k}")
    walks.set(title="The sum, term by term", xlabel="real", ylabel="imaginary")
    walks.axis("equal")
    walks.legend(loc="lower right")
    bins.stem(n, abs(spectrum), basefmt=" ")
    bins.set(title="Where each sum ends", xlabel="bin k", ylabel="|X[k]|")
    figure.savefig(path, dpi=90)


def draw_the_butterflies(path: Path, bits: int = 3) -> None:
    size = 2**bits
    figure, axes = plt.subplots(figsize=(9, 4.2), layout="constrained")
    for row, sample in enumerate(bit_reversed(size)):
        assert f"{sample:0{bits}b}" == f"{row:0{bits}b}"[::-1]
        axes.text(-0.08, row, f"{sample:0{bits}b}  x[{sample}]", ha="right", va="center", family="monospace")
        axes.text(bits + 0.08, row, f"X[{row}]  {row:0{bits}b}", va="center", family="monospace")
    for done in range(bits):
        half = 2**done
        axes.text(done + 0.5, -0.7, f"spectra of {2 * half}", ha="center")
        for top in (row for row in range(size) if not row & half):
            bottom, fork, colour = top + half, done + 0.35, f"C{top % half}"
            for start in (top, bottom):
                for end in (top, bottom):
                    style = "--" if start == end == bottom else "-"
                    axes.plot([fork, done + 1], [start, end], style, color=colour, marker="o", markevery=[1])
                axes.plot([done, fork], [start, start], color=colour)
            axes.text(done + 0.2, bottom - 0.12, f"$w^{top % half * size // (2 * half)}$", ha="center")
    axes.set(xlim=(-0.6, bits + 0.6), ylim=(size - 0.5, -1.1))
    axes.axis("off")
    figure.savefig(path, dpi=90)


def draw_the_race(path: Path) -> None:
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    random = np.random.default_rng(0)
    for transform, most_bits in [(plain_sum, 12), (by_halves, 12), (by_butterflies, 16), (lanewise, 16)]:
        sizes, seconds = 2 ** np.arange(4, most_bits + 1, 2), []
        for size in sizes:
            x = random.normal(size=size) + 1j * random.normal(size=size)
            assert np.linalg.norm(transform(x) - np.fft.fft(x)) < 1e-13 * np.sqrt(size) * np.linalg.norm(x)
            seconds.append(min(timeit.repeat(partial(transform, x), number=1, repeat=12)))
        axes.loglog(sizes, seconds, "o-", label=transform.__name__)
    axes.set(xlabel="points", ylabel="seconds")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draw_the_sum(folder / "fft_sum.png")
    draw_the_butterflies(folder / "fft_butterflies.png")
    draw_the_race(folder / "fft_race.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
