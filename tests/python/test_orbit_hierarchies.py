"""Systems in which body 0 alone does not set the orbits."""

import numpy as np
import pytest

import lanewise as lw
from lanewise.orbits import Ensemble, Status

METHODS = ["wh", "saba", "hermite", "hermite-adaptive"]


def jacobi(mass, **elements):
    return Ensemble.from_elements(mass, frame="jacobi", angles="deg", **elements)


def circumbinary():
    """At the first phase, the inner planet stands still as body 0 sees it."""
    phases = np.array([[0, 180, 0], [0, 0, 90], [0, 90, 200], [70, 300, 10]])
    return jacobi([1, 1, 1e-3, 1e-3], a=[1, 4, 30], M=phases)


def test_planets_round_a_binary_take_its_step():
    result = lw.orbits.integrate(circumbinary(), 1e-3)
    np.testing.assert_allclose(result.step, 2 * np.pi / np.sqrt(2) / 20, rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_planets_round_a_binary_neither_escape_nor_cross(method):
    stops = {"escape_distance": 20, "orbit_crossing": True, "hill_radii": 1}
    result = lw.orbits.integrate(circumbinary(), 100, method, step=0.02, **stops)
    assert list(result.status) == [Status.finished] * 4


@pytest.mark.parametrize("method", METHODS)
def test_an_unbound_body_escapes_from_a_binary_at_the_limit(method):
    systems = jacobi([1, 1, 1e-3], q=[1, 5], e=[0, 1.2], f=[[0, 0], [120, 0]])
    result = lw.orbits.integrate(systems, 300, method, escape_distance=30)
    assert list(result.status) == [Status.ejection] * 2
    last = result.ensemble.pos
    np.testing.assert_allclose(np.linalg.norm(last[:, 2] - last[:, 0], axis=1), 30, rtol=1e-4)


def test_a_moon_that_stands_still_takes_the_step_of_its_own_orbit():
    mass, distance = 1e-3, 1e-3
    speed = np.sqrt(1 + mass)
    pos = [[0, 0, 0], [1, 0, 0], [1 + distance, 0, 0]]
    system = Ensemble([1, mass, 0], pos, [[0, 0, 0], [0, speed, 0], [0, speed - 1, 0]])
    period = 2 * np.pi * np.sqrt(distance**3 / mass)
    np.testing.assert_allclose(lw.orbits.integrate(system, 0.01).step, period / 16 / 20)


def test_orbits_are_counted_in_any_order_of_the_bodies():
    system = jacobi([1, 1e-3, 0.5], a=[1, 8])
    order = [0, 2, 1]
    swapped = Ensemble(system.mass[:, order], system.pos[:, order], system.vel[:, order])
    np.testing.assert_allclose(swapped.after_orbits(3), 6 * np.pi / np.sqrt(1.001))


@pytest.mark.parametrize("method", ["wh", "saba"])
def test_kozai_cycles_that_outrun_the_step_are_unreliable(method):
    systems = jacobi([1, 1e-6, 1], a=[1, 10], e=[0.05, 0], inc=[[80, 0], [20, 0]], M=[0, 90])
    result = lw.orbits.integrate(systems, 8000, method)
    assert (result.energy_error < 1e-6).all()
    assert list(result.status) == [Status.unreliable, Status.finished]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("until", [5, -5])
def test_a_transit_at_the_start_is_always_epoch_0(method, until):
    peri = np.random.default_rng(0).uniform(0, 360, (32, 2))
    systems = jacobi([1, 1e-5, 1e-5], a=[1, 3], e=0.05, inc=90, peri=peri, transit_time=[0, 8])
    transits = lw.orbits.integrate(systems, until, method, transits=True).transits
    np.testing.assert_allclose(transits.time[transits.body == 1], np.zeros(32), atol=1e-6)
