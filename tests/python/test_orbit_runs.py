import pickle

import h5py
import numpy as np
import pytest
from PIL import Image

import lanewise as lw
from lanewise.orbits import Ensemble, Status

TIMES = np.linspace(0, 200, 11)
RECORDS = {"transits": True, "megno": True, "snapshot_times": TIMES, "rv_times": [3, 50], "hill_radii": 1}


def crowd(systems=40):
    """From pairs that meet at once to pairs that last."""
    a = np.stack([np.ones(systems), np.linspace(1.12, 2, systems)], 1)
    return Ensemble.from_elements(
        [1, 1e-3, 1e-3], frame="jacobi", angles="deg", a=a, e=0.02, inc=90, M=[0, 150]
    )


def assert_same(found, expected):
    for name in ("time", "status_code", "energy_error", "megno", "steps", "radial_velocity", "transits"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)
    for name in ("system", "time", "pos", "vel"):
        np.testing.assert_array_equal(getattr(found.snapshots, name), getattr(expected.snapshots, name), name)
    np.testing.assert_array_equal(found.ensemble.pos, expected.ensemble.pos)


def test_a_result_is_readable_and_can_be_pickled():
    result = lw.orbits.integrate(crowd(), 200, **RECORDS)
    assert [result.status[0].name, result.status[-1].name] == ["encounter", "finished"]
    assert result.time[-1] == 200
    assert list(result.event_bodies[0]) == [1, 2]
    assert result.transits.dtype.names[:4] == ("system", "body", "epoch", "time")
    assert_same(pickle.loads(pickle.dumps(result)), result)
    last = result.snapshots.ensemble[-len(TIMES) :]
    np.testing.assert_array_equal(last.time, TIMES)
    np.testing.assert_allclose(last.elements("jacobi", "deg")["a"], np.tile([1, 2], (11, 1)), rtol=0.02)


def test_a_run_file_holds_what_memory_would(tmp_path):
    path = tmp_path / "run.h5"
    expected = lw.orbits.integrate(crowd(), 200, **RECORDS)
    assert len(lw.orbits.integrate(crowd(), 200, output=path, **RECORDS).transits) == 0
    assert_same(lw.orbits.read_run(path), expected)
    with h5py.File(path) as file:
        assert (file.attrs["format"], file.attrs["version"], file.attrs["hill_radii"]) == (
            b"lanewise orbits",
            1,
            1,
        )
        np.testing.assert_array_equal(file["input/position"], crowd().pos)
        np.testing.assert_array_equal(file["snapshots"]["velocity"], expected.snapshots.vel)
        np.testing.assert_array_equal(file["transits"]["time"], expected.transits.time)
        np.testing.assert_array_equal(
            file["events"]["time"], expected.time[expected.status == Status.encounter]
        )

    rows = lw.orbits.query(path, system=[38, 39], time=(20, 60), body=2)
    assert [(row.system, row.time) for row in rows] == [(s, t) for s in (38, 39) for t in (20, 40, 60)]
    np.testing.assert_array_equal(rows.z[-3:], expected.snapshots.pos[-10:-7, 2, 2])
    met = lw.orbits.query(path, event=Status.encounter)
    np.testing.assert_array_equal(met.system, np.flatnonzero(expected.status == Status.encounter))
    first = lw.orbits.query(path, "initial", body=2, frame="jacobi", elements=["a", "M"])
    np.testing.assert_allclose(
        [first.a, first.mean_anomaly_deg], [np.linspace(1.12, 2, 40), np.full(40, 150)]
    )


def test_a_cancelled_run_goes_on_to_the_same_bits(tmp_path):
    path = tmp_path / "run.h5"
    options = {**RECORDS, "snapshot_times": np.linspace(0, 3000, 600)}

    def cancel(stage, done, total):
        if stage == "integrating":
            raise KeyboardInterrupt

    counts = []
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            lw.orbits.integrate(crowd(200), 3000, output=path, progress=cancel, **options)
        partial = lw.orbits.read_run(path)
        counts.append(len(partial.transits))
    assert 0 < counts[0] < counts[1] < counts[2]
    assert Status.running in partial.status
    with pytest.raises(lw.FileError, match="unfinished run that differs from this one in settings/until"):
        lw.orbits.integrate(crowd(200), 3001, output=path, **options)
    lw.orbits.resume(path)
    assert_same(lw.orbits.read_run(path), lw.orbits.integrate(crowd(200), 3000, **options))


def test_a_failed_system_can_be_viewed_and_written(tmp_path):
    pos = np.array([[[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [1e-200, 0, 0]]])
    result = lw.orbits.integrate(Ensemble([1, 1e-3], pos, [[0, 0, 0], [0, 1, 0]]), 1, "hermite", 0.01)
    assert list(result.status) == [Status.finished, Status.numerical_failure]
    assert np.isnan(pickle.loads(pickle.dumps(result.ensemble)).elements("jacobi", "rad")["e"][1]).all()
    for name in ("x.csv", "x.npy", "x.txt"):
        result.ensemble.write(tmp_path / name)
    assert np.isnan(np.load(tmp_path / "x.npy")[1, :, 1:]).all()
    assert "nan" in (tmp_path / "x.csv").read_text()
    with pytest.raises(ValueError, match="system 1, body 0: the position is"):
        lw.orbits.integrate(result.ensemble, 2)


def test_a_map_is_the_grid_of_its_elements(tmp_path):
    found = lw.orbits.stability_map(crowd()[-1], ("a2", 1.1, 2.5, 5), "inc1_deg=60:90:3", 300, hill_radii=1)
    a, inc = np.meshgrid(found.x, found.y)
    given = {
        "a": np.stack([a.ravel() * 0 + 1, a.ravel()], 1),
        "inc": np.stack([inc.ravel(), inc.ravel() * 0 + 90], 1),
    }
    grid = Ensemble.from_elements([1, 1e-3, 1e-3], frame="jacobi", angles="deg", e=0.02, M=[0, 150], **given)
    expected = lw.orbits.integrate(grid, 300, megno=True, hill_radii=1).megno.reshape(3, 5)
    np.testing.assert_allclose(found.values[:, 2:], expected[:, 2:], rtol=1e-6)
    assert np.isnan(found.values[2, 0])
    found.plot(tmp_path / "map.png")
    pixels = np.asarray(Image.open(tmp_path / "map.png").convert("RGB"))
    assert tuple(pixels[200, 300]) == (217, 217, 217)
    assert pixels[200, 1150].sum() < 350


def test_plots_name_their_axes(tmp_path):
    result = lw.orbits.integrate(lw.orbits.example(), 500, transits=True, snapshot_times=TIMES)
    for show, label in {"orbits": "invariable plane", "ttv": "(minutes)", "inc": "inc_deg"}.items():
        result.plot(tmp_path / "plot.svg", show)
        assert label in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "euler"}, "method is 'euler'"),
        ({"until": [1, 2, 3]}, "until has 3 values"),
        ({"until": np.nan}, "until"),
        ({"step": "fine"}, "step has dtype"),
        ({"min_distance": "near"}, "min_distance is 'near'"),
        ({"output": "run.csv"}, "end in .h5"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        lw.orbits.integrate(crowd(2), **{"until": 1, **arguments})
