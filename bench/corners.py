"""Start-up, tiny calls, and every feature through C++, Python and the command, beside its quickest peer.

Where a peer is no C or C++ library, the rows of C++ have that of Python. The command's peer is a whole
process: BART, or a script that reads, computes and writes. The worst ratios come again at the end.
On one CPU thread the times are CPU time, so a command's wait for the disk does not count.
"""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from corners_cases import FEATURES
from corners_race import Race, least_seconds
from report import Row, program

import lanewise as lw

WORST = 10
IMPORT = (
    "import time, numpy; start = time.process_time(); import lanewise; print(time.process_time() - start)"
)


def start_up(race: Race) -> Iterator[Row]:
    yield Row(
        "lanewise --version", race.process_seconds([program("lanewise"), "--version"], Path()), target=0.015
    )
    command = ["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", IMPORT]
    yield Row(
        "import lanewise, beyond NumPy",
        min(float(subprocess.check_output(command)) for _ in range(3)),
        target=0.03,
    )


def tiny_calls() -> Iterator[Row]:
    real = np.random.default_rng(0).random(16)
    square = real.reshape(4, 4)
    transforms = [name for name in np.fft.__all__ if name.rstrip("2n").endswith("fft")]
    calls = {
        f"fft.{name}": (
            getattr(lw.fft, name),
            getattr(np.fft, name),
            [square if name.startswith(("r", "ih")) else square + 1j],
        )
        for name in transforms
    }
    calls["fft.convolve"] = lw.fft.convolve, np.convolve, [real, real[:3]]
    calls |= {name: (getattr(lw, name), getattr(np, name), [real]) for name in ("sort", "argsort", "median")}
    calls["linalg.Matrix @"] = (
        lw.linalg.Matrix(square, device="cpu").__matmul__,
        square.__matmul__,
        [real[:4]],
    )
    for name, (*functions, arguments) in calls.items():
        ours, peer = (
            least_seconds(partial(function, *arguments), time.perf_counter) for function in functions
        )
        note = f"{ours * 1e6:.2f} against {peer * 1e6:.2f}"
        yield Row(f"lw.{name}, 16 numbers, beyond NumPy", (ours - peer) * 1e6, target=3, unit="µs", note=note)


def measure(device: str, threads: int, *features: str) -> Iterator[Row]:
    known = ["start", *FEATURES]
    if unknown := set(features) - set(known):
        raise SystemExit(f"unknown feature '{min(unknown)}'; expected any of {', '.join(known)}")
    race, rows = Race(device, threads), []
    with import_module("threadpoolctl").threadpool_limits(threads, "blas"):
        for feature in features or known:
            if feature == "start":
                yield from start_up(race)
                yield from tiny_calls()
                continue
            for corner in FEATURES[feature]():
                for row in race.rows(corner):
                    rows.append(row)
                    yield row
    ratios = {row.work: row.peer / row.ours for row in rows if row.peer and row.ours}
    if ratios:
        below = sum(ratio < 1 for ratio in ratios.values())
        yield Row(f"\nRows below 1x, of {len(ratios)}; the worst follow", below, target=0, unit="")
        ranked = sorted((row for row in rows if row.work in ratios), key=lambda row: ratios[row.work])
        yield from (replace(row, target=1) for row in ranked[: max(WORST, below)])
