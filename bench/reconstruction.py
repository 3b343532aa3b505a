"""Reconstruction: 30 iterations, λ = 0.001, 8 coils, radial spokes, beside BART and an expert's script."""

from __future__ import annotations

import importlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import peers
import scipy.fft
from report import Row, json_lines, median_seconds, program, skipped

import lanewise as lw

LAMBDA = 0.001
ITERATIONS = 30
CASES = {"A": ((256, 256), 402), "B": ((128, 128, 128), 8192), "C": ((256, 256, 256), 16384)}
GPU_TARGETS = {"A": 0.004, "B": 0.075, "C": 0.57}


def native(device: str, threads: int, case: str, work: str, coils: int = 8) -> dict[str, float]:
    shape, shots = CASES[case]
    return json_lines("lanewise_bench", [device, threads, "x".join(map(str, shape)), coils, shots, work])[0]


def simulate(case: str) -> lw.mri.Simulation:
    return lw.mri.simulate(CASES[case][0], shots=CASES[case][1])


def command_seconds(folder: Path, threads: int, *commands: str) -> float:
    """Whole processes, one after another."""
    environment = os.environ | {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": str(threads)}

    def run() -> None:
        for command in commands:
            name, *arguments = command.split()
            path = program(name) if name == "lanewise" else name
            subprocess.run([path, *arguments], cwd=folder, env=environment, check=True, capture_output=True)

    return median_seconds(run, budget=2)


def beside_scripts(scan: lw.mri.Simulation, ours: float, threads: int) -> Iterator[Row]:
    for name, make in {
        "ducc0": partial(peers.ducc_adjoint, threads),
        "finufft": partial(peers.finufft_adjoint, "finufft", nthreads=threads),
    }.items():
        work = "A, whole process, beside the script in process"
        try:
            script = partial(peers.expert_script, np, scipy.fft, make(), scan, LAMBDA, ITERATIONS)
        except ImportError:
            yield skipped(work, f"{name} is not installed")
            continue
        with scipy.fft.set_workers(threads):
            yield Row(work, ours, name, median_seconds(script), 4)


def beside_bart(scan: lw.mri.Simulation, ours: float, folder: Path, threads: int) -> Iterator[Row]:
    if shutil.which("bart") is None:
        yield skipped("A beside BART", "bart is not installed")
        return
    pics = f"bart pics -l2 -r {LAMBDA} -i {ITERATIONS} -t t k"
    yield Row("A, whole process", ours, "bart pics", command_seconds(folder, threads, f"{pics} m b"), 30)
    found, bart = (peers.objective(scan, lw.io.read_array(folder / f"{name}.cfl"), LAMBDA) for name in "xb")
    yield Row("A, objective", found, "bart pics", bart, 1, unit="")

    recon = f"lanewise recon k -t t -o x --lambda {LAMBDA} --iterations {ITERATIONS} --device cpu"
    calibrate = ("bart nufft -i -d24:24:1 -t t k l", "bart fft -u 7 l c", "bart resize -c 0 256 1 256 c p")
    pipeline = command_seconds(folder, threads, *calibrate, "bart ecalib -m1 p e", f"{pics} e b")
    yield Row("A from raw data, maps included", command_seconds(folder, threads, recon), "BART", pipeline, 10)


def on_cpu(threads: int) -> Iterator[Row]:
    scan = simulate("A")
    solve = partial(
        lw.mri.reconstruct, scan.kspace, scan.traj, maps=scan.maps, lam=LAMBDA, iterations=ITERATIONS
    )
    yield Row("A, from C++", native("cpu", threads, "A", "recon")["seconds"])
    yield Row("A, from Python", median_seconds(partial(solve, device="cpu", threads=threads)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lw.io.write(folder / "k.cfl", scan.kspace, "kspace")
        lw.io.write(folder / "t.cfl", scan.traj, "trajectory")
        lw.io.write(folder / "m.cfl", scan.maps, "maps")
        recon = (
            f"lanewise recon k -t t --maps m -o x --lambda {LAMBDA} --iterations {ITERATIONS} --device cpu"
        )
        ours = command_seconds(folder, threads, recon)
        yield from beside_scripts(scan, ours, threads)
        yield from beside_bart(scan, ours, folder, threads)

    alone = native("cpu", 1, "B", "recon")["seconds"]
    for count, target in {2: 1.8, 16: 10}.items():
        work = f"B on {count} threads"
        if count > len(os.sched_getaffinity(0)):
            yield skipped(work, "too few cores")
        else:
            yield Row(work, native("cpu", count, "B", "recon")["seconds"], "one thread", alone, target)
    yield host_memory(len(os.sched_getaffinity(0)))


def host_memory(threads: int) -> Row:
    """The peak resident size of the whole command. It is reached once the preconditioner has started."""
    with tempfile.TemporaryDirectory() as folder:
        files = ["-t", "t.cfl", "--maps", "m.cfl", "--threads", str(threads), "--device", "cpu", "--quiet"]
        make = ["simulate", "-o", "k.cfl", "--size", "256x256x256", "--shots", "16384"]
        subprocess.run([program("lanewise"), *make, *files], cwd=folder, check=True)
        solve = ["recon", "k.cfl", "-o", "x.cfl", "--iterations", "9"]
        process = subprocess.Popen([program("lanewise"), *solve, *files], cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status != 0:
            raise RuntimeError("the reconstruction failed")
    return Row("C, peak memory of the whole process", usage.ru_maxrss * 1024 / 1e9, target=5, unit="GB")


def from_cupy(case: str) -> Iterator[Row]:
    try:
        cupy = importlib.import_module("cupy")
    except ImportError:
        yield skipped(f"{case}, from Python", "CuPy is not installed")
        return
    host = simulate(case)
    scan = replace(host, **{name: cupy.asarray(getattr(host, name)) for name in ("kspace", "traj", "maps")})
    ours = median_seconds(
        lambda: lw.mri.reconstruct(scan.kspace, scan.traj, maps=scan.maps, lam=LAMBDA, iterations=ITERATIONS)
    )
    try:
        adjoint = peers.finufft_adjoint("cufinufft")
    except ImportError:
        yield Row(f"{case}, from Python", ours, target=GPU_TARGETS[case], note="cuFINUFFT is not installed")
        return
    fft = importlib.import_module("cupyx.scipy.fft")
    script = median_seconds(
        lambda: peers.expert_script(cupy, fft, adjoint, scan, LAMBDA, ITERATIONS).sum().get()
    )
    yield Row(f"{case}, from Python", ours, "cuFINUFFT script", script, 4)


def on_gpu(threads: int) -> Iterator[Row]:
    for case, target in GPU_TARGETS.items():
        result = native("cuda", threads, case, "recon")
        yield Row(f"{case}, from C++, planning included", result["seconds"], target=target)
        yield Row(f"{case}, peak memory, inputs included", result["peak_gb"], target=5, unit="GB")
        yield from from_cupy(case)
    for arguments in ([2, 192, 220, 256, 320, 384], [3, 96, 128, 160, 192, 256]):
        for line in json_lines("lanewise_bench_cufft", arguments):
            yield Row(f"normal operator, {line['size']}", line["seconds"], "cuFFT", line["peer_seconds"], 3)


def measure(device: str, threads: int) -> Iterator[Row]:
    return on_gpu(threads) if device == "cuda" else on_cpu(threads)
