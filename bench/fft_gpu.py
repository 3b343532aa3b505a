"""The FFT on a GPU beside cuFFT, both planned beforehand and called from C++."""

from __future__ import annotations

from collections.abc import Iterator

from report import Row, json_lines, skipped


def measure(device: str, threads: int) -> Iterator[Row]:
    if device != "cuda":
        yield skipped("FFT on a GPU", "needs --device cuda")
        return
    for case in json_lines("lanewise_bench_fft_gpu", []):
        inner = f" x {case['inner']}" if case["inner"] > 1 else ""
        work = f"{case['outer']} x ({case['lengths']}){inner}, {case['kind']}"
        peer = "a copy and cuFFT" if "inverse" in case["kind"] else "cuFFT"
        target = 1.5 if (case["outer"], case["lengths"]) == (1024, "65536") else 0.95
        yield Row(work, case["ours"], peer, case["peer"], target, note=f"differ by {case['difference']:.0e}")
