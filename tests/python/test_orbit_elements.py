import pickle

import numpy as np
import pytest
from orbit_references import kepler_state, true_anomaly

import lanewise as lw
from lanewise.orbits import Ensemble

FRAMES = ["jacobi", "jacobi-wh", "astrocentric", "barycentric"]
MASS = np.array([1.3, 0.02, 0.05, 0.0])


def relative(e):
    return e.pos[:, 1] - e.pos[:, 0], e.vel[:, 1] - e.vel[:, 0]


def random_elements(systems, seed=0):
    random = np.random.default_rng(seed)
    angles = {name: random.uniform(0.1, 6.2, (systems, 3)) for name in ("node", "peri", "mean_anomaly")}
    return {
        "a": random.uniform(1, 2, (systems, 3)) * [1, 3, 9],
        "e": random.uniform(0.01, 0.95, (systems, 3)),
        "inc": random.uniform(0.1, 3, (systems, 3)),
        **angles,
    }


@pytest.mark.parametrize("e", [0, 0.3, 0.9, 0.999, 1, 1.001, 2, 300])
def test_every_conic_agrees_with_the_textbook(e):
    means = np.array([-40, -3.1, -0.02, 0, 0.7, 3, 100])
    given = {"q": 0.7, "e": e, "inc": 2.1, "node": 0.4, "peri": 5.0}
    made = Ensemble.from_elements([2, 0.5], frame="jacobi", angles="rad", G=3, M=means[:, None], **given)
    for pos, vel, mean in zip(*relative(made), means, strict=True):
        expected = kepler_state(7.5, *given.values(), true_anomaly(e, mean))
        for found, wanted in zip((pos, vel), expected, strict=True):
            assert np.linalg.norm(found - wanted) < 1e-10 * np.linalg.norm(wanted)


@pytest.mark.parametrize("e", [1 - 1e-13, 1 + 1e-13])
def test_nothing_is_lost_beside_a_parabola(e):
    def make(e):
        times = [[-500], [-1e-3], [7]]
        return Ensemble.from_elements([1, 0], frame="jacobi", angles="rad", q=1, e=e, peri_time=times)

    np.testing.assert_allclose(make(e).pos, make(1).pos, rtol=1e-10)
    np.testing.assert_allclose(
        make(e).elements("jacobi", "rad")["peri_time"][:, 0], [-500, -1e-3, 7], rtol=1e-9
    )


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_have_their_stated_origin_and_mu(frame):
    given = random_elements(1)
    made = Ensemble.from_elements(MASS, frame=frame, angles="rad", **given)
    state = np.stack([made.pos[0], made.vel[0]], 1)
    assert np.abs(np.tensordot(MASS, state, 1)).max() < 1e-14
    eta = np.cumsum(MASS)
    for i in (1, 2, 3):
        inner = np.tensordot(MASS[:i], state[:i], 1) / eta[i - 1]
        origin, mu = {
            "jacobi": (inner, eta[i]),
            "jacobi-wh": (inner, MASS[0] * eta[i] / eta[i - 1]),
            "astrocentric": (state[0], MASS[0] + MASS[i]),
            "barycentric": (0, (eta[-1] - MASS[i]) ** 3 / eta[-1] ** 2),
        }[frame]
        a, e, inc, node, peri, mean = (values[0, i - 1] for values in given.values())
        expected = kepler_state(mu, a * (1 - e), e, inc, node, peri, true_anomaly(e, mean))
        np.testing.assert_allclose(state[i] - origin, expected, atol=1e-12)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    "names",
    [
        ("a", "peri", "mean_anomaly"),
        ("period", "peri_longitude", "mean_longitude"),
        ("q", "peri", "true_anomaly"),
        ("a", "peri", "peri_time"),
        ("period", "peri", "transit_time"),
    ],
)
def test_any_set_of_elements_gives_the_states_back(frame, names):
    made = Ensemble.from_elements(MASS, frame="jacobi", angles="rad", time=5, **random_elements(600))
    made = made[np.isfinite(made.elements(frame, "deg", "period")["period"]).all(1)]
    assert len(made) > 300
    elements = made.elements(frame, "deg", (*names, "e", "inc", "node"))
    again = Ensemble.from_elements(MASS, frame=frame, angles="deg", time=5, **elements)
    np.testing.assert_allclose(again.pos, made.pos, atol=1e-8)
    np.testing.assert_allclose(again.vel, made.vel, atol=1e-8)


