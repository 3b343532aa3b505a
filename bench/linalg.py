"""CG and Jacobi beside SciPy, Eigen, PyAMG and NumPy, or on a GPU beside CuPy and PyTorch.

A time for an iteration is that of a whole solve over its iterations, with the matrix prepared beforehand.
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from report import Row, program, skipped

import lanewise as lw

Array = Any
EIGEN = program("lanewise").parent.parent / "lib/liblanewise_bench_linalg.so"
SYSTEMS = 100_000


def least_seconds(work: Callable[[], object], budget: float = 0.3) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def per_iteration(solve: Callable[..., Any], A: Any, b: Array, iterations: int, **options: Any) -> float:
    run = partial(solve, A, b, rtol=0, maxiter=iterations, **options)
    return least_seconds(run) / run().iterations


def poisson(side: int, varying: bool = False) -> Any:
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    A = scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line, "csr")
    if varying:
        scales = np.random.default_rng(0).uniform(1, 2, side**3)
        A.data *= np.repeat(scales, np.diff(A.indptr)) * scales[A.indices]
    return A


def graph_laplacian(n: int, power_law: bool) -> Any:
    """Each node has links to nodes near it, or to any node with a taste for a few hubs."""
    random = np.random.default_rng(1)
    i = np.repeat(np.arange(n), random.integers(1, 12, n))
    j = (
        random.permutation(n)[(n * random.random(i.size) ** 3).astype(int)]
        if power_law
        else (i + random.integers(1, 3000, i.size)) % n
    )
    links = scipy.sparse.coo_array(
        (random.lognormal(0, 2, i.size), (i.astype(np.int32), j.astype(np.int32))), (n, n)
    )
    links = links + links.T
    return (scipy.sparse.diags_array(links.sum(1) + 1e-3) - links).tocsr()


def sparse_matrices() -> Iterator[tuple[str, Any]]:
    yield "Poisson 64³", poisson(64)
    yield "Poisson 64³, varying coefficients", poisson(64, varying=True)
    yield "irregular mesh, 200,000 rows", graph_laplacian(200_000, power_law=False)
    yield "power-law graph, 200,000 rows", graph_laplacian(200_000, power_law=True)


def dominant(xp: Any, n: int) -> Array:
    """Jacobi converges on it, slowly."""
    A = xp.random.default_rng(2).random((n, n), np.float32)
    A[xp.arange(n), xp.arange(n)] = 0
    A[xp.arange(n), xp.arange(n)] = 1.001 * A.sum(1)
    return A


def small_systems(n: int) -> tuple[Array, Array]:
    random = np.random.default_rng(3)
    roots = random.standard_normal((1000, n, n))
    return np.tile(
        roots @ roots.swapaxes(1, 2) / n + np.eye(n), (SYSTEMS // 1000, 1, 1)
    ), random.standard_normal((SYSTEMS, n))


def call_eigen(name: str, *arguments: Any) -> None:
    words = (ctypes.c_long(value if isinstance(value, int) else value.ctypes.data) for value in arguments)
    getattr(ctypes.CDLL(str(EIGEN)), name)(*words)


def jacobi_loop(A: Any, diagonal: Array, b: Array, sweeps: int) -> None:
    x = 0 * b
    for _ in range(sweeps):
        r = b - A @ x
        if float(r @ r) == 0:
            break
        x += r / diagonal


def sparse_on_cpu(name: str, A: Any, threads: int) -> Iterator[Row]:
    n, count = A.shape[0], 20
    b, x, inverse = np.random.default_rng(4).standard_normal(n), np.zeros(n), 1 / A.diagonal()
    M = scipy.sparse.linalg.LinearOperator(A.shape, lambda r: inverse * r)
    cg = {
        "SciPy": partial(scipy.sparse.linalg.cg, A, b, rtol=0, maxiter=count, M=M),
        "Eigen": partial(call_eigen, "eigen_sparse_cg", n, A.indptr, A.indices, A.data, b, x, count, threads),
    }
    jacobi = {"SciPy": partial(jacobi_loop, A, A.diagonal(), b, count)}
    if importlib.util.find_spec("pyamg"):
        jacobi["PyAMG"] = partial(
            importlib.import_module("pyamg.relaxation.relaxation").jacobi, A, x, b, count
        )
    else:
        yield skipped(f"Jacobi beside PyAMG, {name}", "PyAMG is not installed")
    matrix = lw.linalg.Matrix(A, device="cpu")
    for solve, peers in ((lw.linalg.cg, cg), (lw.linalg.jacobi, jacobi)):
        seconds, peer = min((least_seconds(work) / count, peer) for peer, work in peers.items())
        ours = per_iteration(solve, matrix, b, 100, threads=threads)
        set_up = least_seconds(partial(solve, A, b, maxiter=0, device="cpu", threads=threads), 0.1)
        yield Row(
            f"{solve.__name__} iteration, {name}",
            ours,
            peer,
            seconds,
            2,
            note=f"set-up {set_up * 1e3:.1f} ms",
        )


def on_cpu(threads: int) -> Iterator[Row]:
    if not EIGEN.exists():
        yield skipped("linear solvers", "lanewise_bench_linalg is not built; run scripts/bench")
        return
    for name, A in sparse_matrices():
        yield from sparse_on_cpu(name, A, threads)
    for n in (128, 256, 512, 1024):
        A, b = dominant(np, n), np.ones(n, np.float32)
        peer = least_seconds(partial(jacobi_loop, A, A.diagonal().copy(), b, 200), 0.1) / 200
        ours = per_iteration(lw.linalg.jacobi, A, b, 200, device="cpu", threads=threads)
        yield Row(f"dense Jacobi sweep, n = {n}, float32", ours, "NumPy", peer, 2)
    A = dominant(np, 8192)
    reading = least_seconds(partial(call_eigen, "sum_memory", A.size // 2, A, threads))
    ours = per_iteration(lw.linalg.jacobi, A, A[0], 30, device="cpu", threads=threads)
    yield Row("dense Jacobi sweep, n = 8192, float32", ours, "reading it", reading, 0.85)
    for n in (8, 13, 16, 32):
        A, b = small_systems(n)
        peer = least_seconds(
            partial(call_eigen, "eigen_batch_cg", SYSTEMS, n, A, b, np.empty_like(b), threads)
        )
        ours = least_seconds(partial(lw.linalg.cg, A, b, device="cpu", threads=threads))
        yield Row(f"CG on {SYSTEMS:,} systems of {n}", ours, "Eigen", peer, 4)


def torch_cg(A: Array, b: Array, iterations: int) -> float:
    inverse = 1 / A.diagonal(dim1=1, dim2=2)
    x, r, p = 0 * b, b.clone(), inverse * b
    rz = (r * p).sum(1, keepdim=True)
    for _ in range(iterations):
        q = (A @ p[..., None])[..., 0]
        alpha = rz / (p * q).sum(1, keepdim=True)
        x.addcmul_(alpha, p)
        r.addcmul_(alpha, q, value=-1)
        z = inverse * r
        previous, rz = rz, (r * z).sum(1, keepdim=True)
        p = z.addcmul_(rz / previous, p)
    return float(x[0, 0])


def on_gpu() -> Iterator[Row]:
    if not (importlib.util.find_spec("cupy") and importlib.util.find_spec("torch")):
        yield skipped("linear solvers", "CuPy or PyTorch is not installed")
        return
    cupy, sparse, torch = map(importlib.import_module, ("cupy", "cupyx.scipy.sparse", "torch"))
    cases = [
        (f"Poisson {side}³", poisson(side), target)
        for side, target in ((32, 15e-6), (64, 30e-6), (160, 290e-6))
    ]
    cases.append(("Poisson 160³, varying coefficients", poisson(160, varying=True), 290e-6))
    cases += [(name, A, None) for name, A in sparse_matrices() if "Poisson" not in name]
    for name, on_host, target in cases:
        A, b = (
            sparse.csr_matrix(on_host),
            cupy.asarray(np.random.default_rng(4).standard_normal(on_host.shape[0])),
        )
        set_up = least_seconds(partial(lw.linalg.cg, A, b, maxiter=0), 0.05)
        ours = per_iteration(lw.linalg.cg, lw.linalg.Matrix(A), b, 200)
        yield Row(f"cg iteration, {name}", ours, target=target, note=f"set-up {set_up * 1e3:.2f} ms")
    for n in (1024, 16384):
        A = dominant(cupy, n)
        ours = per_iteration(lw.linalg.jacobi, A, A[0], 200)
        if n == 1024:
            yield Row("dense Jacobi sweep, n = 1024, float32", ours, target=10e-6)
            continue
        source = torch.from_dlpack(A)
        copy = torch.empty_like(source)
        copying = least_seconds(lambda: [copy.copy_(source) for _ in range(20)][-1][0, 0].item(), 0.05) / 20  # noqa: B023
        yield Row("dense Jacobi sweep, n = 16384, float32", ours, "half a copy", copying / 2, 0.9)
    for n in (8, 13, 16, 32):
        A, b = (torch.from_numpy(array).cuda() for array in small_systems(n))
        peer = least_seconds(partial(torch_cg, A, b, int(lw.linalg.cg(A, b).iterations.max())), 0.1)
        yield Row(
            f"CG on {SYSTEMS:,} systems of {n}",
            least_seconds(partial(lw.linalg.cg, A, b), 0.1),
            "PyTorch",
            peer,
            2,
        )


def measure(device: str, threads: int) -> Iterator[Row]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lw.linalg.ConvergenceWarning)
        if device == "cuda":
            yield from on_gpu()
        else:
            with importlib.import_module("threadpoolctl").threadpool_limits(threads, "blas"):
                yield from on_cpu(threads)
