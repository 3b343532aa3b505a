"""REBOUND, TTVFast and heyoka on the orbit workload: planets of mass 3e-5, period ratio 1.6, e = 0.05."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

MASS, RATIO, ECCENTRICITY = 3e-5, 1.6, 0.05
TURN = 2 * math.pi
STEP = TURN / 20
TTVFAST_G = 0.000295994511


def least_seconds(work: Callable[[], object], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def simulation(planets: int, seed: int = 0) -> Any:
    import rebound

    random = np.random.default_rng(seed)
    sim = rebound.Simulation()
    sim.add(m=1)
    for planet in range(planets):
        pericentre, anomaly = random.uniform(0, TURN, 2)
        sim.add(m=MASS, P=TURN * RATIO**planet, e=ECCENTRICITY, omega=pericentre, M=anomaly, inc=TURN / 4)
    sim.move_to_com()
    sim.dt = STEP
    return sim


def whfast(planets: int, megno: bool = False) -> float:
    """Seconds a system-step."""
    sim = simulation(planets)
    sim.integrator = "whfast"
    sim.integrator.safe_mode = int(megno)  # its MEGNO refuses to run without
    if megno:
        sim.init_megno()
    return least_seconds(lambda: sim.steps(10_000)) / 10_000


def whfast512(planets: int) -> float:
    """Seconds a system-step, with as many systems packed as fill its eight lanes."""
    systems, steps = 8 // planets, 100_000
    sim = simulation(planets)
    for seed in range(1, systems):
        other = simulation(planets, seed)
        for particle in other.particles:
            sim.add(particle)
    sim.integrator = "whfast512"
    sim.integrator.N_systems = systems
    sim.integrator.concatenate_steps = steps
    sim.exact_finish_time = 0
    seconds = least_seconds(lambda: sim.steps(1))
    return seconds / round(sim.t / STEP / 7) / systems


def heyoka(planets: int, orbits: int) -> tuple[float, float]:
    """Seconds a system and inner orbit in batches of 8, and the median energy error.

    Its tolerance is the loosest that holds the error to 1e-14.
    """
    import heyoka as hy

    sims = [simulation(planets, seed) for seed in range(8)]
    start = np.array([[[*p.xyz, *p.vxyz] for p in sim.particles] for sim in sims]).reshape(8, -1).T.copy()
    masses = [1.0] + [MASS] * planets
    equations = hy.model.nbody(planets + 1, masses=masses)
    energy = hy.cfunc([hy.model.nbody_energy(planets + 1, masses=masses)], [name for name, _ in equations])
    for tolerance in (1e-15, 2.2e-16, 1e-18):
        integrator = hy.taylor_adaptive_batch(equations, start, tol=tolerance, compact_mode=planets > 2)

        def run(integrator: Any = integrator) -> None:
            integrator.set_time(0.0)
            integrator.state[:] = start
            integrator.propagate_until(orbits * TURN)

        seconds = least_seconds(run, 3)
        error = float(np.median(np.abs(energy(integrator.state) / energy(start) - 1)))
        if error <= 1e-14:
            break
    return seconds / orbits / 8, error


def ttvfast(elements: np.ndarray, step: float, until: float) -> tuple[float, list[np.ndarray]]:
    """Seconds a step, less its wrapper's fixed cost, and each planet's transit times.

    `elements` has a row of astrocentric mass, period, e, inclination, node, argument and mean anomaly
    for each planet, in days and degrees.
    """
    import ttvfast as peer

    planets = [peer.models.Planet(*row) for row in elements]

    def run(end: float) -> Any:
        return peer.ttvfast(planets, 1.0, 0.0, step, end, input_flag=1)["positions"]

    seconds = least_seconds(lambda: run(until)) - least_seconds(lambda: run(step))
    planet, _, times = (np.array(column) for column in run(until)[:3])
    return seconds * step / until, [times[(planet == i) & (times != -2)] for i in range(len(planets))]
