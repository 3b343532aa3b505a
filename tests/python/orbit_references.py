"""Orbits by the textbook's formulas, and where the outside data lies."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

DATA = Path(os.environ.get("LANEWISE_DATA", Path(__file__).resolve().parents[3] / "shared/data")) / "orbits"


def data(name):
    path = DATA.resolve() / name
    if not path.exists():
        pytest.skip(f"{path} is absent; set LANEWISE_DATA")
    return path


def true_anomaly(e, mean):
    if e < 1:
        anomaly = brentq(lambda x: x - e * np.sin(x) - mean, mean - 1, mean + 1, xtol=1e-15)
        return 2 * np.arctan(np.sqrt((1 + e) / (1 - e)) * np.tan(anomaly / 2))
    if e == 1:
        return 2 * np.arctan(brentq(lambda x: x + x**3 / 3 - mean, -1e3, 1e3, xtol=1e-15))
    anomaly = brentq(lambda x: e * np.sinh(x) - x - mean, -50, 50, xtol=1e-15)
    return 2 * np.arctan(np.sqrt((e + 1) / (e - 1)) * np.tanh(anomaly / 2))


def kepler_state(mu, q, e, inc, node, peri, f):
    p = q * (1 + e)
    turn = Rotation.from_euler("ZXZ", [node, inc, peri])
    position = p / (1 + e * np.cos(f)) * np.array([np.cos(f), np.sin(f), 0])
    return turn.apply(position), turn.apply(np.sqrt(mu / p) * np.array([-np.sin(f), e + np.cos(f), 0]))


def read_swarm(path):
    """The systems' own numbers, and (system, body, number)."""
    words = Path(path).read_text().split()
    bodies, systems, own, each = map(int, words[2:6])
    rows = np.array(words[6:], float).reshape(systems, -1)
    return rows[:, : 3 + own], rows[:, 3 + own :].reshape(systems, bodies, 7 + each)
