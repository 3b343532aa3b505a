"""Other programs' published results, from their files as they are."""

import csv
import warnings

import numpy as np
import pytest
from orbit_references import data, read_swarm

import lanewise as lw
from lanewise.orbits import Ensemble, Status

SECOND = 1 / 86400


def read_quietly(name, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return lw.orbits.read(data(name), **options)


@pytest.mark.parametrize("name", ["sample", "test.3", "test.5", "test.8", "test.13", "hyperbolic"])
@pytest.mark.parametrize(("method", "step"), [("hermite", 5e-4), ("saba", 2e-3)])
def test_swarm_ng(name, method, step):
    heads, bodies = read_swarm(data(f"swarm_ng/{name}.out.txt"))
    result = lw.orbits.integrate(lw.orbits.read(data(f"swarm_ng/{name}.in.txt")), heads[:, 1], method, step)
    assert (result.status == Status.finished).all()
    found = np.concatenate([result.ensemble.pos, result.ensemble.vel], -1)
    assert np.abs(found - bodies[..., 1:7]).max() < (1e-8 if name == "hyperbolic" else 1e-10)


@pytest.fixture
def trappist():
    state = np.loadtxt(data("trappist1/T1_maxlike_xv.txt")).T
    mass = np.loadtxt(data("trappist1/elements_noprior_students.txt"), delimiter=",")[:, 0]
    return Ensemble(mass, state[:, :3], state[:, 3:], G=39.4845 / 365.242**2, time=7257.93115525)


@pytest.mark.parametrize(("method", "step"), [("wh", 0.015), ("saba", None)])
def test_trappist_transits(trappist, method, step):
    body, _, time = np.loadtxt(data("trappist1/T1_maxlike_tt.txt")).T
    found = lw.orbits.integrate(trappist, time.max() + 1e-3, method, step, transits=True).transits
    assert len(found) == len(time) == 2764
    np.testing.assert_array_equal(found.body, body - 1)
    assert np.abs(found.time - time).max() < 0.1 * SECOND


def test_trappist_chi_square(trappist):
    result = lw.orbits.fit(trappist[[0, 0, 0]], data("trappist1/T1_timings_20191203.txt"))
    np.testing.assert_allclose(result.chi_square, 679.2, atol=0.1)


def koi142(name="KOI142.in", frame="jacobi-wh"):
    return lw.orbits.read(data(f"koi142/{name}"), frame=frame, time=-1045)


@pytest.mark.parametrize("method", ["wh", "saba"])
def test_koi142_from_each_frame(method):
    expected = np.loadtxt(data("koi142/Times.expected"))
    expected = expected[np.lexsort((expected[:, 1], expected[:, 0]))]
    files = [koi142(), koi142("KOI142.in.astro", "astrocentric"), koi142("KOI142.in.cartesian", "cartesian")]
    times = []
    for system in files:
        found = lw.orbits.integrate(system, 1700, method, transits=True).transits
        np.testing.assert_array_equal(np.stack([found.body - 1, found.epoch], 1), expected[:, :2])
        assert np.abs(found.time - expected[:, 2]).max() < 26 * SECOND
        np.testing.assert_allclose(np.stack([found.separation, found.speed], 1), expected[:, 3:], rtol=1e-3)
        times.append(found.time)
    assert np.ptp(times, axis=0).max() < 0.01 * SECOND


def test_the_other_jacobi_mu_moves_koi142_by_hours():
    right = koi142()
    elements = right.elements("jacobi-wh", "deg", ["period", "e", "inc", "node", "peri", "mean_anomaly"])
    wrong = Ensemble.from_elements(
        right.mass, frame="jacobi", angles="deg", G=right.G, time=-1045, **elements
    )
    first, second = (
        lw.orbits.integrate(system, 1700, transits=True).transits.time for system in (right, wrong)
    )
    assert 24 * np.abs(first - second).max() == pytest.approx(4.3, abs=0.1)


def test_koi142_radial_velocities():
    time, expected = np.loadtxt(data("koi142/RV_out.expected")).T
    found = lw.orbits.integrate(koi142(), 1700, rv_times=time).radial_velocity[0]
    assert np.abs(found - expected).max() < 1e-4 * np.abs(expected).max()
    shifted = time, found + 2e-6, 1e-6
    assert lw.orbits.fit(koi142(), radial_velocities=shifted).chi_square[0] == pytest.approx(
        4 * len(time), 1e-3
    )
    assert lw.orbits.fit(koi142(), radial_velocities=shifted, rv_offset=True).chi_square[0] < 1e-4


@pytest.mark.parametrize(("method", "bound"), [("wh", 1e-5), ("saba", 1e-9)])
def test_outer_solar_system(method, bound):
    system = lw.orbits.read(data("outer_solar_system.csv"), G=2.95912208286e-4)
    assert system.body_names[0, 1] == "Jupiter"
    jupiter = lw.orbits.integrate(system, 200_000, method).ensemble.pos[0, 1]
    assert np.abs(jupiter - [2.61107957011, -5.07952549679, -2.24472067785]).max() < bound


def test_five_planets_survive_as_long_as_published():
    table = np.loadtxt(data("five_planets/survival.csv"), delimiter=",", skiprows=1)
    table = table[table[:, 0] < 6]
    mass = [1] + [3.0035e-6] * 5
    systems = Ensemble.from_elements(mass, frame="jacobi", angles="rad", a=table[:, 1:6], f=table[:, 6:11])
    result = lw.orbits.integrate(
        systems, 2 * np.pi * 1e6, step=2 * np.pi / 20, min_distance=0.0100039, threads=1
    )
    assert np.mean(result.status == Status.encounter) > 0.995
    assert abs(np.mean(np.log10(result.time / (2 * np.pi) / table[:, 11]))) < 0.05


def test_the_current_catalogue():
    name = "catalogue/PSCompPars_2024-10-15.csv"
    lines = data(name).read_text().splitlines()
    rows = list(csv.DictReader(line for line in lines if not line.startswith("#")))
    systems = read_quietly(name)
    usable = [row for row in rows if row["pl_orbper"] or row["pl_orbsmax"]]
    assert (systems.bodies - 1).sum() == len(usable) == len(rows) - 4
    assert sum("e is blank" in note for note in systems.notes) == sum(
        not row["pl_orbeccen"] for row in usable
    )

    periods = dict(
        zip(
            systems.body_names[:, 1:].ravel(),
            systems.elements("jacobi", "deg")["period"].ravel(),
            strict=True,
        )
    )
    dated = [row for row in usable if row["pl_orbper"]]
    np.testing.assert_allclose(
        [periods[r["pl_name"]] for r in dated], [float(r["pl_orbper"]) for r in dated], 1e-6
    )

    one = read_quietly(name, hosts="TRAPPIST-1", copies=3)
    np.testing.assert_array_equal(one.pos[0], systems.pos[systems.names.index("TRAPPIST-1"), :8])
    assert not np.allclose(one.pos[0], one.pos[1])
    assert not np.allclose(one.pos, read_quietly(name, hosts="TRAPPIST-1", copies=3, seed=1).pos)
    assert one.mass[0, 1] == pytest.approx(1.374 * 3.0035e-6, 1e-3)


def test_the_older_catalogue():
    with pytest.warns(UserWarning, match="the star's mass is blank; 0.09 is used"):
        systems = lw.orbits.read(data("catalogue/planets_2020.02.26_11.12.22.csv"), star_mass=0.09)
    trappist = systems[systems.names.index("TRAPPIST-1")]
    assert [name[-1] for name in trappist.body_names[0, 1:]] == list("bcdefg")
    assert lw.orbits.integrate(systems, 100).trusted.all()
