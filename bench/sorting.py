"""Sorting beside NumPy, and on a GPU beside PyTorch, CUB's segmented sort and a copy."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from report import Row, json_lines, median_seconds, program, skipped

import lanewise as lw

LENGTHS = [3, 8, 13, 32, 33, 65, 97, 100, 128, 257, 1000, 1024]
stable_argsort = partial(np.argsort, kind="stable")


def in_threads(function: Callable[..., object], x: Any, threads: int) -> None:
    """NumPy sorts on one thread, so each of several takes some of the rows."""
    if threads == 1 or x.ndim == 1:
        function(x)
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(function, np.array_split(x, threads)))


def on_cpu(threads: int) -> Iterator[Row]:
    size = 2**22
    random = np.random.default_rng(1)
    keys = {dtype: random.standard_normal(size).astype(dtype) for dtype in ("float32", "float64")}

    def row(
        work: str, ours: Callable[..., object], peer: Callable[..., object], x: Any, target: float | None
    ) -> Row:
        seconds = median_seconds(partial(ours, x, threads=threads), 0.05)
        return Row(
            work, seconds, "NumPy", median_seconds(partial(in_threads, peer, x, threads), 0.05), target
        )

    for dtype, lengths in (
        ("float32", [*LENGTHS, 4096, 10_000, size]),
        ("float64", [8, 32, 100, 1024, 10_000, size]),
    ):
        for length in lengths:
            x = keys[dtype][: size // length * length].reshape(-1, length)
            target = 8 if length <= 8 else 2 if length <= 32 else 1
            yield row(f"sort, {dtype} rows of {length}", lw.sort, np.sort, x, target)
            yield row(
                f"argsort, {dtype} rows of {length}",
                lw.argsort,
                stable_argsort,
                x,
                4 if length <= 1024 else None,
            )
    frames = keys["float32"].reshape(16, -1)
    for name, axis in (("sort", 0), ("median", 0), ("median", None)):
        ours = median_seconds(partial(getattr(lw, name), frames, axis, threads=threads), 0.05)
        peer = median_seconds(partial(getattr(np, name), frames, axis), 0.05)
        yield Row(f"{name}, 16 x {size // 16}, axis {axis}", ours, "NumPy on one thread", peer)
    for longest in (32, 1024):
        offsets = np.cumsum([0, *random.integers(1, longest + 1, size // longest)])
        x = keys["float32"][: offsets[-1]]
        parts = np.split(x, offsets[1:-1])
        ours = median_seconds(partial(lw.sort, x, offsets=offsets, threads=threads), 0.05)
        peer = median_seconds(lambda parts=parts: [np.sort(part) for part in parts], 0.05)
        yield Row(f"sort, segments of 1 to {longest}", ours, "NumPy in a loop", peer, 1)


def on_gpu() -> Iterator[Row]:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        yield skipped("sorting on a GPU", "PyTorch is not installed")
        return

    def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
        repeats = 5

        def queue_and_wait() -> None:
            for _ in range(repeats):
                work(*arguments, **options)
            torch.cuda.synchronize()

        return median_seconds(queue_and_wait, 0.01) / repeats

    size = 2**26
    keys = torch.randn(size, device="cuda")
    mixed = [-32, -1024]
    cub = {}
    if program("lanewise_bench_sorting").exists():
        cub = {
            line["length"]: line["seconds"]
            for line in json_lines("lanewise_bench_sorting", [size, *LENGTHS, *mixed])
        }
    else:
        yield skipped("CUB's segmented sort", "lanewise_bench_sorting is not built")

    for length in [*LENGTHS, 4096, 10_000, 20_000, 100_000, size]:
        x = keys[: size // length * length].view(-1, length)
        ours = seconds(lw.sort, x)
        peers = {"PyTorch": seconds(torch.sort, x), "CUB": cub.get(length, np.inf)}
        best = min(peers, key=peers.__getitem__)
        target = 2 if length <= 1024 else None
        yield Row(f"sort, rows of {length}", ours, best, peers[best], target)
        if length <= 128:
            yield Row(f"sort, rows of {length}", ours, "a copy", seconds(torch.clone, x), 0.8)
        peer = seconds(torch.argsort, x, stable=True)
        yield Row(f"argsort, rows of {length}", seconds(lw.argsort, x), "PyTorch", peer, target)
    for length in (32, 1024):
        x = keys.view(-1, length)
        doubles = x.double()
        peer = seconds(torch.sort, doubles, stable=True)
        yield Row(f"sort, float64 rows of {length}", seconds(lw.sort, doubles), "PyTorch", peer)
        yield Row(f"argsort, float64 rows of {length}", seconds(lw.argsort, doubles), "PyTorch", peer)
        yield Row(
            f"pairs, rows of {length}",
            seconds(lw.sort_pairs, x, x),
            "PyTorch",
            seconds(torch.sort, x, stable=True),
        )
        yield Row(
            f"median, rows of {length}", seconds(lw.median, x, 1), "PyTorch", seconds(torch.median, x, 1)
        )
        lengths = torch.randint(1, length + 1, (2 * size // (length + 2),), device="cuda")
        offsets = torch.nn.functional.pad(lengths.cumsum(0), (1, 0)).clamp(max=size)
        ours = seconds(lw.sort, keys[: int(offsets[-1])], offsets=offsets)
        yield Row(f"sort, segments of 1 to {length}", ours, "CUB", cub.get(-length), 2 if cub else None)
    frames = keys.view(16, -1)
    yield Row(
        "sort, 16 frames, axis 0", seconds(lw.sort, frames, 0), "PyTorch", seconds(torch.sort, frames, 0)
    )


def measure(device: str, threads: int) -> Iterator[Row]:
    return on_cpu(threads) if device == "cpu" else on_gpu()