def test_a_planet_transits_at_its_transit_time():
    given = {"period": 3, "e": 0.4, "inc": 90, "peri": [[10], [200]], "transit_time": 1.25}
    made = Ensemble.from_elements([1, 1e-3], frame="astrocentric", angles="deg", **given)
    np.testing.assert_allclose(lw.orbits.integrate(made, 5, transits=True).transits.time, [1.25, 4.25] * 2)


def test_a_circle_in_the_plane_keeps_its_longitude():
    made = Ensemble.from_elements([1, 1e-3], frame="jacobi", angles="deg", a=1, node=20, peri=30, M=40)
    found = made.elements("jacobi", "deg", ["node", "peri", "mean_anomaly"])
    np.testing.assert_allclose(np.ravel(list(found.values())), [0, 0, 90], atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"e": -0.1}, "e is -0.1"),
        ({"e": 1.5}, "a is 2 and e is 1.5"),
        ({"e": 1}, "q in place of a"),
        ({"a": -2}, "a is -2"),
        ({"e": np.nan}, "e is nan"),
        ({"a": -2, "e": 2, "f": 150}, "within ±120"),
        ({"a": 1, "f": 0}, "coincident"),
    ],
)
def test_impossible_elements_name_the_first_system_and_its_body(change, message):
    given = {
        name: np.tile(row, (1000, 1)) for name, row in {"a": [1.0, 2], "e": [0.0, 0], "f": [0.0, 9]}.items()
    }
    for name, value in change.items():
        given[name][[400, 900], 1] = value
    with pytest.raises(ValueError, match=f"system 400, body 2: .*{message}"):
        Ensemble.from_elements([1, 0, 0], frame="astrocentric", angles="deg", **given)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"period": 1}, "both a and period"),
        ({"a": None}, "no size"),
        ({"ecce": 0}, "'ecce' is no element"),
        ({"frame": "ecliptic"}, "the frame is 'ecliptic'"),
        ({"angles": "turns"}, "expected deg or rad"),
        ({"e": [0, 0, 0]}, r"e has shape \(3,\); expected \(1, 1\)"),
        ({"mass": [1, -1]}, "system 0, body 1: the mass is -1"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        Ensemble.from_elements(**{"mass": [1, 0], "frame": "jacobi", "angles": "deg", "a": 1, **change})


def test_an_ensemble_owns_its_arrays_and_can_be_pickled():
    pos = np.arange(18.0).reshape(2, 3, 3)
    made = Ensemble([1, 0, 0], pos[:, ::-1], pos, G=2, time=[3, 4], radius=0.1, bodies=[3, 2])
    expected = pos[:, ::-1].copy()
    pos[:] = 0
    again = pickle.loads(pickle.dumps(made))
    np.testing.assert_array_equal(again.pos, expected)
    assert (again.G, list(again.time), list(again.bodies), again.radius[1, 2]) == (2, [3, 4], [3, 2], 0.1)
    assert list(again[1].time) == [4]


def test_nan_is_refused_even_as_padding():
    pos = np.arange(9.0).reshape(1, 3, 3)
    with pytest.raises(ValueError, match="system 0, body 2: the mass is nan"):
        Ensemble([[1, 0, np.nan]], pos, pos, bodies=2)


def test_rebound_gives_the_same_states_and_the_same_future():
    rebound = pytest.importorskip("rebound")
    given = {"a": [1, 2.5], "e": [0.1, 0.2], "inc": [0.3, 0.1], "Omega": [1, 2], "omega": [3, 4], "M": [5, 6]}
    simulation = rebound.Simulation()
    simulation.add(m=1)
    for planet in range(2):
        simulation.add(m=1e-3, **{name: values[planet] for name, values in given.items()})
    simulation.move_to_com()
    made = Ensemble.from_elements([1, 1e-3, 1e-3], frame="jacobi", angles="rad", **given)
    np.testing.assert_allclose(Ensemble.from_rebound([simulation]).pos, made.pos, atol=1e-13)
    result = lw.orbits.integrate(simulation, 50, "saba")
    back = made.to_rebound()
    back.integrate(50)
    np.testing.assert_allclose(result.ensemble.pos[0], [p.xyz for p in back.particles], atol=1e-9)
