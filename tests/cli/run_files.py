"""A run of `lanewise orbits` that is long enough to be killed, and what its file holds."""

from pathlib import Path

import h5py
import numpy as np


def long_run(name):
    """Its records outgrow the file's first room."""
    lines = [f"{s},1,{3e-4},{a},90,{s}" for s in range(200) for a in (1, 1.2 + s / 100)]
    Path("in.csv").write_text("\n".join(["system,star_mass,m,a,inc_deg,M_deg", *lines]))
    options = "--frame jacobi --until 6000 --hill-radii 1 --megno --transits --snapshots 300 --threads 1"
    return ["orbits", "run", "in.csv", *options.split(), "-o", name]


def assert_same_runs(first, second):
    with h5py.File(first) as found, h5py.File(second) as expected:
        assert len(expected["transits"]) > 150_000
        for name in ("snapshots", "transits", "events", *(f"results/{name}" for name in expected["results"])):
            assert found[name][:].tobytes() == expected[name][:].tobytes(), name


def committed(name):
    if not Path(name).exists():
        return 0
    with h5py.File(name) as file:
        return np.inf if file.attrs["finished"] else int(file["commit"][0]["transits"])
