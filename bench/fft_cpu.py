"""The CPU's FFT from C++, beside FFTW's measured plans.

FFTW plans for minutes the first time; its wisdom is kept in build/fftw-wisdom.
"""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from typing import Any

from report import ROOT, Row, json_lines, program, skipped

PROGRAM = "lanewise_bench_fft_cpu"
PEER = "FFTW MEASURE"
TYPES = {"c64": "complex64", "c128": "complex128", "r32": "float32 rfft", "i32": "float32 irfft"}
# Each is a shape and the axes to transform.
BATCHES = [
    "4096x512:1",
    "8x512x512:12",
    "32768x64:1",
    "2000x1000:1",
    "32x65536:1",
    "1000x1009:1",
    "512x4096:0",
    "256x256:01",
    "1024x1024:01",
    "100x100x100:012",
    "128x128x128:012",
    "20000x100:1",
    "10000x192:1",
]
LENGTHS = {
    "powers of two": [2**power for power in range(6, 23, 2)],
    "other smooth lengths": [100, 360, 1000, 2187, 10_000, 100_000, 1_000_000, 3_240_000],
    "primes": [67, 257, 1009, 4099, 16_381, 65_537, 262_139, 1_048_573, 4_194_301],
}


def run(cases: list[str], threads: int) -> list[dict[str, Any]]:
    wisdom = ROOT / "build/fftw-wisdom"
    wisdom.mkdir(parents=True, exist_ok=True)
    results = json_lines(PROGRAM, [threads, wisdom, *cases])
    for result in results:
        if not result["difference"] < (1e-14 if result["case"].startswith("c128") else 1e-6):
            raise RuntimeError(f"{result['case']} differs from FFTW by {result['difference']}")
    return results


def mean_row(work: str, results: list[dict[str, Any]], target: float | None) -> Row:
    ours, peer = (statistics.geometric_mean(result[side] for result in results) for side in ("ours", "fftw"))
    ratios = [result["fftw"] / result["ours"] for result in results]
    return Row(
        work, ours, PEER, peer, target, note=f"geometric mean, from {min(ratios):.2f}x to {max(ratios):.2f}x"
    )


def measure(device: str, threads: int) -> Iterator[Row]:
    if device != "cpu":
        return
    if not program(PROGRAM).exists():
        yield skipped("FFT beside FFTW", "libfftw3-dev was not installed when the build was configured")
        return
    for code, name in TYPES.items():
        results = run([f"{code}:{batch}" for batch in BATCHES], threads)
        if code == "c64":
            for batch, result in zip(BATCHES, results, strict=True):
                shape, axes = batch.split(":")
                yield Row(
                    f"FFT of {shape}, axes {','.join(axes)}, {name}",
                    result["ours"],
                    PEER,
                    result["fftw"],
                    1.5,
                )
        yield mean_row(f"All {len(BATCHES)} batched and N-d FFTs, {name}", results, 1.5)
    for code in ("c64", "c128"):
        every = []
        for family, lengths in LENGTHS.items():
            results = run([f"{code}:{length}:0" for length in lengths], threads)
            every += results
            yield mean_row(f"One FFT, {family}, {TYPES[code]}", results, None)
        yield mean_row(f"One FFT, 64 to 2^22, {TYPES[code]}", every, 1.0)
    # Each in a process of its own, where no earlier call has left memory or tables behind.
    for case in ("c64:65536:0", "c64:65537:0", "c64:4194304:0", "c64:8x512x512:12"):
        (result,) = run([case], threads)
        shape = case.split(":")[1]
        yield Row(f"Planning and first call, {shape}", result["first_call"])
        note = f"FFTW's plan alone: {result['fftw_plan_bytes'] / 1e6:.3g} MB"
        yield Row(f"Tables and workspace, {shape}", result["bytes"] / 1e6, unit="MB", note=note)
