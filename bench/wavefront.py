"""DTW, edit distance and alignment from Python, beside the peers on a CPU and in cells a second on a GPU."""

from __future__ import annotations

import importlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sequence_peers
from report import Row, skipped

import lanewise as lw

RANDOM = np.random.default_rng(1)
AMINO_ACIDS = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)
LONG = 30_000
Work = Callable[[], object]


def least_seconds(work: Work, budget: float = 0.4) -> float:
    times: list[float] = []
    while sum(times) < budget and len(times) < 30:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def proteins(count: int, shortest: int, longest: int) -> list[str]:
    lengths = RANDOM.integers(shortest, longest + 1, count)
    return [RANDOM.choice(AMINO_ACIDS, length).tobytes().decode() for length in lengths]


def walks(count: int, shortest: int, longest: int) -> list[Any]:
    return [RANDOM.standard_normal(n).cumsum() for n in RANDOM.integers(shortest, longest + 1, count)]


def relative(text: str) -> str:
    """With one residue in fifty changed or dropped."""
    return "".join(RANDOM.choice(["", "A"]) if RANDOM.random() < 0.02 else letter for letter in text)


def title(name: str, count: int, shortest: int, longest: int) -> str:
    return f"{name}, {count}² of {shortest}" + (f" to {longest}" if longest > shortest else "")


def race(work: str, ours: Work, peers: dict[str, tuple[Callable[[Any], object], float]]) -> Iterator[Row]:
    """Each peer is called with its module."""
    seconds = least_seconds(ours)
    for name, (call, target) in peers.items():
        try:
            module = importlib.import_module(name)
        except ImportError:
            yield skipped(work, f"{name} is not installed")
            continue
        yield Row(work, seconds, name.partition(".")[0], least_seconds(partial(call, module)), target)


def dtw_pairs(count: int, shortest: int, longest: int, threads: int) -> Iterator[Row]:
    xs = walks(count, shortest, longest)
    yield from race(
        title("DTW, float64, half of", count, shortest, longest),
        partial(lw.dtw, xs, device="cpu", threads=threads),
        {"dtaidistance.dtw": (lambda peer: peer.distance_matrix_fast(xs, parallel=threads > 1), 30)},
    )


def levenshtein_pairs(count: int, shortest: int, longest: int, threads: int) -> Iterator[Row]:
    xs, ys = proteins(count, shortest, longest), proteins(count, shortest, longest)
    yield from race(
        title("Levenshtein", count, shortest, longest),
        partial(lw.levenshtein, xs, ys, device="cpu", threads=threads),
        {
            "rapidfuzz": (lambda _: sequence_peers.rapidfuzz(threads, xs, ys), 5),
            "stringzillas": (lambda _: sequence_peers.stringzilla(threads, xs, ys), 2),
        },
    )


def align_pairs(count: int, shortest: int, longest: int, threads: int) -> Iterator[Row]:
    xs, ys = proteins(count, shortest, longest), proteins(count, shortest, longest)
    yield from race(
        title("Smith-Waterman", count, shortest, longest),
        partial(lw.align, xs, ys, device="cpu", threads=threads),
        {
            "pyopal": (lambda _: sequence_peers.opal(threads, xs, ys), 3),
            "parasail": (lambda _: sequence_peers.parasail(threads, xs, ys), 3),
        },
    )


def long_texts(x: str, y: str, kind: str, threads: int) -> Iterator[Row]:
    hint = 64 if kind == "related" else None  # it makes rapidfuzz try narrow bands first
    yield from race(
        f"Levenshtein, one {kind} pair of {LONG:,}",
        partial(lw.levenshtein, x, y, device="cpu", threads=threads),
        {
            "edlib": (lambda peer: peer.align(x, y), 1),
            "rapidfuzz": (lambda peer: peer.distance.Levenshtein.distance(x, y, score_hint=hint), 1),
        },
    )
    # Parasail's quickest for each: unrelated proteins fit 8 bits, and related ones need 32.
    function = "sw_striped_sat" if kind == "unrelated" else "sw_scan_32"
    yield from race(
        f"Smith-Waterman, one {kind} pair of {LONG:,}",
        partial(lw.align, x, y, device="cpu", threads=threads),
        {"parasail": (lambda peer: getattr(peer, function)(x, y, 11, 1, peer.blosum62), 1)},
    )


def on_cpu(threads: int) -> Iterator[Row]:
    for shape in [(100, 256, 256), (100, 50, 300)]:
        yield from dtw_pairs(*shape, threads)
    for shape in [(200, 256, 256), (500, 100, 100), (300, 20, 500), (2000, 3, 20)]:
        yield from levenshtein_pairs(*shape, threads)
    for shape in [(200, 256, 256), (200, 30, 500)]:
        yield from align_pairs(*shape, threads)
    x, y = proteins(2, LONG, LONG)
    yield from long_texts(x, y, "unrelated", threads)
    yield from long_texts(x, relative(x), "related", threads)
    a, b = walks(2, LONG, LONG)
    yield from race(
        f"DTW, float64, one pair of {LONG:,}",
        partial(lw.dtw, a, b, device="cpu", threads=threads),
        {"dtaidistance.dtw": (lambda peer: peer.distance_fast(a, b), 1)},
    )


def on_gpu() -> Iterator[Row]:
    """Whole calls, from inputs on the host to a result on the host."""

    def rate(
        name: str, call: Callable[..., object], make: Any, shape: tuple[int, int, int], target: float | None
    ) -> Row:
        xs, ys = make(*shape), make(*shape)
        cells = sum(map(len, xs)) * sum(map(len, ys))
        seconds = least_seconds(partial(call, xs, ys, device="cuda"), 0.7 if shape[0] == 2000 else 0.3)
        goal = None if target is None else cells / target
        return Row(title(name, *shape), seconds, target=goal, note=f"({cells / seconds:.2e} cells a second)")

    def singles(*shape: int) -> list[Any]:
        return [walk.astype(np.float32) for walk in walks(*shape)]

    for shape in [(2000, 256, 256), (3000, 150, 150), (2000, 50, 500)]:
        yield rate("DTW, float32", lw.dtw, singles, shape, 3e12)
        yield rate("Smith-Waterman", lw.align, proteins, shape, 3e12)
    yield rate("DTW, float64", lw.dtw, walks, (2000, 256, 256), None)
    yield rate("DTW, float32", lw.dtw, singles, (200, 256, 256), None)
    yield rate("Smith-Waterman", lw.align, proteins, (200, 256, 256), None)
    for shape in [(4000, 100, 100), (4000, 20, 500)]:
        yield rate("Levenshtein", lw.levenshtein, proteins, shape, 2e12)
    for name, call, make in [
        ("DTW, float32", lw.dtw, singles),
        ("DTW, float64", lw.dtw, walks),
        ("Levenshtein", lw.levenshtein, proteins),
        ("Smith-Waterman", lw.align, proteins),
    ]:
        x, y = make(2, LONG, LONG)
        gpu, cpu = (
            least_seconds(partial(call, x, y, device=name, threads=1), 0.2) for name in ("cuda", "cpu")
        )
        yield Row(f"{name}, one pair of {LONG:,}", gpu, "one CPU thread", cpu, 10)


def measure(device: str, threads: int) -> Iterator[Row]:
    yield from on_cpu(threads) if device == "cpu" else on_gpu()
