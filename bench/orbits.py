"""Ensembles of planetary systems, beside REBOUND, TTVFast and heyoka on one core, or against GPU targets."""

from __future__ import annotations

import importlib.util
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orbit_peers as peers
from orbit_peers import STEP, TURN, least_seconds
from report import Row, json_lines, program, skipped

import lanewise as lw

PLANETS = (2, 4, 8)
GPU_RATES = {"wh": {2: 3e10, 4: 1.4e10, 8: 5e9}, "hermite": {2: 2.8e10, 4: 1e10, 7: 3.3e9}}
HEYOKA_ORBITS = 1000


def native(device: str, threads: int, systems: int, steps: int, cases: list[str]) -> dict[str, Any]:
    lines = json_lines("lanewise_bench_orbits", [device, threads, systems, steps, *cases])
    return {line["case"]: line for line in lines}


def workload(
    systems: int, planets: int, period: float = TURN, gravity: float = 1
) -> tuple[Any, dict[str, Any]]:
    random = np.random.default_rng(1)
    elements = {
        "period": period * peers.RATIO ** np.arange(planets),
        "e": peers.ECCENTRICITY,
        "inc": 90,
        "node": 0,
        "peri": random.uniform(0, 360, (systems, planets)),
        "mean_anomaly": random.uniform(0, 360, (systems, planets)),
    }
    mass = [1] + [peers.MASS] * planets
    return lw.orbits.Ensemble.from_elements(
        mass, frame="astrocentric", angles="deg", G=gravity, **elements
    ), elements


def beside_rebound(ours: dict[str, Any]) -> Iterator[Row]:
    for n in PLANETS:
        plain, megno = ours[f"wh:{n}"], ours[f"wh:{n}:megno"]
        step, note = plain["step_seconds"] * 1e9, f"energy error {plain['energy_error']}"
        yield Row(f"WH step, {n} planets", step, "WHFast", peers.whfast(n) * 1e9, 15, "ns", note)
        if "avx512f" in Path("/proc/cpuinfo").read_text():
            yield Row(f"WH step, {n} planets", step, "WHFast512", peers.whfast512(n) * 1e9, 3, "ns")
        yield Row(
            "  with MEGNO", megno["step_seconds"] * 1e9, "WHFast", peers.whfast(n, True) * 1e9, 15, "ns"
        )


def beside_ttvfast() -> Iterator[Row]:
    """At one step size, with each side's worst timing error against a far finer run."""
    step, until, systems = 0.5, 10_000.0, 64
    for n in PLANETS:
        ensemble, elements = workload(systems, n, 20 * step, peers.TTVFAST_G)
        columns = np.broadcast_arrays(
            peers.MASS, *(np.broadcast_to(v, (systems, n))[0] for v in elements.values())
        )
        peer, peer_times = peers.ttvfast(np.stack(columns, axis=1), step, until)

        def run(systems: Any = ensemble, **options: Any) -> Any:
            return lw.orbits.integrate(
                systems, until, transits=True, threads=1, device="cpu", **options
            ).transits

        exact, found = run(ensemble[0], method="saba"), run(ensemble[0], step=step)
        error = np.abs(found["time"] - exact["time"]).max()
        pairs = [(exact["time"][exact["body"] == i + 1], times) for i, times in enumerate(peer_times)]
        peer_error = max(np.abs(a[: len(b)] - b[: len(a)]).max() for a, b in pairs)
        seconds = least_seconds(lambda run=run: run(step=step)) * step / until / systems  # type: ignore[misc]
        note = f"timing error {error * 86400:.2g} s against {peer_error * 86400:.2g} s"
        yield Row(
            f"Step with transits, {n} planets, from Python",
            seconds * 1e9,
            "TTVFast",
            peer * 1e9,
            10,
            "ns",
            note,
        )


def beside_heyoka() -> Iterator[Row]:
    ours = native("cpu", 1, 16, 24 * HEYOKA_ORBITS, [f"saba:{n}" for n in PLANETS])
    for n in PLANETS:
        peer, error = peers.heyoka(n, HEYOKA_ORBITS)
        line = ours[f"saba:{n}"]
        note = f"energy error {line['energy_error']} against {error:.2g}"
        yield Row(
            f"SABA, an inner orbit, {n} planets", 24 * line["step_seconds"], "heyoka", peer, 2, note=note
        )


def front_ends(device: str, threads: int, systems: int, steps: int) -> Iterator[Row]:
    ensemble, until = workload(systems, 4)[0], steps * STEP
    work = f"{systems} systems of 4 planets, {steps} steps"
    yield Row(f"{work}, C++", native(device, threads, systems, steps, ["wh:4"])["wh:4"]["seconds"])
    yield Row(
        "  Python",
        least_seconds(
            lambda: lw.orbits.integrate(ensemble, until, step=STEP, device=device, threads=threads), 3
        ),
    )
    with tempfile.TemporaryDirectory() as folder:
        ensemble.write(f"{folder}/in.npy")
        command = [
            program("lanewise"),
            "orbits",
            "run",
            f"{folder}/in.npy",
            "--until",
            str(until),
            "--step",
            str(STEP),
        ]
        command += ["--device", device, "--threads", str(threads), "-o", f"{folder}/out.h5"]
        yield Row(
            "  command, whole process",
            least_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3),
        )


def measure(device: str, threads: int) -> Iterator[Row]:
    on_gpu = device == "cuda"
    cases = [f"wh:{n}{extra}" for n in PLANETS for extra in ("", ":checks", ":megno")]
    if on_gpu:
        cases = [
            f"{method}:{n}{extra}"
            for method, rates in GPU_RATES.items()
            for n in rates
            for extra in ("", ":checks")
        ]
        ours = native(device, threads, 202_752, 30_000, cases)
        for method, rates in GPU_RATES.items():
            for n, rate in rates.items():
                step = ours[f"{method}:{n}"]["step_seconds"]
                yield Row(
                    f"{method} step, {n} planets",
                    step * 1e12,
                    target=1e12 / rate,
                    unit="ps",
                    note=f"{1 / step:.3g} a second",
                )
    else:
        ours = native(device, 1, 64, 5000, cases)
        for name, rows in (
            ("rebound", beside_rebound(ours)),
            ("ttvfast", beside_ttvfast()),
            ("heyoka", beside_heyoka()),
        ):
            yield from (
                rows if importlib.util.find_spec(name) else [skipped(f"beside {name}", "not installed")]
            )
    for case in cases:
        if case.endswith(":checks"):
            ratio = ours[case]["seconds"] / ours[case.removesuffix(":checks")]["seconds"]
            yield Row(f"{case}, against no checks", ratio, target=1.25, unit="x")

    systems = 1_000_000 if on_gpu else 10_000
    survival = native(device, threads, systems, 20 * 100_000, ["survival"])["survival"]
    yield Row(f"{systems} close five-planet systems, to 1e5 orbits", survival["seconds"])
    yield Row("  idle lanes", 100 * (1 - survival["utilisation"]), target=15, unit="%")
    yield Row("  memory for each", survival["bytes"], target=2000, unit="B")
    for systems, steps in ((1, 100_000), (200_000, 20_000) if on_gpu else (1001, 20_000), (100_000, 100)):
        yield from front_ends("cpu" if systems == 1 else device, threads, systems, steps)
