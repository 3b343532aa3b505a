"""The exact Fᴴd at 128³ × 284,592 samples, beside the textbook loop of examples/ladder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from unittest import mock

from report import Row, json_lines

SIZE = 128
SAMPLES = 284_592
# The loop's time is proportional to its voxels, and a CPU would need hours for them all.
CPU_VOXELS_PER_THREAD = 64
PEERS = {
    "cpu": {"registers": "textbook loop", "vector sine": "the loop with libmvec's sines"},
    "cuda": {"hardware sine": "textbook kernel with hardware sines"},
}


def measure(device: str, threads: int) -> Iterator[Row]:
    voxels = SIZE**3 if device == "cuda" else CPU_VOXELS_PER_THREAD * threads
    arguments = [device, SIZE, SAMPLES, voxels, *PEERS[device], "factoring"]
    with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(threads)):
        rungs = {line["rung"]: line for line in json_lines("lanewise_bench_exact_sum", arguments)}
    ours = rungs["factoring"]
    work = f"exact Fᴴd, {SIZE}³ × {SAMPLES:,}"
    yield Row(f"{work}: relative error", ours["error"], target=1e-5, unit="")
    if device == "cuda":
        yield Row(work, ours["seconds"], target=0.034)
    for rung, name in PEERS[device].items():
        note = f"(its error {rungs[rung]['error']:.1e}; timed on {voxels:,} voxels)"
        yield Row(work, ours["seconds"], name, rungs[rung]["seconds"], target=10, note=note)
