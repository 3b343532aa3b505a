"""Each feature at a small size, a usual one, ten times that, and at awkward shapes, in that order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import calibration
import corners_peers as peers
import fft_cpu
import linalg
import numpy as np
import orbits
import roots
import scipy.sparse
import sequence_peers
from corners_race import Corner
from reconstruction import ITERATIONS, LAMBDA
from report import Row, json_lines, program
from wavefront import proteins, walks

import lanewise as lw

Array = Any
Shape = tuple[int, ...]


def sized(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def noise(shape: Shape, dtype: str) -> Array:
    parts = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def beside_fftw(case: str, threads: int) -> Row:
    (line,) = fft_cpu.run([case], threads)
    return Row("", line["ours"], fft_cpu.PEER, line["fftw"])


def transform(x: Array, axes: list[int], device: str, threads: int) -> Array:
    return lw.fft.fftn(x, axes=axes, workers=threads, device=None if device == "cpu" else device)


def fft() -> Iterator[Corner]:
    for shape, axes, dtype in [
        ((64,), [0], "complex64"),
        ((512, 512), [0, 1], "complex64"),
        ((10, 512, 512), [1, 2], "complex64"),
        ((360,), [0], "complex128"),
        ((100,), [0], "complex64"),
        ((1009,), [0], "complex64"),
        ((20_000, 12), [1], "complex64"),
        ((4000, 6), [1], "complex128"),
        ((2000, 100), [1], "complex64"),
        ((8, 65_536), [1], "complex128"),
    ]:
        x, is_single = noise(shape, dtype), dtype == "complex64"
        case = f"{'c64' if is_single else 'c128'}:{sized(shape)}:{''.join(map(str, axes))}"
        listed = ",".join(map(str, axes))
        yield Corner(
            f"FFT, {sized(shape)} {dtype}, axes {listed}",
            {"x.npy": x},
            lambda x, device, threads, axes=axes: transform(x, axes, device, threads),
            ["fft", *axes],
            f"fft x.npy --axes {listed} -o out.npy",
            {"NumPy": peers.numpy_fft, "SciPy": peers.scipy_fft, "ducc0": peers.ducc_fft},
            {"axes": axes},
            {"CuPy": peers.numpy_fft},
            tolerance=1e-5,
            bart=f"fft {sum(1 << (x.ndim - 1 - axis) for axis in axes)} x b" if is_single else "",
            bart_inputs={"x.cfl": (x.T, "image")} if is_single else {},
            native_race=partial(beside_fftw, case) if program(fft_cpu.PROGRAM).exists() else None,
        )


def convolution() -> Iterator[Corner]:
    for shape, kernel, dtype in [
        ((100,), (9,), "float64"),
        ((512, 512), (15, 15), "float32"),
        ((1620, 1620), (15, 15), "float32"),
        ((1_000_003,), (5,), "float64"),
        ((10_007,), (63,), "float64"),
        ((767, 1021), (3, 3), "float32"),
    ]:
        rivals: dict[str, Any] = {"SciPy": peers.scipy_convolve}
        if len(shape) == 1:
            rivals["NumPy"] = peers.numpy_convolve
        elif math.prod(kernel) < 50:
            rivals["ndimage"] = peers.scipy_filter
        yield Corner(
            f"convolution, {sized(shape)} with {sized(kernel)} {dtype}",
            {"x.npy": noise(shape, dtype), "h.npy": noise(kernel, dtype)},
            partial(lw.fft.convolve, mode="same"),
            ["convolve"],
            "convolve x.npy h.npy --mode same -o out.npy",
            rivals,
            gpu_peers={"CuPy": peers.cupy_convolve},
            tolerance=1e-5,
        )


def adjoint(kind: type, shape: Shape, kspace: Array, traj: Array, **where: Any) -> Array:
    return kind(traj, shape, **where).adjoint(kspace)


def adjoint_corner(is_exact: bool, shape: Shape, coils: int, samples: int) -> Corner:
    """With its planning."""
    traj = ((np.random.default_rng(2).random((samples, len(shape))) - 0.5) * shape).astype(np.float32)
    return Corner(
        f"{'exact sum' if is_exact else 'NUFFT'}, {coils} of {sized(shape)}, {samples:,} samples",
        {"kspace.npy": noise((coils, samples), "complex64"), "traj.npy": traj},
        partial(adjoint, lw.Nudft if is_exact else lw.Nufft, shape),
        ["nudft" if is_exact else "nufft", *shape],
        f"nufft adjoint kspace.npy -t traj.npy --size {sized(shape)} -o out.npy" + " --exact" * is_exact,
        {"NumPy": peers.matrix_product}
        if is_exact
        else {"ducc0": peers.ducc_nufft, "FINUFFT": peers.finufft},
        {"shape": list(shape)},
        {"CuPy": peers.matrix_product} if is_exact else {"cuFINUFFT": peers.cufinufft},
        tolerance=1e-3,
    )


def nufft() -> Iterator[Corner]:
    for size in [
        ((16, 16), 1, 200),
        ((256, 256), 8, 100_000),
        ((800, 800), 8, 1_000_000),
        ((37, 50, 23), 3, 20_011),
        ((1009,), 1, 50_000),
    ]:
        yield adjoint_corner(False, *size)


def exact_sum() -> Iterator[Corner]:
    for size in [((8, 8), 1, 50), ((64, 64), 4, 8192), ((128, 128), 4, 20_480), ((251, 7), 1, 10_007)]:
        yield adjoint_corner(True, *size)


def solve_scan(
    reg: str, kspace: Array, traj: Array, maps: Array, anatomy: Array = None, **where: Any
) -> Array:
    options = {"lam": LAMBDA, "iterations": ITERATIONS, "reference": anatomy}
    return lw.mri.reconstruct(kspace, traj, maps=maps, reg=reg, **options, **where).image


def reconstruction() -> Iterator[Corner]:
    """Every side runs as many iterations. `priors` compares times at equal error."""
    flags = {"l2": "-l2 -r {}", "wavelet": "-R W:7:0:{}", "tv": "-R T:7:0:{}"}
    for shape, coils, shots in [
        ((32, 32), 2, 24),
        ((128, 128), 8, 100),
        ((400, 400), 8, 320),
        ((75, 131), 3, 61),
    ]:
        scan = lw.mri.simulate(shape, coils=coils, shots=shots, noise=0.01)
        arrays = {"kspace.npy": scan.kspace, "traj.npy": scan.traj, "maps.npy": scan.maps}
        files = {
            "k.cfl": (scan.kspace, "kspace"),
            "t.cfl": (scan.traj, "trajectory"),
            "m.cfl": (scan.maps, "maps"),
        }
        for reg in (*flags, "anatomical"):
            is_guided, is_linear = reg == "anatomical", reg in ("l2", "anatomical")
            options = (
                f"--reg {reg} --lambda {LAMBDA} --iterations {ITERATIONS}"
                + " --anatomy anatomy.npy" * is_guided
            )
            yield Corner(
                f"reconstruction, {reg}, {coils} of {sized(shape)}",
                arrays | ({"anatomy.npy": scan.image} if is_guided else {}),
                partial(solve_scan, reg),
                ["recon", reg, LAMBDA, ITERATIONS],
                f"recon kspace.npy -t traj.npy --maps maps.npy -o out.npy {options}",
                {"ducc0 and SciPy": peers.ducc_script} if is_linear else {},
                {"lam": LAMBDA, "iterations": ITERATIONS},
                {"cuFINUFFT and CuPy": peers.cufinufft_script} if is_linear else {},
                bart="" if is_guided else f"pics {flags[reg].format(LAMBDA)} -i {ITERATIONS} -t t k m b",
                bart_inputs={} if is_guided else files,
            )


def maps() -> Iterator[Corner]:
    for shape, coils in [((32, 32), 4), ((256, 256), 8), ((400, 400), 32), ((217, 61), 13)]:
        kspace = calibration.cartesian_scan(np, shape, coils)
        yield Corner(
            f"maps, {coils} of {sized(shape)}",
            {"kspace.npy": kspace},
            lw.mri.estimate_maps,
            ["maps"],
            "maps kspace.npy -o out.npy",
            bart="ecalib -m1 k b",
            bart_inputs={"k.cfl": (kspace, "cartesian")},
        )


def integrate(until: float, states: Array, **where: Any) -> Array:
    ensemble = lw.orbits.Ensemble(states[..., 0], states[..., 1:4], states[..., 4:])
    return lw.orbits.integrate(ensemble, until, step=orbits.STEP, **where).ensemble.pos


def planets() -> Iterator[Corner]:
    has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
    for systems, count, steps in [
        (1, 2, 20_000),
        (64, 4, 2000),
        (640, 4, 2000),
        (1, 8, 20_000),
        (3, 11, 10_000),
    ]:
        ensemble, until = orbits.workload(systems, count)[0], steps * orbits.STEP
        yield Corner(
            f"orbits, {systems} of {count} planets, {steps:,} steps",
            {"states.npy": np.concatenate([ensemble.mass[..., None], ensemble.pos, ensemble.vel], -1)},
            partial(integrate, until),
            ["orbits", until, orbits.STEP],
            f"orbits run states.npy --until {until} --step {orbits.STEP} -o out.npy",
            {"WHFast": peers.whfast} | ({"WHFast512": peers.whfast512} if has_avx512 and count <= 8 else {}),
            {"steps": steps, "step": orbits.STEP},
        )


def solve(method: str, A: Any, b: Array, **where: Any) -> Array:
    return getattr(lw.linalg, method)(A, b, **where).x


def solvers() -> Iterator[Corner]:
    """The peers run as many iterations as Lanewise needs for its default tolerance."""
    matrices = {f"Poisson {side}³": linalg.poisson(side, varying=True) for side in (4, 24, 52)}
    matrices["power-law graph of 10,007"] = linalg.graph_laplacian(10_007, power_law=True)
    for name, A in matrices.items():
        shifted, b = (A + scipy.sparse.diags_array(A.diagonal() / 4)).tocsr(), noise(A.shape[:1], "float64")
        by_cg = {"SciPy": peers.scipy_cg} | ({"Eigen": peers.eigen_cg} if linalg.EIGEN.exists() else {})
        for method, matrix, rivals in [("cg", A, by_cg), ("jacobi", shifted, {"PyAMG": peers.pyamg_jacobi})]:
            yield Corner(
                f"{method}, {name}",
                {"A.mtx": matrix, "b.npy": b},
                partial(solve, method),
                ["solve", method],
                f"solve A.mtx b.npy --method {method} -o out.npy",
                rivals,
                {"iterations": int(getattr(lw.linalg, method)(matrix, b, device="cpu").iterations)},
                tolerance=1e-4,
            )


def beside_boost(count: int, threads: int) -> Row:
    (line,) = json_lines("lanewise_bench_roots", [count, threads])
    return Row("", line["seconds"], "Boost toms748", line["peer"])


def anomalies(e: Array, M: Array, **where: Any) -> Array:
    return lw.find_root(roots.KEPLER, 0, roots.TURN, {"e": e, "M": M}, roots.XTOL, **where).x


def kepler() -> Iterator[Corner]:
    for count in (1, 20_000, 200_000, 13):
        options = f"--in 0 {roots.TURN} --param e=e.npy --param M=M.npy --xtol {roots.XTOL} -o out.npy"
        yield Corner(
            f"roots, {count:,} of Kepler's equation",
            {f"{name}.npy": values for name, values in roots.orbits(count).items()},
            anomalies,
            ["root", roots.KEPLER, roots.XTOL],
            ["root", roots.KEPLER, *options.split()],
            {"SciPy": peers.scipy_roots},
            {"xtol": roots.XTOL},
            tolerance=1e-10,
            native_race=partial(beside_boost, count) if program("lanewise_bench_roots").exists() else None,
        )


def sorting() -> Iterator[Corner]:
    for shape, dtype in [
        ((20,), "float64"),
        ((2048, 128), "float32"),
        ((20_480, 128), "float32"),
        ((3, 100_003), "float64"),
        ((1000,), "float64"),
    ]:
        for name, peer in (("sort", peers.numpy_sort), ("argsort", peers.numpy_argsort)):
            yield Corner(
                f"{name}, {sized(shape)} {dtype}",
                {"x.npy": noise(shape, dtype)},
                getattr(lw, name),
                [name],
                "sort x.npy -o out.npy" + " --argsort" * (name == "argsort"),
                {"NumPy": peer},
                gpu_peers={"CuPy": peer},
                tolerance=0,
            )


def dtw() -> Iterator[Corner]:
    for xs, ys, steps in [(1, 1, 50), (20, 20, 150), (63, 63, 150), (1, 2001, 24), (1, 1, 3001)]:
        yield Corner(
            f"DTW, {xs} by {ys} of {steps}",
            {"xs.npy": np.array(walks(xs, steps, steps)), "ys.npy": np.array(walks(ys, steps, steps))},
            lw.dtw,
            ["dtw"],
            "dtw xs.npy ys.npy -o out.npy",
            {"dtaidistance": sequence_peers.dtaidistance},
            tolerance=1e-12,
        )


def text_corner(name: str, rivals: dict[str, Any], xs: int, ys: int, shortest: int, longest: int) -> Corner:
    """No `ys` stands for matched pairs."""
    count = f"{xs:,} by {ys:,}" if ys else f"{xs:,} pairs"
    call: Callable[..., Any] = getattr(lw, name)
    return Corner(
        f"{name}, {count} of {shortest}" + f" to {longest}" * (longest > shortest),
        {"xs.txt": proteins(xs, shortest, longest), "ys.txt": proteins(ys or xs, shortest, longest)},
        (lambda x, y, **where: call(x[0], y[0], **where)) if xs == ys == 1 else partial(call, matched=not ys),
        [name] if ys else [name, "matched"],
        f"{name} xs.txt ys.txt -o out.npy" + " --matched" * (not ys),
        rivals,
        {} if ys else {"matched": True},
        tolerance=0,
    )


def edit_distance() -> Iterator[Corner]:
    for size in [
        (1, 1, 8, 8),
        (200, 200, 100, 100),
        (630, 630, 100, 100),
        (100_000, 0, 3, 12),
        (1, 100_000, 3, 12),
        (1000, 1000, 3, 12),
        (1, 1, 2000, 2000),
    ]:
        rivals = {"rapidfuzz": sequence_peers.rapidfuzz}
        yield text_corner(
            "levenshtein", rivals | ({"StringZilla": sequence_peers.stringzilla} if size[1] else {}), *size
        )


def alignment() -> Iterator[Corner]:
    for size in [
        (1, 1, 40, 40),
        (40, 40, 256, 256),
        (126, 126, 256, 256),
        (1, 2001, 30, 500),
        (1, 1, 1000, 1000),
    ]:
        yield text_corner("align", {"Opal": sequence_peers.opal, "parasail": sequence_peers.parasail}, *size)


FEATURES: dict[str, Callable[[], Iterator[Corner]]] = {
    "fft": fft,
    "convolve": convolution,
    "nufft": nufft,
    "exact": exact_sum,
    "recon": reconstruction,
    "maps": maps,
    "orbits": planets,
    "solve": solvers,
    "root": kepler,
    "sort": sorting,
    "dtw": dtw,
    "levenshtein": edit_distance,
    "align": alignment,
}
