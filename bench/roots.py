"""Kepler's equation and two other batches of roots, beside Boost, SciPy and optimistix, to 1e-12."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from corners_peers import kepler
from report import Row, json_lines, median_seconds, program, skipped

import lanewise as lw

XTOL = 1e-12
KEPLER = "x - e*sin(x) - M"
TURN = 2 * np.pi


def orbits(count: int) -> dict[str, Any]:
    random = np.random.default_rng(1)
    return {"e": random.uniform(0, 0.95, count), "M": random.uniform(0, TURN, count)}


def colebrook(x: Any, roughness: Any, reynolds: Any) -> Any:
    return 1 / np.sqrt(x) + 2 * np.log10(roughness / 3.7 + 2.51 / (reynolds * np.sqrt(x)))


def beside_scipy(
    work: str,
    ours: str | Callable[..., Any],
    theirs: Callable[..., Any],
    bracket: tuple[float, float],
    params: dict[str, Any],
    threads: int,
    target: float | None = None,
) -> Row:
    from scipy.optimize.elementwise import find_root

    def peer() -> Any:
        return find_root(theirs, bracket, args=tuple(params.values()), tolerances={"xatol": XTOL})

    def solve() -> lw.Roots:
        return lw.find_root(ours, *bracket, params, XTOL, device="cpu", threads=threads)

    note = f"(they differ by {np.abs(solve().x - peer().x).max():.0e})"
    seconds = median_seconds(solve, 0.5)
    return Row(work, seconds, "SciPy find_root", median_seconds(peer, 0.5), target, note=note)


def on_cpu(threads: int) -> Iterator[Row]:
    work = "Kepler's equation, 1e6, a C++ function"
    if program("lanewise_bench_roots").exists():
        (line,) = json_lines("lanewise_bench_roots", [10**6, threads])
        note = f"(they differ by {line['difference']:.0e}; lanes {line['utilisation']:.0%} busy)"
        yield Row(work, line["seconds"], "Boost toms748", line["peer"], 5, note=note)
    else:
        yield skipped(work, "scripts/bench builds it")
    many = orbits(10**6)
    yield beside_scipy("Kepler's equation, 1e6, an expression", KEPLER, kepler, (0, TURN), many, threads, 10)
    yield beside_scipy("Kepler's equation, 1e6, a NumPy function", kepler, kepler, (0, TURN), many, threads)
    yield beside_scipy(
        "Kepler's equation, 100, an expression", KEPLER, kepler, (0, TURN), orbits(100), threads
    )
    pipes = {
        "roughness": np.geomspace(1e-6, 0.05, 100_000 // 7)[:, None],
        "reynolds": np.geomspace(4e3, 1e8, 7),
    }
    text = "1/sqrt(x) + 2*log10(roughness/3.7 + 2.51/(reynolds*sqrt(x)))"
    yield beside_scipy("Colebrook's equation, 14,285 × 7", text, colebrook, (1e-3, 1), pipes, threads)


def optimistix_seconds(params: dict[str, Any]) -> float:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax
    import optimistix

    jax.config.update("jax_enable_x64", True)
    solver = optimistix.Bisection(rtol=0, atol=XTOL, flip=False)

    def solve_one(e: Any, mean: Any) -> Any:
        def f(x: Any, _: object) -> Any:
            return x - e * jax.numpy.sin(x) - mean

        return optimistix.root_find(
            f, solver, np.pi, options={"lower": 0.0, "upper": TURN}, throw=False
        ).value

    solve = jax.jit(jax.vmap(solve_one))
    e, mean = (jax.numpy.asarray(value) for value in params.values())
    return median_seconds(lambda: solve(e, mean).block_until_ready(), 0.3)


def on_gpu() -> Iterator[Row]:
    work = "Kepler's equation, 1e7, an expression"
    if not importlib.util.find_spec("cupy"):
        yield skipped(work, "CuPy is absent")
        return
    import cupy

    host = orbits(10**7)
    params = {name: cupy.asarray(value) for name, value in host.items()}
    found = lw.find_root(KEPLER, 0, TURN, params, XTOL)
    note = (
        f"(largest |f| {float(abs(kepler(found.x, **params)).max()):.0e}; lanes {found.utilisation:.0%} busy)"
    )
    seconds = median_seconds(lambda: lw.find_root(KEPLER, 0, TURN, params, XTOL), 0.3)
    yield Row(work, seconds, target=2.6e-3, note=note)
    if importlib.util.find_spec("optimistix"):
        yield Row(work, seconds, "optimistix bisection", optimistix_seconds(host), 5)
    else:
        yield skipped(work, "optimistix is absent")
    seconds = median_seconds(lambda: lw.find_root(kepler, 0, TURN, params, XTOL), 0.3)
    yield Row("Kepler's equation, 1e7, a CuPy function", seconds)


def measure(device: str, threads: int) -> Iterator[Row]:
    return on_gpu() if device == "cuda" else on_cpu(threads)
